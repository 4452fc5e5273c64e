"""The part of a catalogue that tells which files and folders have changed since they were read."""

import os
from collections.abc import Iterable, Iterator

import numpy as np

from ...index import VectorIndex, span_below
from ...storage.database import CacheDatabase
from ..folders.roots import Roots
from ..folders.walk import Folder, Touched, stamp_of
from .descriptions import LAST_CHARACTER

UNVERIFIED = 0  # The stamp of a file whose stored hash may be another file's.
_PAGE = 512
_BETWEEN = "SELECT id, stamp FROM files WHERE id BETWEEN ? AND ? ORDER BY id LIMIT ?"
_FOLDERS_BETWEEN = "SELECT * FROM folders WHERE start BETWEEN ? AND ?"


class Stamps:
    def __init__(self, database: CacheDatabase) -> None:
        self._database = database

    def of_files(self, touched: Touched) -> dict[str, int]:
        """By id, for the files in the touched folders."""
        stamps: dict[str, int] = {}
        for start in touched.on_the_way:
            stamps.update((self._below if start in touched.changed else self._directly_in)(start))
        return stamps

    def _below(self, start: str) -> Iterator[tuple[str, int]]:
        """A page at a time, since searches cannot use the database while a query runs."""
        first = start
        while found := self._database.run(_BETWEEN, first, start + LAST_CHARACTER, _PAGE):
            yield from found
            first = found[-1][0] + "\1"

    def _directly_in(self, start: str) -> Iterator[tuple[str, int]]:
        """It leaps over each subfolder, since those may hold the whole collection."""
        first, count = start, 1
        while found := self._database.run(_BETWEEN, first, start + LAST_CHARACTER, count):
            yield from (file for file in found if "/" not in file[0][len(start) :])
            name, is_deeper, _ = found[-1][0][len(start) :].partition("/")
            first, count = (f"{start}{name}0", 1) if is_deeper else (f"{start}{name}\1", _PAGE)

    def _noted(self, touched: Touched) -> set[tuple[str, bytes, int]]:
        noted = set()
        for start in touched.on_the_way:
            last = start + LAST_CHARACTER if start in touched.changed else start
            noted.update(self._database.run(_FOLDERS_BETWEEN, start, last))
        return noted

    def of_folders(self, touched: Touched) -> dict[str, int]:
        """By the start of their files' ids."""
        return {start: stamp for start, _, stamp in self._noted(touched)}

    def note_folders(self, folders: Iterable[Folder], touched: Touched) -> None:
        """These are all the touched folders, and no file that has left them is still listed."""
        run_many = self._database.run_many
        rows = {(each.start, os.fsencode(each.path), each.stamp) for each in folders}
        noted = self._noted(touched)
        if rows != noted:
            with self._database.transaction():
                run_many("DELETE FROM folders WHERE start = ?", [row[:1] for row in noted - rows])
                run_many("INSERT OR REPLACE INTO folders VALUES (?, ?, ?)", list(rows - noted))

    def in_unchanged_folders(self, index: VectorIndex, roots: Roots) -> np.ndarray:
        """For each row, whether its folder is as it was, so that no file can have left it."""
        noted = self._database.run("SELECT * FROM folders")
        is_there = np.full(len(index), bool(noted))
        for start, path, stamp in noted:
            if stamp != _stamp_now(os.path.join(roots.root_of(start), os.fsdecode(path))):
                span = span_below(index.names, start[:-1])
                is_there[span] &= np.array(
                    ["/" in n[len(start) :] for n in index.names[span]], bool
                )
        return is_there


def _stamp_now(path: str) -> int | None:
    try:
        return stamp_of(os.stat(path))
    except OSError:
        return None
