"""What a study has found so far: the report, and the arithmetic behind each of its figures."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from ..collection import PAPER_ENCODER, has_pickles
from ..composers import Composer, open_composer
from ..datasets import Dataset, Location, open_dataset
from ..errors import CirplantError
from ..evaluation import Clusters, Figure, Interval, features_for, rank, score
from ..progress import OnProgress
from .design import CHOICES, Design, Item
from .files import StudyFiles
from .ledger import Ledger, TrialRow

_LISTED_PAIRS = 12
_LEAST_EXPECTED_COUNT = 5  # The usual bound, below which a chi-squared test misleads.

Votes = Mapping[int, Sequence[str]]  # By pair id: the picture that each of its judges chose.


class ExclusionRules(NamedTuple):
    """Whose answers are left out of the figures "after exclusions"."""

    max_failed_checks: int
    min_seconds: float  # Of a participant's median time.

    @classmethod
    def checked(cls, max_failed_checks: int | str, min_seconds: float | str) -> "ExclusionRules":
        """The rules from numbers or their text. A bad one raises CirplantError."""
        failed = _non_negative(max_failed_checks)
        if failed is None or not failed.is_integer():
            raise CirplantError("The failed checks allowed must be a whole number, 0 or more.")
        seconds = _non_negative(min_seconds)
        if seconds is None:
            raise CirplantError("The least median time must be a number of seconds, 0 or more.")
        return cls(int(failed), seconds)

    def __str__(self) -> str:
        most = self.max_failed_checks
        failed = f"more than {most} attention checks" if most else "any attention check"
        fast = f"whose median time is under {self.min_seconds:g} s"
        return f"Excluded: those who failed {failed}, or {fast}."


def _non_negative(given: float | str) -> float | None:
    """The number, or None if it is negative, infinite or no number."""
    try:
        number = float(given)
    except (TypeError, ValueError):
        return None
    return number if 0 <= number < math.inf else None


@dataclass(frozen=True)
class ParticipantRecord:
    id: str
    judgments: int
    accuracy: float | None
    median_seconds: float | None
    checks: int
    failed_checks: int
    excluded: str | None  # The reason.


@dataclass(frozen=True)
class PairRecord:
    item: Item
    votes: dict[str, int]  # By picture.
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
    interval: Interval | None
    majority_accuracy: float | None
    alpha: float | None
    positions: list[int]  # How often each of the five places was chosen.
    position_p: float | None
    participants: list[ParticipantRecord]
    exclusion_rules: str
    recall_subset_at_1_after_exclusions: float | None
    interval_after_exclusions: Interval | None
    composers: dict[str, float | None]  # RecallSubset@1, by name.
    disputed: list[PairRecord]
    flagged: list[PairRecord]


def make_report(
    files: StudyFiles,
    design: Design,
    ledger: Ledger,
    rules: ExclusionRules,
    composers: Sequence[Location | Composer],
    progress: OnProgress | None,
) -> Report:
    items = design.items
    answers = ledger.answers()
    judgments = counted_answers(answers)
    people = _participant_records(design, ledger, answers, rules)
    votes = votes_of(answers)
    kept_votes = votes_of(answers, without={person.id for person in people if person.excluded})

    pairs_by_vote_count = Counter(len(votes.get(item.id, ())) for item in items)
    choices_by_place = Counter(row.chosen_place for row in judgments)
    positions = [choices_by_place[place] for place in range(CHOICES)]
    flags = Counter(row.pair for row in answers if row.flagged and not row.is_check)
    pair_records = [
        PairRecord(item, dict(Counter(votes.get(item.id, ()))), flags[item.id]) for item in items
    ]

    composer_scores = {}
    scored_items = _scored_items(items, votes)
    for name in composers:
        composer = open_composer(name, on=design.taught_on)
        folder = files.whole_folder(design)
        percent = composer_score(folder, design, scored_items, composer, progress)
        composer_scores[composer.name] = percent

    return Report(
        judgments=len(judgments),
        surplus=sum(row.surplus for row in answers),
        pairs=len(items),
        judges=design.settings.judges,
        coverage=[pairs_by_vote_count[count] for count in range(design.settings.judges + 1)],
        recall_subset_at_1=recall_subset_at_1(items, votes),
        interval=recall_interval(items, votes),
        majority_accuracy=majority_accuracy(items, votes),
        alpha=alpha(items, votes),
        positions=positions,
        position_p=position_bias(positions),
        participants=people,
        exclusion_rules=str(rules),
        recall_subset_at_1_after_exclusions=recall_subset_at_1(items, kept_votes),
        interval_after_exclusions=recall_interval(items, kept_votes),
        composers=composer_scores,
        disputed=_most_disputed(pair_records),
        flagged=_most_flagged(pair_records),
    )


def counted_answers(rows: Sequence[TrialRow]) -> list[TrialRow]:
    """The answers that are neither attention checks nor surplus."""
    return [row for row in rows if row.choice and not row.is_check and not row.surplus]


def votes_of(rows: Sequence[TrialRow], without: Collection[str] = ()) -> Votes:
    """The counted answers, but for those of the participants in `without`."""
    votes: dict[int, list[str]] = {}
    for row in counted_answers(rows):
        if row.participant not in without:
            votes.setdefault(row.pair, []).append(row.choice or "")
    return votes


def _participant_records(
    design: Design, ledger: Ledger, answers: Sequence[TrialRow], rules: ExclusionRules
) -> list[ParticipantRecord]:
    targets = {item.id: item.target for item in design.items if item.target}
    answers_by_id: dict[str, list[TrialRow]] = {person.id: [] for person in ledger.participants()}
    for row in answers:
        answers_by_id.setdefault(row.participant, []).append(row)
    return [_participant_record(id, rows, targets, rules) for id, rows in answers_by_id.items()]


def _participant_record(
    id: str, answers: Sequence[TrialRow], targets: Mapping[int, str], rules: ExclusionRules
) -> ParticipantRecord:
    judgments = counted_answers(answers)
    marks = [row.choice == targets[row.pair] for row in judgments if row.pair in targets]
    times = [row.seconds for row in judgments if row.seconds is not None]
    median_seconds = median(times) if times else None
    checks = [row for row in answers if row.is_check]
    failed_checks = sum(row.chosen_place != row.expected for row in checks)
    reasons = []
    if failed_checks > rules.max_failed_checks:
        reasons.append("failed checks")
    if median_seconds is not None and median_seconds < rules.min_seconds:
        reasons.append("too fast")
    return ParticipantRecord(
        id=id,
        judgments=len(judgments),
        accuracy=100 * fmean(marks) if marks else None,
        median_seconds=median_seconds,
        checks=len(checks),
        failed_checks=failed_checks,
        excluded=", ".join(reasons) or None,
    )


def _most_disputed(records: Sequence[PairRecord]) -> list[PairRecord]:
    def agreement(record: PairRecord) -> tuple[float, int]:
        """The favourite's share of the votes. Among equals, more different answers agree less."""
        counts = record.votes.values()
        return max(counts) / sum(counts), -len(counts)

    disputed = [record for record in records if len(record.votes) > 1]
    return sorted(disputed, key=agreement)[:_LISTED_PAIRS]


