"""Which files of a folder or a dataset might be pictures."""

import errno
import os
import posixpath
from collections.abc import Collection, Container, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ...datasets import Dataset
from ...errors import CirplantError
from . import apple_photos
from .change_time import change_time
from .exclusions import (
    Exclusions,
    is_leftover,
    is_named_as_picture,
    is_placeholder,
    name_behind_stub,
)
from .exclusions import is_raw as is_raw
from .roots import Roots, printable

# (id, path below the root, stamp). Plain tuples, since there may be a million.
File = tuple[str, str, int]

DEVELOPED = (".jpg", ".jpeg", ".heic", ".heif", ".hif")  # What a camera writes beside a RAW.
# Bins, snapshots and previews, in lower case. They hold deleted pictures, or copies of the others.
_SYSTEM_FOLDERS = {
    *("$recycle.bin", "recycler", "system volume information"),  # Windows
    *("__macosx", "network trash folder"),  # macOS
    *("#recycle", "#snapshot", "@eadir", "@sharesnap"),  # Synology
    *("@recycle", "@recently-snapshot", "@__thumb"),  # QNAP
    "~snapshot",  # NetApp
}
_PREVIEW_SUFFIX = ".lrdata"  # Lightroom
_HIDDEN_ON_WINDOWS = 2
# The work on a path grows with its depth, and a runaway copy can nest folders by the thousand.
_DEEPEST = 200
_TOO_DEEP = "too deep", f"it is more than {_DEEPEST} folders deep; move it up"
_TOO_LONG = "too deep", "its path is longer than the system allows; move it up"


class Folder(NamedTuple):
    start: str  # Of its files' ids.
    path: str  # Below the root.
    stamp: int  # It changes when a file comes, goes or is replaced.


class Touched:
    """The folders to look in again: those on the way to a changed path, and those below one.

    Paths are written as ids. The empty one is above them all.
    """

    def __init__(self, paths: Collection[str] = ("",)) -> None:
        self.changed = {f"{path}/" if path else "" for path in paths}
        self.on_the_way = {folder for path in self.changed for folder in _ancestry(path)}
        self.is_all = "" in self.changed
        self.has_folder = cache(self._has_folder)

    def _has_folder(self, folder: str) -> bool:
        return folder in self.on_the_way or not self.changed.isdisjoint(_ancestry(folder))

    def has_file(self, name: str) -> bool:
        return self.has_folder(name[: name.rfind("/") + 1])


def _ancestry(folder: str) -> list[str]:
    return ["", *(folder[: end + 1] for end, letter in enumerate(folder) if letter == "/")]


def stamp_of(status: os.stat_result) -> int:
    """A folder's."""
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def _file_stamp(path: str | Path, status: os.stat_result) -> int:
    # The change time catches an edit that kept the size and put the old date back.
    return hash((status.st_size, status.st_mtime_ns, change_time(path, status)))


def _is_system_folder(name: str) -> bool:
    name = name.lower()
    is_download = name.endswith(".download") and is_named_as_picture(name.rpartition(".")[0])
    return name in _SYSTEM_FOLDERS or name.endswith(_PREVIEW_SUFFIX) or is_download  # Safari's.


def is_developed(name: str) -> bool:
    return name.lower().endswith(DEVELOPED)


def _shot(name: str) -> str:
    return name.rpartition(".")[0].lower()


def raw_files_beside(path: Path) -> list[Path]:
    """The RAW files of the same shot as this JPEG."""
    if not is_developed(path.name):
        return []
    beside = (name for name in os.listdir(path.parent) if _shot(name) == _shot(path.name))
    return sorted(path.with_name(name) for name in beside if is_raw(name))


def _one_for_each_shot(files: list[File], broken: Container[str]) -> list[File]:
    """A RAW file gives way to the JPEG beside it, unless that cannot be read."""
    if not (raws := {file[0] for file in files if is_raw(file[0])}):
        return files
    shots = {_shot(name) for name, _, _ in files if is_developed(name) and name not in broken}
    return [file for file in files if not (file[0] in raws and _shot(file[0]) in shots)]


def dataset_files(dataset: Dataset, problems: dict[str, str]) -> Iterator[File]:
    missing = dict(dataset.dead_links)
    for name, path in dataset.images.items():
        file = dataset.path(name)
        try:
            yield name, path, _file_stamp(file, file.stat())
        except OSError:
            missing[name] = path
    for name, path in missing.items():
        problems[name] = f"listed in {dataset} but not found at {path}; put it there"


