"""What a study has found so far."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import fmean, median
from typing import NamedTuple

from ...composers import Composer, open_composer
from ...datasets import Location
from ...errors import CirplantError
from ...progress import OnProgress
from ..design import CHOICES, Design, Item
from ..storage.ledger import Ledger
from ..storage.locations import StudyFiles
from ..storage.records import TrialRow
from . import statistics
from .composer_scores import composer_score

_LISTED_PAIRS = 12


def _amount(given: float | str) -> float | None:
    """A finite number that is not negative, or None."""
    try:
        number = float(given)
    except (TypeError, ValueError):
        return None
    return number if 0 <= number < math.inf else None


class ExclusionRules(NamedTuple):
    max_failed_checks: int
    min_seconds: float

    @classmethod
    def checked(cls, max_failed_checks: int | str, min_seconds: float | str) -> "ExclusionRules":
        failed, seconds = _amount(max_failed_checks), _amount(min_seconds)
        if failed is None or not failed.is_integer():
            raise CirplantError("The failed checks allowed must be a whole number, 0 or more.")
        if seconds is None:
            raise CirplantError("The least median time must be a number of seconds, 0 or more.")
        return cls(int(failed), seconds)

    def __str__(self) -> str:
        most = self.max_failed_checks
        failed = f"more than {most} attention checks" if most else "any attention check"
        fast = f"whose median time is under {self.min_seconds:g} s"
        return f"Excluded: those who failed {failed}, or {fast}."


@dataclass(frozen=True)
class Person:
    id: str
    judgments: int
    accuracy: float | None
    median_seconds: float | None
    checks: int
    failed_checks: int
    excluded: str | None  # The reason.


@dataclass(frozen=True)
class Debated:
    item: Item
    votes: dict[str, int]
    flags: int


@dataclass(frozen=True)
class Report:
    """Percentages run from 0 to 100, and are None where there is nothing to compute them from.

    Attention checks and surplus answers count in none of them.
    """

    judgments: int
    surplus: int
    pairs: int
    judges: int
    coverage: list[int]  # How many pairs have 0, 1, ... judgments.
    recall_subset_at_1: float | None
    interval: tuple[float, float] | None
    majority_accuracy: float | None
    alpha: float | None
    positions: list[int]
    position_p: float | None
    participants: list[Person]
    exclusion_rules: str
    recall_subset_at_1_after_exclusions: float | None
    interval_after_exclusions: tuple[float, float] | None
    composers: dict[str, float | None]
    disputed: list[Debated]
    flagged: list[Debated]


def counted(rows: Sequence[TrialRow]) -> list[TrialRow]:
    return [row for row in rows if row.choice and not row.is_check and not row.surplus]


def votes_of(rows: Sequence[TrialRow], without: Collection[str] = ()) -> dict[int, list[str]]:
    votes: dict[int, list[str]] = {}
    for row in counted(rows):
        if row.participant not in without:
            votes.setdefault(row.pair, []).append(row.choice or "")
    return votes


def place_of(row: TrialRow) -> int:
    return row.candidates.index(row.choice or "")


def _person(
    name: str, rows: Sequence[TrialRow], targets: dict[int, str], rules: ExclusionRules
) -> Person:
    judged = counted(rows)
    right = [row.choice == targets[row.pair] for row in judged if row.pair in targets]
    times = [row.seconds for row in judged if row.seconds is not None]
    checks = [place_of(row) == row.expected for row in rows if row.is_check]
    speed, failed = median(times) if times else None, checks.count(False)
    reasons = []
    if failed > rules.max_failed_checks:
        reasons.append("failed checks")
    if speed is not None and speed < rules.min_seconds:
        reasons.append("too fast")
    accuracy = 100 * fmean(right) if right else None
    return Person(
        name, len(judged), accuracy, speed, len(checks), failed, ", ".join(reasons) or None
    )


def make_report(
    files: StudyFiles,
    design: Design,
    ledger: Ledger,
    rules: ExclusionRules,
    composers: Sequence[Location | Composer],
    progress: OnProgress | None,
) -> Report:
    items, rows = design.items, ledger.answers()
    targets = {item.id: item.target for item in items if item.target}
    by_person: dict[str, list[TrialRow]] = {each.id: [] for each in ledger.participants()}
    for row in rows:
        by_person.setdefault(row.participant, []).append(row)
    people = [_person(name, own, targets, rules) for name, own in by_person.items()]
    votes, kept = votes_of(rows), votes_of(rows, {each.id for each in people if each.excluded})
    depths = Counter(len(votes.get(item.id, ())) for item in items)
    places = Counter(map(place_of, counted(rows)))
    positions = [places[place] for place in range(CHOICES)]
    flags = Counter(row.pair for row in rows if row.flagged and not row.is_check)
    debated = [
        Debated(item, dict(Counter(votes.get(item.id, ()))), flags[item.id]) for item in items
    ]
    split = [each for each in debated if len(each.votes) > 1]
    split.sort(
        key=lambda each: (max(each.votes.values()) / sum(each.votes.values()), -len(each.votes))
    )
    judged = statistics.scored(items, votes)
    return Report(
        judgments=len(counted(rows)),
        surplus=sum(row.surplus for row in rows),
        pairs=len(items),
        judges=design.settings.judges,
        coverage=[depths[count] for count in range(design.settings.judges + 1)],
        recall_subset_at_1=statistics.recall_subset_at_1(items, votes),
        interval=statistics.interval(items, votes),
        majority_accuracy=statistics.majority_accuracy(items, votes),
        alpha=statistics.alpha(items, votes),
        positions=positions,
        position_p=statistics.position_bias(positions),
        participants=people,
        exclusion_rules=str(rules),
        recall_subset_at_1_after_exclusions=statistics.recall_subset_at_1(items, kept),
        interval_after_exclusions=statistics.interval(items, kept),
        composers={
            composer.name: composer_score(
                files.whole_folder(design), design, judged, composer, progress
            )
            for composer in (open_composer(each, on=design.taught_on) for each in composers)
        },
        disputed=split[:_LISTED_PAIRS],
        flagged=sorted((each for each in debated if each.flags), key=lambda each: -each.flags)[
            :_LISTED_PAIRS
        ],
    )
