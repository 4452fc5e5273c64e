"""The part of a catalogue that remembers files which were moved, replaced or deleted."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from ...storage.database import CacheDatabase
from ..fingerprint import capture_time
from .descriptions import Descriptions


class Departure(NamedTuple):
    """A picture that has left its id, by being moved, replaced or deleted."""

    id: str
    hash: str
    taken: datetime | None


class Departures:
    """`former` serves pages that still show an old id. A picture is in `departed`, and keeps its
    thumbnail, until the indexer has seen whether an edited version took its place.
    """

    def __init__(self, database: CacheDatabase, descriptions: Descriptions) -> None:
        self._database, self._descriptions = database, descriptions

    def add(self, names: Sequence[str]) -> None:
        """Record departures, within the catalogue's transaction that removes the files."""
        rows, picture = [], "FROM files WHERE id = ? AND hash NOT NULL"
        for name in names:
            taken = capture_time(self._descriptions.of(name)[0])
            rows.append((taken and taken.isoformat(), name))
        run_many = self._database.run_many
        run_many(f"INSERT OR REPLACE INTO departed SELECT id, hash, ? {picture}", rows)
        ids = [(name,) for name in names]
        run_many(f"INSERT OR REPLACE INTO former SELECT id, path, hash {picture}", ids)

    def waiting(self) -> list[Departure]:
        return [
            Departure(name, digest, taken and datetime.fromisoformat(taken))
            for name, digest, taken in self._database.run("SELECT * FROM departed")
        ]

    def ids_with(self, digest: str) -> list[str]:
        """The former ids of the picture with this hash."""
        found = self._database.run("SELECT id FROM former WHERE hash = ?", digest)
        return [name for (name,) in found]

    def settle(self, departures: Sequence[Departure]) -> None:
        """Forget departures, their thumbnails and text. Vectors stay, in case one comes back."""
        run, rows = self._database.run, [each[:2] for each in departures]
        with self._database.transaction():
            self._database.run_many("DELETE FROM departed WHERE id = ? AND hash = ?", rows)
            for table in ("thumbnails", "pixels", "former"):
                gone = f"NOT EXISTS (SELECT 1 FROM files WHERE files.hash = {table}.hash)"
                run(f"DELETE FROM {table} WHERE {gone} AND hash NOT IN (SELECT hash FROM departed)")
            run(
                "UPDATE texts SET text = NULL, is_due = 1 WHERE text NOT NULL "
                "AND NOT EXISTS (SELECT 1 FROM files WHERE files.hash = texts.hash) "
                "AND hash NOT IN (SELECT hash FROM departed)"
            )
            in_use = "SELECT place FROM details WHERE place NOT NULL"
            run(f"DELETE FROM places WHERE number NOT IN ({in_use})")