def _listed(
    real: str,
    start: str,
    entries: list[os.DirEntry[str]],
    forbidden: set[str],
    exclusions: Exclusions,
) -> tuple[dict[str, int], set[str], list[os.DirEntry[str]]]:
    """One folder's files with their stamps, its files that are only in a cloud, and its folders."""
    in_library = real.lower().endswith(apple_photos.SUFFIXES)
    stamps, remote, folders = {}, set(), []
    for entry in entries:
        name = entry.name
        if name[0] == "." and (original := name_behind_stub(name)):
            remote.add(original)
        if name[0] == "." or (in_library and name.lower() not in apple_photos.ORIGINALS):
            continue
        try:
            status = entry.stat()
        except PermissionError:
            forbidden.add(start + printable(name))
            continue
        except OSError as error:  # Mostly a link to nowhere, or a file that has just gone.
            if error.errno == errno.ENAMETOOLONG:
                exclusions.reasons[start + printable(name)] = _TOO_LONG
            continue
        if getattr(status, "st_file_attributes", 0) & _HIDDEN_ON_WINDOWS:
            continue
        if entry.is_dir() and not _is_system_folder(name):
            folders.append(entry)
        elif entry.is_file() and not is_leftover(name):
            if is_placeholder(status):
                remote.add(name)
            else:
                stamps[name] = _file_stamp(entry.path, status)
    return stamps, remote - stamps.keys(), folders


def folder_files(
    roots: Roots,
    prefix: str,
    touched: Touched,
    broken: Container[str],
    forbidden: set[str],
    exclusions: Exclusions,
) -> Iterator[tuple[Folder, list[File]]]:
    """List a named folder and those below it. What we may not open is added to `forbidden`."""
    root = roots.by_prefix[prefix]
    others = {str(folder) for folder in roots.folders if folder != root}
    visited: set[tuple[int, int]] = set()
    # Links wait until the real folders are done, so that a picture gets its real path as its id.
    folders, links = [""], list[str]()
    while folders or links:
        below = (folders or links).pop()
        here, start = os.path.join(root, below), prefix + printable(below)
        if not touched.has_folder(start):
            continue
        try:
            status = os.stat(here)
            if status.st_ino and (status.st_dev, status.st_ino) in visited:
                continue
            visited.add((status.st_dev, status.st_ino))
            with os.scandir(here) as listing:
                entries = list(listing)
        except OSError as error:
            if not below:
                raise CirplantError(
                    f"Cannot read {root}: {error.strerror}. Check its permissions and its drive."
                ) from error
            forbidden.add(start)
            continue
        real = os.path.realpath(here)
        stamps, remote, inner = _listed(real, start, entries, forbidden, exclusions)
        for entry in (each for each in inner if each.path not in others):
            if below.count("/") >= _DEEPEST:
                exclusions.reasons[start + printable(entry.name)] = _TOO_DEEP
            elif not entry.is_symlink():
                folders.append(f"{below}{entry.name}/")
            else:
                roots.links.add(Path(entry.path))
                if _leads_elsewhere(entry.path, root, others, touched):
                    links.append(f"{below}{entry.name}/")
        verdict = exclusions.among(real, start, stamps, remote)
        unwanted = {start + printable(name) for name in verdict.unwanted}
        files = [(start + printable(name), below + name, stamp) for name, stamp in stamps.items()]
        files = [file for file in _one_for_each_shot(files, broken) if file[0] not in unwanted]
        # An edited picture keeps its original's id, so that stars and dialogues still lead to it.
        for name, render in verdict.renders.items():
            path = _way_to(render.path, root, below, real)
            files.append((start + printable(name), path, _file_stamp(render.path, render.status)))
        # Apple Photos hides a picture without touching its folder, so no stamp vouches for that.
        stamp = 0 if apple_photos.library_of(real) else stamp_of(status)
        yield Folder(start, below, stamp), files


def _way_to(file: Path, root: Path, below: str, real: str) -> str:
    """A file's path from the root, by way of the folder `below`, whose real path is `real`."""
    way = below + Path(os.path.relpath(file, real)).as_posix()
    shorter = posixpath.normpath(way)
    # Behind a link, ".." leads elsewhere than it seems to.
    return shorter if os.path.realpath(root / shorter) == os.path.realpath(file) else way


def _leads_elsewhere(link: str, root: Path, others: set[str], touched: Touched) -> bool:
    """Whether to follow a link: one upward would loop, and one inward could list files twice."""
    target = Path(os.path.realpath(link))
    walked_anyway = others if touched.is_all else {*others, str(root)}
    return not (root.is_relative_to(target) or any(map(target.is_relative_to, walked_anyway)))
