"""A full-text index of each picture's labels, path and text, in SQLite's FTS5."""

import re
import threading
from collections.abc import Callable, Iterable, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from ...images.metadata.facts import Metadata
from ...storage.database import CacheDatabase
from ..folding import folded, search_words

FIELDS = ("people", "keywords", "folder", "title", "caption", "name", "camera", "text")
MARKS, FAVOURITE = "marks", "favourite"  # The field for ratings, and one of its words.
_EDGE = "¦"  # A word that stands around each label, so that no phrase runs from one into the next.
_JOINTS = re.compile(r"(?<=[a-z])(?=[A-Z\d])|(?<=\d)(?=[A-Za-z]{3})|(?<=[A-Z]{3})(?=\d)")
_PAGES_MERGED_AT_ONCE = 200


class Match(NamedTuple):
    """Pictures that have any one of the phrases in one of the fields, or with `every`, each."""

    fields: tuple[str, ...]
    phrases: tuple[str, ...]  # Made by `phrase_of`.
    every: bool = False

    def __str__(self) -> str:
        quoted = ('"{}"'.format(phrase.replace('"', "")) for phrase in self.phrases)
        return f"{{{' '.join(self.fields)}}} : ({(' AND ' if self.every else ' OR ').join(quoted)})"


def phrase_of(text: str, *, starts: bool = False, ends: bool = False) -> str:
    """With `starts` or `ends`, it matches only at that edge of a label."""
    return " ".join([*_EDGE * starts, *search_words(text), *_EDGE * ends])


def at_least(stars: int) -> str:
    return f"stars{stars}"


def _indexed(labels: Iterable[str | None]) -> str:
    phrases = dict.fromkeys(phrase_of(label, starts=True, ends=True) for label in labels if label)
    return " ".join(phrases)


def _spellings(name: str) -> list[str]:
    """ "2019-07 BeachDay" is also found as "beach day"."""
    apart = _JOINTS.sub(" ", name)
    return [name, apart, re.sub(r"\d", " ", apart)]


