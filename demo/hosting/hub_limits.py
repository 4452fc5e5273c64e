"""How much the Hub takes, and laying files out so that it takes them."""

import os
from collections import defaultdict
from pathlib import Path

from cirplant_core import CirplantError

SPACE_BYTES = 10**9
FOLDER_ENTRIES = 10_000  # In a dataset too.
_ADVISED_FILES = 100_000
_DISK_BYTES = 50 * 10**9
_REMEDIES = {
    "model": "Upload the model to the Hub, and give its name with --model",
    "checkpoint": "Upload the checkpoint to the Hub, build without --composer, and set the "
    "Space's CIRPLANT_COMPOSER to its name",
}


def _files(folder: Path) -> list[Path]:
    """The files that would be uploaded, which leaves out a cloned Space's .git and the like."""
    return [path for path in [*folder.glob("[!.]*"), *folder.glob("[!.]*/**/*")] if path.is_file()]


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in _files(folder))


def sharded(paths: list[str]) -> list[str]:
    """The paths, with each crowded folder's entries dealt in order into part-1, part-2 and on."""
    entries: dict[tuple[str, ...], set[str]] = defaultdict(set)
    split = [tuple(path.split("/")) for path in paths]
    for parts in split:
        for depth, name in enumerate(parts):
            entries[parts[:depth]].add(name)
    moved, size = {}, FOLDER_ENTRIES // 2
    for folder, names in entries.items():
        if len(names) >= FOLDER_ENTRIES:  # The top one needs a place for the vectors.
            for place, name in enumerate(sorted(names)):
                moved[*folder, name] = f"part-{place // size + 1}/{name}"
    return [
        "/".join(moved.get(parts[: depth + 1], name) for depth, name in enumerate(parts))
        for parts in split
    ]


def check_limits(space: Path, data: Path | None) -> None:
    """Check the Hub's limits now, since it would refuse only at the end of a long upload."""
    if size_of(space) > SPACE_BYTES:
        # A private dataset would take the others, so a model or checkpoint is blamed first.
        stay = [space / name for name in _REMEDIES]
        alone_too_large = sum(map(size_of, stay)) > SPACE_BYTES
        largest = max(stay if alone_too_large else space.glob("[!.]*"), key=size_of)
        remedy = _REMEDIES.get(
            largest.name, "Add --private-data OWNER/NAME to keep it in a dataset"
        )
        raise CirplantError(
            f"The Hub allows a Space {SPACE_BYTES / 1e6:,.0f} MB, and this one has "
            f"{size_of(space) / 1e6:,.0f} MB, of which {size_of(largest) / 1e6:,.0f} MB are in "
            f"{largest}. {remedy}."
        )
    for top in filter(None, (space, data)):
        for folder, folders, files in os.walk(top):
            folders[:] = [name for name in folders if not name.startswith(".")]
            if (count := len(folders) + len(files)) > FOLDER_ENTRIES:
                # A collection is sharded, but a study's format keeps its images in one folder.
                raise CirplantError(
                    f"The Hub allows {FOLDER_ENTRIES:,} files in a folder, and {folder} has "
                    f"{count:,}. Make a study of fewer --pairs, or keep it in a database."
                )


def slow_start_warning(data: Path) -> str | None:
    count, size = len(_files(data)), size_of(data)
    if count <= _ADVISED_FILES and size <= _DISK_BYTES:
        return None
    return (
        f"the Space must download {count:,} files ({size / 1e9:,.1f} GB) at each start. The Hub "
        f"advises at most {_ADVISED_FILES:,}, and a basic Space's disk has "
        f"{_DISK_BYTES / 1e9:.0f} GB. Publish a part, or use a server of your own."
    )
