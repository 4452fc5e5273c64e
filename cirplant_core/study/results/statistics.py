"""The arithmetic of a report. `votes` holds, for each pair, the images that its judges chose."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np

from ...evaluation.statistics import Clusters, Figure, Interval
from ..design import CHOICES, Item

Votes = Mapping[int, Sequence[str]]


def scored(items: Sequence[Item], votes: Votes) -> list[Item]:
    return [item for item in items if item.target and votes.get(item.id)]


def _share_right(item: Item, votes: Votes) -> float:
    return fmean(choice == item.target for choice in votes[item.id])


def recall_subset_at_1(items: Sequence[Item], votes: Votes) -> float | None:
    """As in the paper: the mean over pairs of the share of their judges who chose the target."""
    shares = [_share_right(item, votes) for item in scored(items, votes)]
    return 100 * fmean(shares) if shares else None


def interval(items: Sequence[Item], votes: Votes) -> Interval | None:
    """The 95% interval of `recall_subset_at_1`, by the same method as in an evaluation."""
    if not (judged := scored(items, votes)):
        return None
    shares = np.array([100 * _share_right(item, votes) for item in judged])
    subsets = Clusters([item.subset for item in judged])
    return subsets.intervals([Figure(shares, np.ones(len(judged)))])[0]


def majority_accuracy(items: Sequence[Item], votes: Votes) -> float | None:
    """The target must have more votes than any other image: a tie is a miss."""

    def wins(item: Item) -> bool:
        counts = Counter(votes[item.id])
        return counts.pop(item.target or "", 0) > max(counts.values(), default=0)

    known = scored(items, votes)
    return 100 * fmean(map(wins, known)) if known else None


def alpha(items: Sequence[Item], votes: Votes) -> float | None:
    """Krippendorff's nominal alpha: one less the observed disagreement over the expected.

    A vote's value is its place among the pair's sorted ids, so chance agreement is 1 in 5.
    """
    voted = [item for item in items if len(votes.get(item.id, ())) > 1]
    counts = np.array([[votes[item.id].count(name) for name in item.candidates] for item in voted])
    if not voted or not (expected := _disagreement(counts.sum(axis=0))):
        return None
    return 1 - sum(map(_disagreement, counts)) / expected


def _disagreement(counts: np.ndarray) -> float:
    """Summed over these votes: the share of the other votes that differ from each."""
    total = counts.sum()
    return float((total**2 - np.square(counts).sum()) / (total - 1))


def position_bias(counts: Sequence[int]) -> float | None:
    """The p-value of a chi-squared test that each of the five places is chosen equally often."""
    if sum(counts) / CHOICES < 5:  # The usual bound below which the test misleads.
        return None
    from scipy.stats import chisquare  # Slow to import, and only a report needs it.

    return float(chisquare(counts).pvalue)
