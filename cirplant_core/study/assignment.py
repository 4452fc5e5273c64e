"""Which trial a participant gets next. Call these inside one of the ledger's transactions."""

import json
import random
import secrets
import time
from collections.abc import Sequence

from .design import CHOICES, Design, Item
from .storage.ledger import Ledger, Load
from .storage.records import TrialRow

_RANDOM = random.SystemRandom()  # A seeded order could be worked out from the study's settings.


class Assigner:
    def __init__(self, design: Design, ledger: Ledger) -> None:
        self._design, self._settings, self._ledger = design, design.settings, ledger
        self._items = {item.id: item for item in design.items}
        self._quota = design.most_per_participant

    def has_room(self, row: TrialRow) -> bool:
        """Whether this participant's answer would be among the pair's judges."""
        if row.is_check:
            return True
        return self._ledger.places_taken(row.pair, besides=row.participant) < self._settings.judges

    def current(self, participant: str) -> TrialRow | None:
        """The trial that they hold, or a new one. Asking renews the hold."""
        rows = self._ledger.trials_of(participant)
        waiting = [row for row in rows if row.answered is None and not row.surplus]
        chosen = None
        for row in sorted(waiting, key=lambda row: row.held_until is None):
            if self.has_room(row):
                chosen = row
                break
            if row.held_until is None:
                self._ledger.delete_trial(row.token)
            else:
                self._ledger.save_trial(row._replace(surplus=1))  # It went to another meanwhile.
        if chosen := chosen or self._new(participant, self._ledger.trials_of(participant)):
            chosen = chosen._replace(held_until=time.time() + 60 * self._settings.hold_minutes)
            self._ledger.save_trial(chosen)
        return chosen

    def upcoming(self, participant: str, rows: Sequence[TrialRow]) -> TrialRow | None:
        """The likely trial after the current one. It holds no place, so it keeps nobody waiting."""
        for planned in rows:
            if planned.held_until is None:
                return planned
        if row := self._new(participant, rows):
            self._ledger.add_trial(row)
        return row

    def _new(self, participant: str, rows: Sequence[TrialRow]) -> TrialRow | None:
        """`rows` are all their trials so far."""
        seen = [row for row in rows if not row.is_check]
        done = sum(row.answered is not None or not row.surplus for row in seen)
        checks, total = len(rows) - len(seen), self._settings.checks
        item = self._least_judged(seen) if done < self._quota else None
        due = item is None or done >= self._quota * (checks + 1) // (total + 1)
        if done and checks < total and due:
            pictures = _RANDOM.choice(self._design.items)
            return _row(participant, -1 - checks, pictures, _RANDOM.randrange(CHOICES))
        return _row(participant, item.id, item, None) if item else None

    def _least_judged(self, seen: Sequence[TrialRow]) -> Item | None:
        had = {row.pair for row in seen}
        subsets = {self._items[pair].subset for pair in had if self._settings.one_per_subset}
        loads = self._ledger.loads()
        free = [
            (load, random.random(), item.id)
            for item in self._design.items
            if item.id not in had and item.subset not in subsets
            if (load := loads.get(item.id, Load())).taken < self._settings.judges
        ]
        return self._items[min(free)[2]] if free else None


def _row(participant: str, pair: int, item: Item, expected: int | None) -> TrialRow:
    shown = json.dumps(_RANDOM.sample(item.candidates, CHOICES))
    return TrialRow(participant, pair, secrets.token_urlsafe(16), item.reference, shown, expected)
