"""The part of a catalogue that lists each picture's id with its vector's row, for a snapshot."""

import json
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ...errors import CirplantError
from ...storage.database import CacheDatabase

MOST_PATCHED = 1000  # Files. For more, reading the whole list afresh is quicker.
STORED_FROM = 2000  # Pictures. A shorter list is read from the tables in no time.
_ROW = np.dtype("<i8")
# CROSS JOIN keeps SQLite from going through every vector for the sake of a few files.
_PICTURES = "SELECT id, row FROM files CROSS JOIN vectors USING (hash) WHERE space = ?"
# One statement, since another process may store a new listing between two.
_STORED = """
    SELECT ids, rows, (
        SELECT json_group_array(id) FROM (SELECT id FROM changed WHERE space = ?1 LIMIT ?2)
    ) FROM listings WHERE space = ?1
"""


class Listing(NamedTuple):
    names: list[str]  # Sorted.
    rows: np.ndarray
    changed: list[str]  # Files that have come, gone or changed since.


class Listings:
    """Joining a million files to their vectors takes seconds, so the result is stored whole.

    The schema's triggers note which files change after that.
    """

    def __init__(self, database: CacheDatabase) -> None:
        self._database = database

    def rows_of(self, space: str, names: Collection[str]) -> dict[str, int]:
        return dict(self._database.run_among(names, _PICTURES, space))

    def of(self, space: str) -> Listing:
        run = self._database.run
        for ids, rows, as_json in run(_STORED, space, MOST_PATCHED + 1):
            if len(changed := json.loads(as_json)) <= MOST_PATCHED:
                return Listing(ids.decode().split("\0"), np.frombuffer(rows, _ROW), changed)
        if self._database.value("SELECT rows >= ? FROM spaces WHERE space = ?", STORED_FROM, space):
            # Storing it only saves time, so a full disk is no error.
            with suppress(CirplantError), self._database.transaction():
                names, rows, _ = listing = self._joined(space)
                for table in ("listings", "changed"):
                    run(f"DELETE FROM {table} WHERE space = ?", space)
                if names:
                    ids = "\0".join(names).encode()
                    run("INSERT INTO listings VALUES (?, ?, ?)", space, ids, rows.tobytes())
                return listing
        return self._joined(space)

    def _joined(self, space: str) -> Listing:
        found = self._database.run(f"{_PICTURES} ORDER BY id", space)
        return Listing([name for name, _ in found], np.array([row for _, row in found], _ROW), [])
