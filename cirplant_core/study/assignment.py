"""Which trial a participant gets next. Call these inside one of the ledger's transactions."""

import json
import random
import secrets
import time
from collections.abc import Sequence

from .design import CHOICES, Design, Item
from .ledger import Ledger, Row

_COUNTS = "expected IS NULL AND NOT surplus AND (answered NOT NULL OR held_until > ?)"
_RANDOM = random.SystemRandom()  # A seeded order could be worked out from the study's settings.


class Assigner:
    def __init__(self, design: Design, ledger: Ledger) -> None:
        self._design, self._settings, self._ledger = design, design.settings, ledger
        self._items = {item.id: item for item in design.items}
        self._quota = design.most_per_participant

    def has_room(self, row: Row) -> bool:
        """Whether this participant's answer would be among the pair's judges."""
        if row.expected is not None:
            return True
        query = f"SELECT count(*) FROM trials WHERE pair = ? AND participant != ? AND {_COUNTS}"
        others = self._ledger.value(query, row.pair, row.participant, time.time())
        return bool(others < self._settings.judges)

    def current(self, participant: str) -> Row | None:
        """The trial that they hold, or a new one. Asking renews the hold."""
        rows = self._ledger.rows("participant = ?", participant)
        waiting = [row for row in rows if row.answered is None and not row.surplus]
        chosen = None
        for row in sorted(waiting, key=lambda row: row.held_until is None):
            if self.has_room(row):
                chosen = row
                break
            if row.held_until is None:
                query = "DELETE FROM trials WHERE token = ?"
                self._ledger.run(query, row.token)
            else:
                self._ledger.put(row._replace(surplus=1))  # It went to another meanwhile.
        if chosen := chosen or self._new(participant):
            chosen = chosen._replace(held_until=time.time() + 60 * self._settings.hold_minutes)
            self._ledger.put(chosen)
        return chosen

    def upcoming(self, participant: str) -> Row | None:
        """The likely trial after the current one. It holds no place, so it keeps nobody waiting."""
        if planned := self._ledger.rows("participant = ? AND held_until IS NULL", participant):
            return planned[0]
        if row := self._new(participant):
            self._ledger.put(row)
        return row

    def _new(self, participant: str) -> Row | None:
        rows = self._ledger.rows("participant = ?", participant)
        seen = [row for row in rows if row.expected is None]
        done = sum(row.answered is not None or not row.surplus for row in seen)
        checks, total = len(rows) - len(seen), self._settings.checks
        item = self._least_judged(seen) if done < self._quota else None
        due = item is None or done >= self._quota * (checks + 1) // (total + 1)
        if done and checks < total and due:
            pictures = _RANDOM.choice(self._design.items)
            return _row(participant, -1 - checks, pictures, _RANDOM.randrange(CHOICES))
        return _row(participant, item.id, item, None) if item else None

    def _least_judged(self, seen: Sequence[Row]) -> Item | None:
        had = {row.pair for row in seen}
        subsets = {self._items[pair].subset for pair in had if self._settings.one_per_subset}
        counts = self._ledger.run(
            f"SELECT pair, total({_COUNTS}), total(held_until IS NULL) FROM trials GROUP BY pair",
            time.time(),
        )
        loads = {pair: (taken, planned) for pair, taken, planned in counts}
        free = [
            (load, random.random(), item.id)
            for item in self._design.items
            if item.id not in had and item.subset not in subsets
            if (load := loads.get(item.id, (0, 0)))[0] < self._settings.judges
        ]
        return self._items[min(free)[2]] if free else None


def _row(participant: str, pair: int, item: Item, expected: int | None) -> Row:
    shown = json.dumps(_RANDOM.sample(item.candidates, CHOICES))
    return Row(participant, pair, secrets.token_urlsafe(16), item.reference, shown, expected)
