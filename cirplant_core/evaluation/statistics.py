"""Intervals and paired tests that resample whole subsets, whose pairs are not independent."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

RESAMPLES = 1999
_BATCH = 250
_TAIL = 0.025
Interval = tuple[float, float]


class Figure(NamedTuple):
    """A weighted mean over pairs. A pair to which the figure does not apply has weight 0."""

    values: np.ndarray
    weights: np.ndarray
    is_percent: bool = True

    @property
    def mean(self) -> float:
        return round(float(np.average(self.values, weights=self.weights)), 10)

    def among(self, chosen: np.ndarray) -> "Figure":
        return self._replace(weights=self.weights * chosen)

    def minus(self, other: "Figure") -> "Figure":
        return Figure(self.values - other.values, self.weights, is_percent=False)

    def averaged_with(self, other: "Figure") -> "Figure":
        """The mean of the two means, though `other` may apply to only some of these pairs."""
        scale = other.weights / other.weights.sum() * self.weights.sum() / self.weights
        return self._replace(values=(self.values + scale * other.values) / 2)


class Clusters:
    """Which pairs belong together. Every draw is seeded, so a command repeats its figures."""

    def __init__(self, keys: Sequence[Hashable]) -> None:
        numbers: dict[Hashable, int] = {}
        self._of_pair = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
        self.count = len(numbers)

    def count_among(self, chosen: np.ndarray) -> int:
        return len(np.unique(self._of_pair[chosen]))

    def _totals(self, figures: Sequence[Figure]) -> tuple[np.ndarray, np.ndarray]:
        """Sums and weights, each [clusters, figures], of the clusters that count in any."""
        sums, weights = (
            np.stack([np.bincount(self._of_pair, column, self.count) for column in columns], axis=1)
            for columns in ([f.values * f.weights for f in figures], [f.weights for f in figures])
        )
        used = weights.any(axis=1)
        return sums[used], weights[used]

    def intervals(self, figures: Sequence[Figure]) -> list[Interval | None]:
        """95%, by the percentile bootstrap. None where a figure rests on one cluster."""
        from scipy import stats  # Slow to import.

        sums, weights = self._totals(figures)
        if (count := len(sums)) < 2:
            return [None] * len(figures)
        means = sums.sum(axis=0) / weights.sum(axis=0)

        def resampled(drawn: np.ndarray, axis: int = -1) -> np.ndarray:
            times = np.stack([np.bincount(row, minlength=count) for row in drawn]).astype(float)
            total = times @ weights
            return np.where(total > 0, times @ sums / np.maximum(total, 1e-300), means).T

        draws = stats.bootstrap(
            (np.arange(count),),
            resampled,
            n_resamples=RESAMPLES,
            batch=_BATCH,
            method="percentile",
            random_state=np.random.default_rng(0),
        ).bootstrap_distribution
        sizes = np.count_nonzero(weights, axis=0)
        # Plain percentiles are too narrow for a few clusters, by about Student's t over the normal.
        freedom = np.maximum(sizes - 1, 1)
        tails = stats.norm.cdf(stats.t.ppf(_TAIL, freedom) * np.sqrt(sizes / freedom))
        return [
            _interval(*each) for each in zip(figures, draws, sizes.tolist(), tails, strict=True)
        ]

    def p_values(self, differences: Sequence[Figure]) -> list[float | None]:
        """Two-sided. Were two composers equal, each cluster's difference could have either sign."""
        from scipy import stats

        sums, weights = self._totals(differences)
        if len(sums) < 2:
            return [None] * len(differences)

        def distance(signs: np.ndarray, axis: int = -1) -> np.ndarray:
            return np.abs(signs @ sums).round(6)  # Or rounding errors would break ties.

        found = stats.permutation_test(
            (np.ones(len(sums)),),
            distance,
            permutation_type="samples",
            vectorized=True,
            n_resamples=RESAMPLES,
            batch=_BATCH,
            alternative="greater",
            random_state=np.random.default_rng(0),
        )
        sizes = np.count_nonzero(weights, axis=0)
        return [float(p) if n > 1 else None for p, n in zip(found.pvalue, sizes, strict=True)]


def _interval(figure: Figure, draws: np.ndarray, clusters: int, tail: float) -> Interval | None:
    if clusters < 2:
        return None
    low, high = np.quantile(draws, [tail, 1 - tail]).round(10).tolist()
    if not figure.is_percent:
        return low, high
    # Resampling knows only the clusters that were seen, so it is too sure when they score alike.
    # Clusters of another kind could make up this share and, by chance, all have been missed. The
    # interval allows for their being all wrong or all right. For a perfect score, that makes it
    # the exact binomial interval, and no other score's is narrower.
    unseen, mean = 1 - _TAIL ** (1 / clusters), figure.mean
    low, high = min(low, mean * (1 - unseen)), max(high, mean + (100 - mean) * unseen)
    return round(low, 10), min(round(high, 10), 100.0)
