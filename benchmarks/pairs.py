"""Compares composers on the pairs of terse.csv or changes.csv, with standard errors."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cirplant_core import Collection, Composer, Searcher

from .common import table
from .flickr import Pair


class Recalls(NamedTuple):
    """For each subset, the percentage of its targets that were ranked so."""

    first_in_subset: np.ndarray
    in_top_k: np.ndarray


def _is_first_in_subset(searcher: Searcher, pair: Pair) -> bool:
    """A tie for first place does not count."""
    subset = [*pair.candidates, pair.target]
    best, second = searcher.search(pair.reference, pair.sentence, 2, within=subset)
    return best.id == pair.target and best.score > second.score


def _is_in_top(searcher: Searcher, pair: Pair, k: int) -> bool:
    hits = searcher.search(pair.reference, pair.sentence, k)
    return any(hit.id == pair.target for hit in hits)


def _recalls(searcher: Searcher, subsets: Sequence[Sequence[Pair]], k: int) -> Recalls:
    first_in_subset = []
    in_top_k = []
    for subset in subsets:
        first_in_subset.append(np.mean([_is_first_in_subset(searcher, pair) for pair in subset]))
        in_top_k.append(np.mean([_is_in_top(searcher, pair, k) for pair in subset]))
    return Recalls(100 * np.array(first_in_subset), 100 * np.array(in_top_k))


def mean_and_error(values: np.ndarray, *, signed: bool = False) -> str:
    """The mean of independent values, with its standard error."""
    error = values.std(ddof=1) / len(values) ** 0.5
    mean = f"{values.mean():+.1f}" if signed else f"{values.mean():.1f}"
    return f"{mean} ± {error:.1f}"


def compare(
    photos: Collection, composers: Mapping[str, Composer], subsets: Sequence[Sequence[Pair]], k: int
) -> str:
    """A table of each composer's recalls, and of its gains over the first composer.

    The pairs of a subset are not independent, so the errors are taken over subsets.
    """
    recalls = {
        name: _recalls(Searcher(photos, composer), subsets, k)
        for name, composer in composers.items()
    }
    baseline = next(iter(recalls.values()))
    rows = {}
    for name, own in recalls.items():
        rows[name] = [
            mean_and_error(own.first_in_subset),
            mean_and_error(own.in_top_k),
            mean_and_error(own.first_in_subset - baseline.first_in_subset, signed=True),
            mean_and_error(own.in_top_k - baseline.in_top_k, signed=True),
        ]
    pairs = sum(len(subset) for subset in subsets)
    title = f"{pairs} pairs among {len(photos):,} photos"
    return table([title, "Rs@1", f"R@{k}", "gain in Rs@1", f"gain in R@{k}"], rows)
