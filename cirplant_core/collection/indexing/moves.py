"""Tells which file is which after a move, without reading them all.

A stamp does not say, since a box of scans may all have one size and one time. An inode does, but
some drives hand out new ones whenever they are mounted, so it is asked only where there is doubt.
A file whose inode does not confirm it is read again.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from ..catalogue.catalogue import Catalogue, FileRecord
from ..folders.walk import File, Folder
from .file_reader import FileReader


def _name_and_stamp(file_id: str, stamp: int) -> tuple[str, int]:
    """What a file keeps when a folder above it is moved."""
    return file_id.rpartition("/")[2], stamp


class SwapDetector:
    """Finds the catalogued files that could have taken one another's ids, and kept their stamps."""

    def __init__(
        self,
        stamps: Mapping[str, int],
        folders: Iterable[Folder],
        catalogue: Catalogue,
        reader: FileReader,
    ) -> None:
        """`stamps`, by id, and `folders` are as the catalogue has them."""
        self._folder_stamps = {folder.prefix: folder.stamp for folder in folders}
        self._catalogue = catalogue
        self._reader = reader
        self._ids_by_shared_stamp: dict[int, list[str]] = defaultdict(list)
        self._namesakes: Counter[tuple[str, int]] = Counter()
        uses = Counter(stamps.values())
        if len(uses) < len(stamps):  # Usually no stamp is shared.
            for name, stamp in stamps.items():
                if uses[stamp] > 1:
                    self._ids_by_shared_stamp[stamp].append(name)
                    self._namesakes[_name_and_stamp(name, stamp)] += 1
        # Each file of a stamp asks about all the others, which would take quadratic time.
        self._has_several_pictures: dict[int, bool] = {}

    def may_be_swapped(self, file: File, folder: Folder | None) -> bool:
        """Whether a file that has the catalogued stamp may be another picture all the same."""
        if file.stamp not in self._ids_by_shared_stamp:
            return False
        # Renaming a file changes its folder's stamp, but renaming a folder above it does not.
        is_in_changed_folder = folder and folder.stamp != self._folder_stamps.get(folder.prefix)
        has_namesake = self._namesakes[_name_and_stamp(file.id, file.stamp)] > 1
        if not (is_in_changed_folder or has_namesake):
            return False
        entry = self._catalogue.entry(file.id)
        if not (entry and entry.hash):
            return False
        if entry.inode and entry.inode == self._reader.inode(file):
            return False
        # Among copies of one picture, it does not matter which is which.
        return self._is_shared_by_several_pictures(file.stamp)

    def _is_shared_by_several_pictures(self, stamp: int) -> bool:
        if stamp not in self._has_several_pictures:
            entries = self._catalogue.entries(self._ids_by_shared_stamp[stamp])
            self._has_several_pictures[stamp] = len({entry.hash for entry in entries}) > 1
        return self._has_several_pictures[stamp]


def follow_moves(
    gone: Mapping[str, int], arrived: Sequence[File], catalogue: Catalogue, reader: FileReader
) -> dict[str, FileRecord]:
    """By their new ids, the records of the `arrived` files that are `gone` ones, moved.

    `gone` has the stamps of the files that were not found, by id.
    """
    if not gone:
        return {}
    arrived_stamps = {file.stamp for file in arrived}
    candidates = [name for name, stamp in gone.items() if stamp in arrived_stamps]
    by_name_and_stamp: dict[tuple[str, int], dict[str, FileRecord]] = defaultdict(dict)
    for entry in catalogue.entries(candidates):
        if entry.hash and entry.inode:
            by_name_and_stamp[_name_and_stamp(entry.id, entry.stamp)][entry.inode] = entry

    moved = {}
    for file in arrived:
        by_inode = by_name_and_stamp.get(_name_and_stamp(file.id, file.stamp))
        if by_inode:
            old = by_inode.get(reader.inode(file) or "")
            if old:
                moved[file.id] = old._replace(id=file.id, path=file.path)
    return moved
