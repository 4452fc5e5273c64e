"""The part of a catalogue that says when and where each picture was taken, and its labels."""

import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import partial

from ...images.metadata.facts import Metadata
from ...images.metadata.labels import Labels
from ...index import VectorIndex
from ...storage.database import CacheDatabase
from ..details import NO_DATE, NO_PLACE, WhenAndWhere, length_of, seconds_of
from ..places import Place
from .columns import read_columns
from .label_index import LabelIndex, LabelSearch

Description = tuple[Metadata, Place | None]
_EPOCH = datetime(1970, 1, 1)
# The highest character: every id with some prefix sorts before that prefix plus this.
LAST_CHARACTER = "\U0010ffff"


class Descriptions:
    """The table of dates, places and cameras. Writes join the catalogue's transactions."""

    def __init__(self, database: CacheDatabase) -> None:
        self._database, self.labels = database, LabelIndex(database)

    def store(self, described: Mapping[str, Description]) -> None:
        rows = []
        for name, (found, place) in described.items():
            start = end = None
            if found.taken:
                start = seconds_of(found.taken)
                end = start + length_of(found.taken, found.precision)
            labels = json.dumps(found.labels) if any(found.labels) else None
            when = start, end, place and self._number_of(place), found.precision
            how = found.latitude, found.longitude, found.camera, found.width, found.height
            rows.append((name, *when, *how, labels))
            self.labels.store(name, found)
        self._forget(described)
        self._database.run_many(f"INSERT INTO details VALUES (?{', ?' * 10})", rows)

    def _number_of(self, place: Place) -> int:
        self._database.run("INSERT OR IGNORE INTO places VALUES (NULL, ?, ?, ?, ?, ?)", *place)
        query = "SELECT number FROM places WHERE town = ? AND region = ? AND country = ?"
        return int(self._database.value(query, *place[:3]))

    def drop(self, names: Sequence[str]) -> None:
        self._forget(names)
        self.labels.drop(names)

    def _forget(self, names: Iterable[str]) -> None:
        rows = [(name,) for name in names]
        for table in ("details", "undescribed"):
            self._database.run_many(f"DELETE FROM {table} WHERE id = ?", rows)

    def expect(self, names: Iterable[str]) -> None:
        rows = [(name,) for name in names]
        self._database.run_many("INSERT OR IGNORE INTO undescribed VALUES (?)", rows)

    def outdate(self, prefixes: Iterable[str]) -> None:
        """Mark the pictures whose ids start with one of these, to read their metadata again."""
        with self._database.transaction():
            self._database.run_many(
                "INSERT OR IGNORE INTO undescribed SELECT id FROM details WHERE id BETWEEN ? AND ?",
                [(prefix, prefix + LAST_CHARACTER) for prefix in prefixes],
            )

    def outdated(self) -> list[str]:
        return [name for (name,) in self._database.run("SELECT id FROM undescribed")]

    def unindexed(self) -> list[str]:
        """The pictures whose stored labels are not in the index, since an upgrade emptied it."""
        query = (
            "SELECT id FROM undescribed CROSS JOIN details USING (id) "
            "WHERE id NOT IN (SELECT id FROM labelled)"
        )
        return [name for (name,) in self._database.run(query)]

    def index(self, names: Iterable[str]) -> None:
        with self._database.transaction():
            for name in names:
                self.labels.store(name, self.of(name)[0])

    def of(self, name: str) -> Description:
        query = "SELECT * FROM details LEFT JOIN places ON place = number WHERE id = ?"
        if not (found := self._database.run(query, name)):
            return Metadata(), None
        (row,) = found
        taken = None if row[1] is None else _EPOCH + timedelta(seconds=row[1])
        people, keywords, *others = json.loads(row[10]) if row[10] else Labels()
        labels = Labels(tuple(people), tuple(keywords), *others)
        return Metadata(taken, *row[4:10])._replace(labels=labels), row[3] and Place(*row[12:])

    def hashes_taken_at(self, taken: datetime) -> set[str]:
        query = "SELECT hash FROM details JOIN files USING (id) WHERE taken = ? AND camera NOT NULL"
        return {digest for (digest,) in self._database.run(query, seconds_of(taken))}

    def of_all(self, index: VectorIndex) -> WhenAndWhere:
        query = (
            f"SELECT id, ifnull(taken, {NO_DATE}), ifnull(until, {-NO_DATE}), "
            f"ifnull(place, {NO_PLACE}) FROM details WHERE taken NOT NULL OR place NOT NULL"
        )
        read = partial(read_columns, self._database, query, (NO_DATE, -NO_DATE, NO_PLACE))
        places = {row[0]: Place(*row[1:]) for row in self._database.run("SELECT * FROM places")}
        return WhenAndWhere(index.column("when and where", read), places)

    def label_search(self, index: VectorIndex) -> LabelSearch:
        read = partial(read_columns, self._database, "SELECT id, number FROM labelled", [0])
        return LabelSearch(self._database, index.column("label numbers", read))
