"""Telling which file is which after a move, without reading them all.

A stamp does not say, since a box of scans may all have one size and one time. An inode does, but
some drives hand out new ones whenever they are mounted, so it is asked only where there is doubt.
A file whose inode does not vouch for it is read again.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from ..catalogue.catalogue import Catalogue, FileRecord
from ..folders.walk import File, Folder
from .file_reader import FileReader


def _name_and_stamp(name: str, stamp: int) -> tuple[str, int]:
    return name.rpartition("/")[2], stamp


class SharedStamps:
    """The catalogued files that could have taken one another's ids, and kept their stamps."""

    def __init__(
        self,
        of_files: Mapping[str, int],
        of_folders: Mapping[str, int],
        catalogue: Catalogue,
        reader: FileReader,
    ) -> None:
        self._of_folders = of_folders
        self._catalogue = catalogue
        self._reader = reader
        counts = Counter(of_files.values())
        self._ids: dict[int, list[str]] = defaultdict(list)
        for name, stamp in of_files.items():
            if counts[stamp] > 1:
                self._ids[stamp].append(name)
        self._namesakes = Counter(
            _name_and_stamp(name, stamp) for stamp, names in self._ids.items() for name in names
        )
        self._hashes: dict[int, set[str | None]] = {}

    def may_be_swapped(self, file: File, folder: Folder | None) -> bool:
        """Whether a file that has the catalogued stamp may be another picture all the same."""
        name, _, stamp = file
        if stamp not in self._ids:
            return False
        # Renaming a file changes its folder's stamp, but renaming a folder above it does not.
        is_in_changed_folder = folder and folder.stamp != self._of_folders.get(folder.start)
        if not is_in_changed_folder and self._namesakes[_name_and_stamp(name, stamp)] == 1:
            return False
        entry = self._catalogue.entry(name)
        if not (entry and entry.hash) or (entry.inode and entry.inode == self._reader.inode(file)):
            return False
        return len(self._hashes_with(stamp)) > 1  # Among copies it does not matter which is which.

    def _hashes_with(self, stamp: int) -> set[str | None]:
        if stamp not in self._hashes:
            entries = filter(None, map(self._catalogue.entry, self._ids[stamp]))
            self._hashes[stamp] = {entry.hash for entry in entries}
        return self._hashes[stamp]


def follow_moves(
    gone: Mapping[str, int], arrived: Sequence[File], catalogue: Catalogue, reader: FileReader
) -> dict[str, FileRecord]:
    """By their new ids, the entries of the `arrived` files that are `gone` ones, moved."""
    stamps = {stamp for _, _, stamp in arrived}
    left = (catalogue.entry(name) for name, stamp in gone.items() if stamp in stamps)
    known = {
        (_name_and_stamp(entry.id, entry.stamp), entry.inode): entry
        for entry in left
        if entry and entry.hash and entry.inode
    }
    sought = {key for key, _ in known}
    moved = {}
    for file in arrived:
        name, path, stamp = file
        key = _name_and_stamp(name, stamp)
        if key in sought and (entry := known.get((key, reader.inode(file) or ""))):
            moved[name] = entry._replace(id=name, path=path)
    return moved
