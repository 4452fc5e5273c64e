"""Which trial a participant gets next.

Each pair has a *place* for each of its judges. A trial takes a place from the moment that it is
shown, and gives it up if its *hold* runs out before the answer comes. A *planned* trial, whose
pictures were only sent ahead, takes none.
"""

import json
import random
import secrets
import time
from collections.abc import Sequence

from .design import CHOICES, Design, Item
from .ledger import Ledger, Load, TrialRow

# Not seeded, since a participant could then work the order out from the settings.
_RANDOM = random.SystemRandom()


class Assigner:
    """Hands out a design's items. Call its methods inside one of the ledger's transactions."""

    def __init__(self, design: Design, ledger: Ledger) -> None:
        self._design = design
        self._settings = design.settings
        self._ledger = ledger
        self._items = {item.id: item for item in design.items}
        self._quota = design.most_per_participant

    def has_room(self, row: TrialRow) -> bool:
        """Whether the pair still has a place for this participant's answer."""
        if row.is_check:
            return True
        return self._ledger.places_taken(row.pair, besides=row.participant) < self._settings.judges

    def hold_trial(self, participant: str) -> TrialRow | None:
        """Renew the hold on the participant's trial, or hold a new one. None if none is free."""
        row = self._unanswered_trial(participant)
        if row is None:
            row = self._new_trial(participant, self._ledger.trials_of(participant))
        if row is None:
            return None
        held = row._replace(held_until=time.time() + 60 * self._settings.hold_minutes)
        self._ledger.save_trial(held)
        return held

    def plan_trial(self, participant: str, rows: Sequence[TrialRow]) -> TrialRow | None:
        """The trial that is likely to follow `rows`, which are all of the participant's so far."""
        for row in rows:
            if row.is_planned:
                return row
        planned = self._new_trial(participant, rows)
        if planned:
            self._ledger.add_trial(planned)
        return planned

    def _unanswered_trial(self, participant: str) -> TrialRow | None:
        """The shown trial, or else the planned one. One whose pair has filled up is given up."""
        rows = self._ledger.trials_of(participant)
        unanswered = [row for row in rows if not row.is_answered and not row.surplus]
        for row in sorted(unanswered, key=lambda row: row.is_planned):
            if self.has_room(row):
                return row
            if row.is_planned:
                self._ledger.delete_trial(row.token)
            else:
                # The hold ran out, and the place went to someone else.
                self._ledger.save_trial(row._replace(surplus=1))
        return None

    def _new_trial(self, participant: str, rows: Sequence[TrialRow]) -> TrialRow | None:
        """Choose a pair or an attention check to follow `rows`, the participant's trials so far."""
        pair_rows = [row for row in rows if not row.is_check]
        pairs_given = sum(row.is_answered or not row.surplus for row in pair_rows)
        checks_given = len(rows) - len(pair_rows)
        item = self._least_judged(pair_rows) if pairs_given < self._quota else None

        # The checks are spread evenly among the pairs. If the pairs run out, the rest come at once.
        pairs_before_check = self._quota * (checks_given + 1) // (self._settings.checks + 1)
        check_is_due = item is None or pairs_given >= pairs_before_check
        if pairs_given and checks_given < self._settings.checks and check_is_due:
            any_item = _RANDOM.choice(self._design.items)
            check_id = -1 - checks_given
            return _trial_row(participant, check_id, any_item, _RANDOM.randrange(CHOICES))
        if item is None:
            return None
        return _trial_row(participant, item.id, item, None)

    def _least_judged(self, pair_rows: Sequence[TrialRow]) -> Item | None:
        """The least loaded of the pairs that may follow `pair_rows`. Ties are broken at random."""
        seen_pairs = {row.pair for row in pair_rows}
        seen_subsets = set()
        if self._settings.one_per_subset:
            seen_subsets = {self._items[pair].subset for pair in seen_pairs}
        loads = self._ledger.loads()
        no_load = Load()
        allowed = [
            item
            for item in self._design.items
            if item.id not in seen_pairs
            and item.subset not in seen_subsets
            and loads.get(item.id, no_load).taken < self._settings.judges
        ]
        if not allowed:
            return None
        return min(allowed, key=lambda item: (loads.get(item.id, no_load), random.random()))


def _trial_row(participant: str, pair_id: int, item: Item, expected: int | None) -> TrialRow:
    return TrialRow(
        participant=participant,
        pair=pair_id,
        token=secrets.token_urlsafe(16),
        reference=item.reference,
        shown=json.dumps(_RANDOM.sample(item.candidates, CHOICES)),
        expected=expected,
    )
