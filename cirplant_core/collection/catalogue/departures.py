"""The part of a catalogue that remembers files which were moved, replaced or deleted."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from ...storage.database import CacheDatabase
from ..fingerprint import capture_time
from .descriptions import Descriptions


class Departure(NamedTuple):
    """These bytes are no longer under this id."""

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
        """The catalogue calls this in the transaction that removes these files."""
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
        """Those that these bytes have left."""
        found = self._database.run("SELECT id FROM former WHERE hash = ?", digest)
        return [name for (name,) in found]

    def settle(self, departures: Sequence[Departure]) -> None:
        """A deleted photo should not live on here. Its vector stays, in case it comes back."""
        run, rows = self._database.run, [each[:2] for each in departures]
        with self._database.transaction():
            self._database.run_many("DELETE FROM departed WHERE id = ? AND hash = ?", rows)
            for table in ("thumbnails", "pixels", "former"):
                gone = f"NOT EXISTS (SELECT 1 FROM files WHERE files.hash = {table}.hash)"
                run(f"DELETE FROM {table} WHERE {gone} AND hash NOT IN (SELECT hash FROM departed)")
            in_use = "SELECT place FROM details WHERE place NOT NULL"
            run(f"DELETE FROM places WHERE number NOT IN ({in_use})")
