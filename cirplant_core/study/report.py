"""What a study has found so far."""

import json
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

from ..collection.features import PAPER_ENCODER, has_pickles
from ..composers import Composer, open_composer
from ..datasets import Dataset, Location, open_dataset
from ..evaluation import features_for, rank, score
from . import statistics
from .design import CHOICES, Design, Item
from .ledger import Ledger, Row

_LISTED_PAIRS = 12


class Exclusions(NamedTuple):
    max_failed_checks: int
    min_seconds: float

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


def counted(rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if row.choice and row.expected is None and not row.surplus]


def votes_of(rows: Sequence[Row], without: Collection[str] = ()) -> dict[int, list[str]]:
    votes: dict[int, list[str]] = {}
    for row in counted(rows):
        if row.participant not in without:
            votes.setdefault(row.pair, []).append(row.choice or "")
    return votes


def place_of(row: Row) -> int:
    return int(json.loads(row.shown).index(row.choice))


def _person(name: str, rows: Sequence[Row], targets: dict[int, str], rules: Exclusions) -> Person:
    judged = counted(rows)
    right = [row.choice == targets[row.pair] for row in judged if row.pair in targets]
    times = [row.seconds for row in judged if row.seconds is not None]
    checks = [place_of(row) == row.expected for row in rows if row.expected is not None]
    speed, failed = median(times) if times else None, checks.count(False)
    reasons = ["failed checks"] * (failed > rules.max_failed_checks)
    reasons += ["too fast"] * (speed is not None and speed < rules.min_seconds)
    accuracy = 100 * fmean(right) if right else None
    return Person(
        name, len(judged), accuracy, speed, len(checks), failed, ", ".join(reasons) or None
    )


def _composer_score(
    folder: Path, design: Design, items: Sequence[Item], composer: Composer
) -> float | None:
    """RecallSubset@1 on the pairs that people have judged, from the images that they saw."""
    if not items:
        return None
    pairs = [item.as_pair() for item in items]
    dataset = Dataset("study", folder, None, pairs, folder / "images", design.images)
    original = replace(dataset, source=Path(design.dataset))
    if composer.source_beside(None) == PAPER_ENCODER and has_pickles(original):
        dataset = replace(open_dataset(design.dataset, split=design.split), pairs=pairs)
    rankings = rank(dataset, features_for(dataset, composer), composer)
    return float(score(list(rankings))["recall_subset@1"])


def make_report(
    folder: Path,
    design: Design,
    ledger: Ledger,
    rules: Exclusions,
    composers: Sequence[Location | Composer],
) -> Report:
    items, rows = design.items, ledger.rows("answered NOT NULL ORDER BY answered")
    targets = {item.id: item.target for item in items if item.target}
    by_person: dict[str, list[Row]] = {each.id: [] for each in ledger.participants()}
    for row in rows:
        by_person.setdefault(row.participant, []).append(row)
    people = [_person(name, own, targets, rules) for name, own in by_person.items()]
    votes, kept = votes_of(rows), votes_of(rows, {each.id for each in people if each.excluded})
    depths = Counter(len(votes.get(item.id, ())) for item in items)
    places = Counter(map(place_of, counted(rows)))
    positions = [places[place] for place in range(CHOICES)]
    flags = Counter(row.pair for row in rows if row.flagged and row.expected is None)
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
            composer.name: _composer_score(folder, design, judged, composer)
            for composer in map(open_composer, composers)
        },
        disputed=split[:_LISTED_PAIRS],
        flagged=sorted((each for each in debated if each.flags), key=lambda each: -each.flags)[
            :_LISTED_PAIRS
        ],
    )
