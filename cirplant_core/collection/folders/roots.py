"""The folders that a user named for a collection, and how an id tells which one holds its file."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...datasets import Location, locate, splits_of
from ...errors import CirplantError
from ...storage import DATASET_PREFIX, trim_name

_FILE_MANAGERS_FILES = ("thumbs.db", "desktop.ini")


def printable(path: str) -> str:
    """Bytes that are not UTF-8 become escapes such as \\xe9, so that every id is plain text."""
    return path if path.isascii() else os.fsencode(path).decode("utf-8", "backslashreplace")


def locate_folders(folders: Location | Iterable[Location]) -> list[Path]:
    """The folders in a fixed order. Among several, some may be absent, as a drive can be."""
    given = [folders] if isinstance(folders, str | os.PathLike) else list(folders)
    if not given:
        raise CirplantError("There is no folder to open. Give at least one.")
    if len(given) == 1:
        return [locate(given[0])]
    paths = sorted({_resolve(folder) for folder in given})
    for path in paths:
        if path.is_file() or splits_of(path):
            raise CirplantError(f"{path} is not a plain folder of photos. Open it by itself.")
    return paths if len(paths) > 1 else [locate(paths[0])]


def _resolve(folder: Location) -> Path:
    """Like `locate`, but a plain folder need not exist."""
    name = trim_name(os.fspath(folder))
    if not name or folder == "sample" or name.startswith(DATASET_PREFIX):
        return locate(folder)
    return Path(os.path.expanduser(name)).resolve()


def _distinct_names(folders: Sequence[Path]) -> list[str]:
    """Each folder's own name, then with its parent's, then with a number, until they differ."""
    names = [printable(folder.name or folder.drive.strip(":\\/") or "root") for folder in folders]
    names = _qualify_repeats(names, [printable(folder.parent.name) for folder in folders])
    return _qualify_repeats(names, [str(number + 1) for number in range(len(folders))])


def _qualify_repeats(names: Sequence[str], qualifiers: Sequence[str]) -> list[str]:
    uses = Counter(names)
    return [
        f"{name} ({qualifier})" if uses[name] > 1 else name
        for name, qualifier in zip(names, qualifiers, strict=True)
    ]


class Roots:
    """With one folder an id is the path below it. With several, the folder's name comes first.

    Attributes:
        by_prefix: The folders, by the prefix of their files' ids.
        drives: The folders below these that are mount points or links, and hold pictures.
        links: The links to folders that a walk has met, followed or not.
    """

    def __init__(self, folders: Sequence[Path]) -> None:
        self.folders = list(folders)
        self.drives: list[Path] = []
        self.links: set[Path] = set()
        prefixes = [f"{name}/" for name in _distinct_names(folders)] if len(folders) > 1 else [""]
        self.by_prefix = dict(zip(prefixes, folders, strict=True))

    def prefix_of(self, name: str) -> str:
        """The prefix of the root folder that holds the file with this id."""
        return "" if len(self.folders) == 1 else f"{name.partition('/')[0]}/"

    def root_of(self, name: str) -> Path:
        return self.by_prefix[self.prefix_of(name)]

    def path_of(self, name: str, path_below_root: str) -> Path:
        """The whole path of the file or folder with this id."""
        return self.root_of(name) / path_below_root

    def ids_for(self, name: str) -> list[str]:
        """What this id may have become, if a folder has since been added or taken away."""
        without_prefix = name.partition("/")[2]
        paths = [name, without_prefix] if without_prefix else [name]
        if len(self.folders) == 1:
            return paths
        if self.prefix_of(name) in self.by_prefix:
            return [name]
        return [prefix + path for path in paths if path for prefix in self.by_prefix]

    def id_of(self, path: Path) -> str | None:
        """The id of a path, or None outside all the folders. A folder's own id is its prefix."""
        # A nested folder sorts after its parent, and must be tried first.
        for prefix, folder in reversed(self.by_prefix.items()):
            if path == folder:
                return prefix.rstrip("/")
            if path.is_relative_to(folder):
                return prefix + printable(path.relative_to(folder).as_posix())
        return None

    def contain(self, path: Path) -> bool:
        return self.id_of(path.resolve()) is not None


def is_absent(folder: Path) -> bool:
    """Whether it looks like an unplugged drive: empty, but for a file manager's own files."""
    try:
        with os.scandir(folder) as listing:
            return all(
                entry.name.startswith(".") or entry.name.lower() in _FILE_MANAGERS_FILES
                for entry in listing
            )
    except OSError:
        return True
