"""Which files became which by an edit. It is no cache, since the earlier bytes are gone."""

from collections.abc import Collection
from functools import lru_cache
from pathlib import Path

from sqlalchemy import Column, MetaData, Table, insert, select

from ...storage.database import Database
from ...storage.database.migrations import TEXT, creating
from ...storage.files import home

_edits = Table(
    "edits",
    MetaData(),
    Column("old", TEXT, primary_key=True),
    Column("new", TEXT, primary_key=True),
)
_MIGRATIONS = [creating(_edits)]


@lru_cache(maxsize=4)
def _database(path: Path) -> Database:
    return Database(path, _MIGRATIONS)


class Edits:
    """By content hash, so all of a home's collections share them. The first one makes the file."""

    def __init__(self) -> None:
        self._path = home() / "edits.sqlite"

    def add(self, edits: Collection[tuple[str, str]]) -> None:
        if edits:
            with (database := _database(self._path)).transaction():
                for edit in edits:
                    database.write(insert(_edits).values(edit).prefix_with("OR IGNORE"))

    def versions(self, digest: str) -> list[str]:
        """This hash, then those of its later versions."""
        found = [digest]
        if self._path.exists():
            for old in found:  # The list grows as it is read.
                rows = _database(self._path).rows(select(_edits.c.new).where(_edits.c.old == old))
                found += [new for (new,) in rows if new not in found]
        return found
