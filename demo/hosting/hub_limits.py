"""How much the Hub takes, and laying files out so that it takes them."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from cirplant_core import CirplantError

SPACE_BYTES = 10**9
FOLDER_ENTRIES = 10_000  # In a dataset too.
_ADVISED_FILES = 100_000
_DISK_BYTES = 50 * 10**9
# For the folders that cannot move to a private dataset.
_REMEDIES = {
    "model": "Upload the model to the Hub, and give its name with --model",
    "checkpoint": "Upload the checkpoint to the Hub, build without --composer, and set the "
    "Space's CIRPLANT_COMPOSER to its name",
}
_REMEDY_FOR_DATA = "Add --private-data OWNER/NAME to keep it in a dataset"

_Parts = tuple[str, ...]  # A path, split at its slashes.


def _uploaded_files(folder: Path) -> list[Path]:
    """The files that would be uploaded, which leaves out a cloned Space's .git and the like."""
    paths = [*folder.glob("[!.]*"), *folder.glob("[!.]*/**/*")]
    return [path for path in paths if path.is_file()]


def size_of(folder: Path) -> int:
    """How many bytes of a folder would be uploaded."""
    return sum(path.stat().st_size for path in _uploaded_files(folder))


def shard_paths(paths: Sequence[str]) -> list[str]:
    """The paths, with each crowded folder's entries dealt in order into part-1, part-2 and on."""
    split_paths = [tuple(path.split("/")) for path in paths]
    entries_by_folder = defaultdict[_Parts, set[str]](set)
    for parts in split_paths:
        for depth, name in enumerate(parts):
            entries_by_folder[parts[:depth]].add(name)

    shard_size = FOLDER_ENTRIES // 2
    new_names: dict[_Parts, str] = {}
    for folder, names in entries_by_folder.items():
        # The top folder also needs places for the files of vectors and parts.
        reserved = 0 if folder else FOLDER_ENTRIES // 50
        if len(names) + reserved >= FOLDER_ENTRIES:
            for place, name in enumerate(sorted(names)):
                new_names[(*folder, name)] = f"part-{place // shard_size + 1}/{name}"

    sharded = []
    for parts in split_paths:
        new_parts = [new_names.get(parts[: depth + 1], name) for depth, name in enumerate(parts)]
        sharded.append("/".join(new_parts))
    return sharded


def check_limits(space: Path, data: Path | None) -> None:
    """Check the Hub's limits now, since it would refuse only at the end of a long upload."""
    _check_size(space)
    _check_entries(space)
    if data:
        _check_entries(data)


def _check_size(space: Path) -> None:
    size = size_of(space)
    if size <= SPACE_BYTES:
        return
    # Blame a model or a checkpoint if moving the rest to a private dataset would not be enough.
    suspects = [space / name for name in _REMEDIES]
    if sum(size_of(folder) for folder in suspects) <= SPACE_BYTES:
        suspects = list(space.glob("[!.]*"))
    largest = max(suspects, key=size_of)
    remedy = _REMEDIES.get(largest.name, _REMEDY_FOR_DATA)
    raise CirplantError(
        f"The Hub allows a Space {SPACE_BYTES / 1e6:,.0f} MB, and this one has "
        f"{size / 1e6:,.0f} MB, of which {size_of(largest) / 1e6:,.0f} MB are in "
        f"{largest}. {remedy}."
    )


def _check_entries(top: Path) -> None:
    for folder, subfolders, files in os.walk(top):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        count = len(subfolders) + len(files)
        if count > FOLDER_ENTRIES:
            # A collection is sharded, but a study's format keeps its images in one folder.
            raise CirplantError(
                f"The Hub allows {FOLDER_ENTRIES:,} files in a folder, and {folder} has "
                f"{count:,}. Make a study of fewer --pairs, or keep it in a database."
            )


def slow_start_warning(data: Path) -> str | None:
    """A warning if the private dataset in this folder is too much to download at each start."""
    count = len(_uploaded_files(data))
    size = size_of(data)
    if count <= _ADVISED_FILES and size <= _DISK_BYTES:
        return None
    return (
        f"the Space must download {count:,} files ({size / 1e9:,.1f} GB) at each start. The Hub "
        f"advises at most {_ADVISED_FILES:,}, and a basic Space's disk has "
        f"{_DISK_BYTES / 1e9:.0f} GB. Publish a part, or use a server of your own."
    )