class LabelIndex:
    """Writes join the catalogue's transactions."""

    def __init__(self, database: CacheDatabase) -> None:
        self._database = database

    def store(self, name: str, found: Metadata) -> None:
        run, labels, path = self._database.run, found.labels, PurePosixPath(name)
        text = self._database.value(
            "SELECT text FROM files JOIN texts USING (hash) WHERE id = ?", name
        )
        marks = [at_least(stars + 1) for stars in range(labels.rating or 0)]
        fields: list[Sequence[str | None]] = [
            labels.people,
            labels.keywords,
            [spelling for folder in path.parent.parts for spelling in _spellings(folder)],
            [labels.title],
            [labels.caption],
            [path.name, *_spellings(path.stem)],
            [found.camera],
            [text],
            marks + [FAVOURITE] * labels.favourite,
        ]
        run("INSERT OR IGNORE INTO labelled (id) VALUES (?)", name)
        number = self._database.value("SELECT number FROM labelled WHERE id = ?", name)
        run(
            f"INSERT OR REPLACE INTO label_words (rowid, {', '.join(FIELDS)}, {MARKS}) "
            f"VALUES (?{', ?' * len(fields)})",
            number,
            *map(_indexed, fields),
        )
        run("DELETE FROM named WHERE picture = ?", number)
        self._add_names(number, "people", labels.people)
        self._add_names(number, "keywords", labels.keywords)
        self._add_names(number, "folder", path.parent.parts)

    def _add_names(self, picture: int, field: str, names: Sequence[str]) -> None:
        if not names:
            return
        self._database.run_many(
            "INSERT OR IGNORE INTO label_names (field, name, words) VALUES (?, ?, ?)",
            [(field, name, f" {folded(name)} ") for name in names],
        )
        self._database.run_many(
            "INSERT OR IGNORE INTO named "
            "SELECT ?, number FROM label_names WHERE field = ? AND name = ?",
            [(picture, field, name) for name in names],
        )

    def store_text(self, digest: str, text: str) -> None:
        numbers = "SELECT number FROM files JOIN labelled USING (id) WHERE hash = ?"
        rows = [(_indexed([text]), number) for (number,) in self._database.run(numbers, digest)]
        self._database.run_many("UPDATE label_words SET text = ? WHERE rowid = ?", rows)

    def drop(self, names: Iterable[str]) -> None:
        rows = [(name,) for name in names]
        number = "SELECT number FROM labelled WHERE id = ?"
        had_words = (
            f"SELECT 1 FROM label_words WHERE rowid = ({number}) "
            "AND people || keywords || title || caption || text != ''"
        )
        run_many = self._database.run_many
        run_many(f"UPDATE revision SET has_remnants = 1 WHERE EXISTS ({had_words})", rows)
        run_many(f"DELETE FROM label_words WHERE rowid = ({number})", rows)
        run_many(f"DELETE FROM named WHERE picture = ({number})", rows)
        run_many("DELETE FROM labelled WHERE id = ?", rows)

    def erase_remnants(self) -> None:
        """Rid the files on disk of dropped pictures' words. Call it outside any transaction.

        FTS5 keeps deleted words until it merges its parts, and SQLite's log keeps old pages.
        """
        run = self._database.run
        if not self._database.value("SELECT has_remnants FROM revision"):
            return
        # FTS5's "optimize" in steps, so that searches go on. A negative count begins it.
        pages = -_PAGES_MERGED_AT_ONCE
        while self._merge(pages):
            pages = _PAGES_MERGED_AT_ONCE
        run("UPDATE revision SET has_remnants = 0")
        run("PRAGMA wal_checkpoint(TRUNCATE)")

    def _merge(self, pages: int) -> bool:
        """Whether there was anything to merge, which FTS5 shows by changing two rows or more."""
        with self._database.transaction():
            before = self._database.value("SELECT total_changes()")
            query = "INSERT INTO label_words (label_words, rank) VALUES ('merge', ?)"
            self._database.run(query, pages)
            return bool(self._database.value("SELECT total_changes()") - before >= 2)


class LabelSearch:
    """The index, for the pictures of one snapshot."""

    def __init__(self, database: CacheDatabase, numbers: Callable[[], np.ndarray]) -> None:
        """`numbers` gives each picture's number in the index, or 0."""
        self._database, self._numbers = database, numbers
        self._masks: LRUCache[tuple[Match, int], np.ndarray] = LRUCache(32)
        self._lock = threading.Lock()

    def prepare(self) -> None:
        self._numbers()

    def count(self, match: Match, most: int = 1) -> int:
        """How many pictures match, counting no further than `most`."""
        query = "SELECT count(*) FROM (SELECT 1 FROM label_words(?) LIMIT ?)"
        return int(self._database.value(query, str(match), most))

    def mask(self, match: Match) -> np.ndarray:
        """For each row of the snapshot, whether that picture matches."""
        key = match, self._database.value("SELECT texts FROM revision")
        with self._lock:
            if (mask := self._masks.get(key)) is None:
                # One string is several times as quick to fetch as a row for each picture.
                query = "SELECT group_concat(rowid) FROM label_words(?)"
                numbers = np.fromstring(self._database.value(query, str(match)) or "", int, sep=",")
                mask = self._masks[key] = np.isin(self._numbers()[:, 0], numbers)
        return mask

    def people(self) -> tuple[str, ...]:
        """Everyone who is tagged in some picture."""
        query = "SELECT name FROM label_names WHERE field = 'people' ORDER BY name"
        return tuple(name for (name,) in self._database.run(query))

    def names_with(self, field: str, words: str, most: int) -> list[str]:
        """The people, keywords or folders in which a word starts like this, the closest first."""
        query = (
            "SELECT name FROM label_names WHERE field = ? AND instr(words, ?2) "
            "ORDER BY instr(words, ?2), length(name), name LIMIT ?"
        )
        return [name for (name,) in self._database.run(query, field, f" {words}", most)]
