"""The folders of a collection, and how an id tells which of them holds its file."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...datasets import Location, locate, splits_of
from ...errors import CirplantError
from ...storage.downloads import DATASET_PREFIX, trimmed

_NOTES = ("thumbs.db", "desktop.ini")


def printable(path: str) -> str:
    """Bytes that are not UTF-8 become escapes such as \\xe9, so that every id is plain text."""
    return path if path.isascii() else os.fsencode(path).decode("utf-8", "backslashreplace")


def located(folders: Location | Iterable[Location]) -> list[Path]:
    """The folders in a fixed order. Among several, some may be absent, as a drive can be."""
    given = [folders] if isinstance(folders, str | os.PathLike) else list(folders)
    if not given:
        raise CirplantError("There is no folder to open. Give at least one.")
    if len(given) == 1:
        return [locate(given[0])]
    paths = set(map(_resolved, given))
    if others := sorted(path for path in paths if path.is_file() or splits_of(path)):
        raise CirplantError(f"{others[0]} is not a plain folder of photos. Open it by itself.")
    return sorted(paths) if len(paths) > 1 else [locate(paths.pop())]


def _resolved(folder: Location) -> Path:
    name = trimmed(os.fspath(folder))
    if not name or folder == "sample" or name.startswith(DATASET_PREFIX):
        return locate(folder)
    return Path(os.path.expanduser(name)).resolve()


def _labels(folders: Sequence[Path]) -> list[str]:
    """Each folder's own name, then with its parent's, then with a number, until they differ."""
    labels = [printable(folder.name or folder.drive.strip(":\\/") or "root") for folder in folders]
    for marks in ([each.parent.name for each in folders], range(1, len(folders) + 1)):
        uses = Counter(labels)
        labels = [
            f"{label} ({printable(str(mark))})" if uses[label] > 1 else label
            for label, mark in zip(labels, marks, strict=True)
        ]
    return labels


class Roots:
    """With one folder an id is the path below it. With several, the folder's name comes first."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self.folders = list(folders)
        self.drives: list[Path] = []  # Folders below these that are mount points or links.
        self.links: set[Path] = set()  # The links to folders that were met, followed or not.
        prefixes = [f"{label}/" for label in _labels(folders)] if len(folders) > 1 else [""]
        self.by_prefix = dict(zip(prefixes, folders, strict=True))

    def prefix_of(self, name: str) -> str:
        return "" if len(self.folders) == 1 else f"{name.partition('/')[0]}/"

    def root_of(self, name: str) -> Path:
        return self.by_prefix[self.prefix_of(name)]

    def ids_for(self, name: str) -> list[str]:
        """What this id may have become, if a folder has since been added or taken away."""
        below = name.partition("/")[2]
        if len(self.folders) == 1:
            return [name, below] if below else [name]
        if self.prefix_of(name) in self.by_prefix:
            return [name]
        return [prefix + path for path in (name, below) if path for prefix in self.by_prefix]

    def id_of(self, path: Path) -> str | None:
        """The id of a path, or None outside all the folders. A folder's own id is its prefix."""
        # A nested folder sorts after its parent, and must be tried first.
        for prefix, folder in reversed(self.by_prefix.items()):
            if path == folder:
                return prefix.rstrip("/")
            if path.is_relative_to(folder):
                return prefix + printable(path.relative_to(folder).as_posix())
        return None

    def hold(self, path: Path) -> bool:
        return self.id_of(path.resolve()) is not None


def is_absent(folder: Path) -> bool:
    """Whether it looks like an unplugged drive: empty, but for a file manager's own files."""
    try:
        with os.scandir(folder) as listing:
            return all(each.name[0] == "." or each.name.lower() in _NOTES for each in listing)
    except OSError:
        return True