def _most_flagged(records: Sequence[PairRecord]) -> list[PairRecord]:
    flagged = [record for record in records if record.flags]
    return sorted(flagged, key=lambda record: -record.flags)[:_LISTED_PAIRS]


# The people's figures.


def _scored_items(items: Sequence[Item], votes: Votes) -> list[Item]:
    return [item for item in items if item.target and votes.get(item.id)]


def _share_right(item: Item, votes: Votes) -> float:
    return fmean(choice == item.target for choice in votes[item.id])


def recall_subset_at_1(items: Sequence[Item], votes: Votes) -> float | None:
    """As in the paper: the mean over pairs of the share of their judges who chose the target."""
    shares = [_share_right(item, votes) for item in _scored_items(items, votes)]
    return 100 * fmean(shares) if shares else None


def recall_interval(items: Sequence[Item], votes: Votes) -> Interval | None:
    """The 95% interval of `recall_subset_at_1`, by the same method as in an evaluation."""
    scored = _scored_items(items, votes)
    if not scored:
        return None
    percents = np.array([100 * _share_right(item, votes) for item in scored])
    subsets = Clusters([item.subset for item in scored])
    return subsets.intervals([Figure(percents, np.ones(len(scored)))])[0]


def majority_accuracy(items: Sequence[Item], votes: Votes) -> float | None:
    """The percentage of pairs whose target has more votes than any other image. A tie is a miss."""
    wins = []
    for item in _scored_items(items, votes):
        counts = Counter(votes[item.id])
        for_target = counts.pop(item.target or "", 0)
        wins.append(for_target > max(counts.values(), default=0))
    return 100 * fmean(wins) if wins else None


