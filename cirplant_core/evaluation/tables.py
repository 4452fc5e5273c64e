"""Composers' figures side by side, with their intervals and paired tests."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from .statistics import Clusters, Figure, Interval


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: Interval | None


@dataclass(frozen=True)
class Difference(Estimate):
    p: float | None


@dataclass(frozen=True)
class Comparison:
    """Each difference is a's figure less b's."""

    a: str
    b: str
    figures: dict[str, Difference]


@dataclass(frozen=True)
class Table:
    pairs: int
    clusters: int
    rows: dict[str, dict[str, Estimate]]  # By composer, and then by figure.
    comparisons: list[Comparison]


def tabulate(
    rows: Mapping[str, Mapping[str, Figure]],
    clusters: Clusters,
    among: np.ndarray,
    *,
    paired: bool = True,
) -> Table:
    """`among` marks the pairs to use. A figure that applies to none of them is left out."""
    cells = {
        (row, name): kept
        for row, figures in rows.items()
        for name, figure in figures.items()
        if (kept := figure.among(among)).weights.any()
    }
    gaps = {
        (a, b, name): cells[a, name].minus(cells[b, name])
        for a, b in (combinations(rows, 2) if paired else ())
        for name in rows[a]
        if (a, name) in cells and (b, name) in cells
    }
    intervals = iter(clusters.intervals([*cells.values(), *gaps.values()]) if cells else ())
    estimates: dict[str, dict[str, Estimate]] = {row: {} for row in rows}
    for (row, name), figure in cells.items():
        estimates[row][name] = Estimate(figure.mean, next(intervals))
    comparisons: dict[tuple[str, str], Comparison] = {}
    p_values = clusters.p_values([*gaps.values()]) if gaps else []
    for ((a, b, name), gap), p in zip(gaps.items(), p_values, strict=True):
        comparison = comparisons.setdefault((a, b), Comparison(a, b, {}))
        comparison.figures[name] = Difference(gap.mean, next(intervals), p)
    return Table(int(among.sum()), clusters.count_among(among), estimates, [*comparisons.values()])
