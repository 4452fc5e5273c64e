"""Composers side by side on the pairs of one half of a table, with standard errors."""

from collections.abc import Mapping, Sequence

import numpy as np

from cirplant_core import Collection, Composer, Searcher

from .common import table
from .flickr import Row


def _outcomes(searcher: Searcher, subsets: Sequence[Sequence[Row]], k: int) -> np.ndarray:
    """[subsets, 2]: the share of targets that are first of their subset, and in the best k."""

    def outcome(row: Row) -> tuple[bool, bool]:
        reference, sentence, target = row["reference"], row["sentence"], row["target"]
        subset = [*row["candidates"].split("|"), target]
        best, second = searcher.search(reference, sentence, 2, within=subset)
        page = [hit.id for hit in searcher.search(reference, sentence, k)]
        return best.id == target and best.score > second.score, target in page

    return 100 * np.array([np.mean([*map(outcome, rows)], axis=0) for rows in subsets])


def _with_error(values: np.ndarray, sign: str = "") -> list[str]:
    """The pairs of a subset are not independent, so the error is taken over subsets."""
    errors = values.std(axis=0, ddof=1) / len(values) ** 0.5
    return [f"{m:{sign}.1f} ± {e:.1f}" for m, e in zip(values.mean(axis=0), errors, strict=True)]


def compared(
    photos: Collection, composers: Mapping[str, Composer], subsets: Sequence[Sequence[Row]], k: int
) -> str:
    """A table, in which the first composer is the baseline."""
    found = {name: _outcomes(Searcher(photos, c), subsets, k) for name, c in composers.items()}
    baseline = next(iter(found.values()))
    rows = {n: _with_error(each) + _with_error(each - baseline, "+") for n, each in found.items()}
    title = f"{sum(map(len, subsets))} pairs among {len(photos):,} photos"
    return table([title, "Rs@1", f"R@{k}", "gain in Rs@1", f"gain in R@{k}"], rows)
