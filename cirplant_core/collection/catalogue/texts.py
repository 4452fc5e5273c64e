"""The part of a catalogue that holds the text in its pictures, by their content."""

import re
from collections.abc import Iterable

from ...storage.database import CacheDatabase
from ..folding import folded
from .descriptions import Description
from .label_index import LabelIndex

# What phones and computers call them, and the folders that they put them in.
_SCREENSHOT_NAMES = """
    screenshot|screen shot|screen capture|screencapture|cleanshot|bildschirmfoto|capture d'écran
    |captures d'écran|captura de pantalla|capturas de pantalla|captura de tela|capturas de tela
    |captura de ecrã|schermata|istantanea schermo|schermafbeelding|skärmbild|skärmavbild
    |zrzut ekranu|снимок экрана|скриншот|スクリーンショット|截屏|截图|截圖|스크린샷
"""
_SCREENSHOT = re.compile("|".join(map(folded, _SCREENSHOT_NAMES.split("|"))))


def is_screenshot(name: str, description: Description) -> bool:
    """One that is mostly a photo does not look like a screenshot, and has text all the same."""
    return description[0].is_screenshot or bool(_SCREENSHOT.search(folded(name)))


class Texts:
    """It has a row for each picture that seems to show text, which is due until that is read."""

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
            "INSERT OR IGNORE INTO texts (hash) "
            "SELECT hash FROM vectors WHERE space = ? AND row = ?"
        )
        with self._database.transaction():
            self._database.run_many(query, [(space, row) for row in rows])
            self._database.run("INSERT OR REPLACE INTO screened VALUES (?, ?)", space, screened)

    def expect_of(self, names: Iterable[str]) -> None:
        """These pictures show text, whatever they look like."""
        query = "INSERT OR IGNORE INTO texts (hash) SELECT hash FROM files WHERE id = ?"
        self._database.run_many(f"{query} AND hash NOT NULL", [(name,) for name in names])

    def unread(self) -> list[str]:
        """Hashes, in the order of indexing, which puts the newest pictures first."""
        query = (
            "SELECT hash FROM texts INDEXED BY texts_due WHERE is_due "
            "AND EXISTS (SELECT 1 FROM files WHERE files.hash = texts.hash) ORDER BY rowid"
        )
        return [digest for (digest,) in self._database.run(query)]

    def store(self, digest: str, text: str) -> None:
        with self._database.transaction():
            if not self._database.value("SELECT 1 FROM files WHERE hash = ?", digest):
                return  # It was deleted while it was being read.
            self._database.run("INSERT OR REPLACE INTO texts VALUES (?, ?, 0)", digest, text)
            self._labels.store_text(digest, text)
            self._database.run("UPDATE revision SET texts = texts + 1")
