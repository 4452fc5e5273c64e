"""What a ledger holds. A store's snapshots list these fields in order, so never reorder them."""

import json
from typing import Literal, NamedTuple

from pydantic import BaseModel


class Participant(NamedTuple):
    id: str
    study_id: str
    session_id: str
    joined: float


class TrialRow(NamedTuple):
    """Attention checks have negative pair ids, and `expected` is the place that they name.

    Without `held_until` the trial has not been shown: only its pictures were sent ahead.
    """

    participant: str
    pair: int
    token: str
    reference: str
    shown: str  # The candidates as a JSON list, in the order shown.
    expected: int | None = None
    held_until: float | None = None
    choice: str | None = None
    seconds: float | None = None
    answered: float | None = None
    flagged: int = 0
    surplus: int = 0

    @property
    def candidates(self) -> list[str]:
        return json.loads(self.shown)

    @property
    def is_check(self) -> bool:
        return self.expected is not None


class Snapshot(BaseModel):
    """Some of a ledger. Snapshots merge in any order, any number of times, to the same result."""

    format: Literal[1] = 1
    uid: str
    closed: bool
    withdrawn: list[str]
    participants: list[Participant]
    trials: list[TrialRow]