def alpha(items: Sequence[Item], votes: Votes) -> float | None:
    """Krippendorff's nominal alpha: one less the observed disagreement over the expected.

    A vote's value is its place among the pair's sorted ids, so chance agreement is 1 in 5.
    """
    counts_by_pair = []
    for item in items:
        choices = votes.get(item.id, ())
        if len(choices) > 1:
            counts_by_pair.append([choices.count(name) for name in item.candidates])
    if not counts_by_pair:
        return None
    counts = np.array(counts_by_pair)
    expected = _disagreement(counts.sum(axis=0))
    if not expected:
        return None
    observed = sum(_disagreement(row) for row in counts)
    return 1 - observed / expected


def _disagreement(counts: np.ndarray) -> float:
    """Summed over these votes: the share of the other votes that differ from each."""
    total = counts.sum()
    return float((total**2 - np.square(counts).sum()) / (total - 1))


def position_bias(counts: Sequence[int]) -> float | None:
    """The p-value of a chi-squared test that each of the five places is chosen equally often."""
    if sum(counts) / CHOICES < _LEAST_EXPECTED_COUNT:
        return None
    from scipy.stats import chisquare  # Slow to import, and only a report needs it.

    return float(chisquare(counts).pvalue)


# A composer's figure.


class _StudyDataset(Dataset):
    """A study's own images, with the advice that fits when they are missing."""

    def require_images(self, ids: Collection[str]) -> None:
        missing = sum(not self.path(image).is_file() for image in ids)
        if missing:
            raise CirplantError(
                f"Scoring a composer needs the study's images, and {missing} of them are not in "
                f"{self.image_root}. A study that was pulled from a store comes without them. "
                "Copy that folder from the machine that created the study, or score the composer "
                "on the hosted Results page."
            )


def composer_score(
    folder: Path,
    design: Design,
    items: Sequence[Item],
    composer: Composer,
    progress: OnProgress | None = None,
) -> float | None:
    """RecallSubset@1 on these items of the study in `folder`, or None if there are no items.

    The composer chooses among the five candidates that people saw.
    """
    if not items:
        return None
    pairs = [item.as_pair() for item in items]
    dataset: Dataset = _StudyDataset("study", folder, None, pairs, folder / "images", design.images)
    if design.dataset and composer.source_beside(None) == PAPER_ENCODER:
        # The paper's own features lie beside the original dataset, and the study has no copy.
        original = replace(dataset, source=Path(design.dataset))
        if has_pickles(original):
            dataset = replace(open_dataset(design.dataset, split=design.split), pairs=pairs)
    features = features_for(dataset, composer, progress=progress)
    rankings = list(rank(dataset, features, composer, progress))
    return float(score(rankings)["recall_subset@1"])
