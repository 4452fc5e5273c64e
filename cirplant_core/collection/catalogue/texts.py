"""The part of a catalogue that holds the text in its pictures, by their content."""

from collections.abc import Iterable

from ...storage.database import CacheDatabase
from .label_index import LabelIndex


class Texts:
    def __init__(self, database: CacheDatabase, labels: LabelIndex) -> None:
        self._database, self._labels = database, labels

    def of(self, digest: str) -> str | None:
        return self._database.value("SELECT text FROM texts WHERE hash = ?", digest) or None

    def revision(self) -> int:
        return int(self._database.value("SELECT texts FROM revision"))

    def screened(self, space: str) -> int:
        """How many of a space's vectors have been checked for whether they show text."""
        return int(self._database.value("SELECT rows FROM screened WHERE space = ?", space) or 0)

    def expect(self, space: str, rows: Iterable[int], screened: int) -> None:
        """Of the space's first `screened` vectors, these rows show text."""
        query = (
            "INSERT OR IGNORE INTO texts SELECT hash, NULL FROM vectors WHERE space = ? AND row = ?"
        )
        with self._database.transaction():
            self._database.run_many(query, [(space, row) for row in rows])
            self._database.run("INSERT OR REPLACE INTO screened VALUES (?, ?)", space, screened)

    def unread(self) -> list[str]:
        """Hashes, in the order of indexing, which puts the newest pictures first."""
        query = (
            "SELECT hash FROM texts INDEXED BY texts_unread WHERE text IS NULL "
            "AND EXISTS (SELECT 1 FROM files WHERE files.hash = texts.hash) ORDER BY rowid"
        )
        return [digest for (digest,) in self._database.run(query)]

    def store(self, digest: str, text: str) -> None:
        with self._database.transaction():
            self._database.run("INSERT OR REPLACE INTO texts VALUES (?, ?)", digest, text)
            self._labels.store_text(digest, text)
            self._database.run("UPDATE revision SET texts = texts + 1")
