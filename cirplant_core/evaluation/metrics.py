"""Recall and its kin, in percent: for each pair, as a mean, and by chance."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import comb, inf
from typing import Any, NamedTuple

import numpy as np

from ..datasets import Dataset, Pair, circo
from ..errors import CirplantError
from .ranked_pairs import RankedPair, first_place
from .statistics import Figure

RECALL_AT = (1, 5, 10, 50)
SUBSET_AT = (1, 2, 3)
Scores = dict[str, Any]
Figures = dict[str, Figure]
NO_TARGETS = (
    "These pairs have no targets, so they cannot be scored here. For CIRR's test1 or CIRCO's test, "
    "write the test server's files with --submission DIR."
)


class Convention(NamedTuple):
    """How a dataset is customarily scored."""

    depths: Sequence[int]
    headline: Sequence[str]  # The figures that stand for the others where there is little room.


def convention_of(dataset: Dataset) -> Convention:
    if dataset.kind == circo.KIND:
        return Convention((1, 5, 10, 25, 50), ("map@10", "recall@10"))
    if dataset.kind == "fashioniq":
        return Convention(RECALL_AT, ("recall@10", "recall@50"))
    if any(pair.members for pair in dataset.pairs):
        return Convention(RECALL_AT, ("recall@5", "recall_subset@1"))
    return Convention(RECALL_AT, ("recall@1", "recall@10"))


def _average_precision(ranks: Sequence[int], targets: int, k: int) -> float:
    """As CIRCO defines it. With one right answer, it is one over that answer's place."""
    found = (number / place for number, place in enumerate(ranks, 1) if place <= k)
    return sum(found) / min(targets, k)


def _credits(ranking: RankedPair, depths: Sequence[int]) -> dict[str, float]:
    pair, targets = ranking.pair, ranking.pair.targets
    place = ranking.place or first_place(ranking.best, targets[:1]) or inf
    credits: dict[str, float] = {f"recall@{k}": place <= k for k in depths}
    if ranking.subset:
        place = first_place(ranking.subset, targets) or inf
        credits |= {f"recall_subset@{k}": place <= k for k in SUBSET_AT}
    ranks = [place for place, name in enumerate(ranking.best, 1) if name in targets]
    return credits | {f"map@{k}": _average_precision(ranks, len(pair.targets), k) for k in depths}


def _soft_credits(ranking: RankedPair, depths: Sequence[int]) -> dict[str, float]:
    """As CIRR's authors score it: the best `target_soft` value among them, and never below 0."""
    worth = ranking.pair.soft_targets or {ranking.pair.target or "": 1.0}

    def credits(name: str, ranked: Sequence[str], at: Sequence[int]) -> dict[str, float]:
        met = [(place, worth[each]) for place, each in enumerate(ranked, 1) if each in worth]
        return {f"{name}@{k}": max([0.0, *(v for place, v in met if place <= k)]) for k in at}

    in_subset = credits("recall_subset", ranking.subset, SUBSET_AT) if ranking.subset else {}
    return credits("recall", ranking.best, depths) | in_subset


def _figures(credits: Sequence[Mapping[str, float]], weights: np.ndarray) -> Figures:
    """A pair with no credit under some name does not count in that figure."""
    figures = {}
    for name in max(credits, key=len):
        values = 100 * np.array([each.get(name, np.nan) for each in credits], float)
        figures[name] = Figure(np.nan_to_num(values), weights * ~np.isnan(values))
        if name == f"recall_subset@{SUBSET_AT[-1]}":
            figures["cirr_average"] = figures["recall@5"].averaged_with(figures["recall_subset@1"])
    return figures


def _with_categories(pairs: Sequence[Pair], credits: Sequence[Mapping[str, float]]) -> Figures:
    """Each category counts the same, as is usual, and has figures of its own."""
    sizes = Counter(pair.category for pair in pairs)
    figures = _figures(credits, np.array([len(pairs) / sizes[pair.category] for pair in pairs]))
    return figures | {
        f"{category} {name}": figure.among(np.array([pair.category == category for pair in pairs]))
        for category in sorted(filter(None, sizes))
        for name, figure in figures.items()
    }


def figures_of(rankings: Sequence[RankedPair], depths: Sequence[int] = RECALL_AT) -> Figures:
    """Named such as "recall@1", "soft recall@1" and "dress recall@1". Each pair has a target."""
    pairs = [ranking.pair for ranking in rankings]
    figures = _with_categories(pairs, [_credits(ranking, depths) for ranking in rankings])
    if any(pair.soft_targets and not pair.other_targets for pair in pairs):
        soft = _figures([_soft_credits(each, depths) for each in rankings], np.ones(len(pairs)))
        figures |= {f"soft {name}": figure for name, figure in soft.items()}
    return figures


def nested(values: Mapping[str, float]) -> Scores:
    """Soft figures go under "soft", and each category's under "categories"."""
    scores: Scores = {}
    for name, value in values.items():
        part, _, key = name.rpartition(" ")
        holder = scores.setdefault("categories", {}) if part not in ("", "soft") else scores
        (holder.setdefault(part, {}) if part else scores)[key] = value
    return scores


def score(rankings: Sequence[RankedPair]) -> Scores:
    if not (known := [ranking for ranking in rankings if ranking.pair.target]):
        raise CirplantError(NO_TARGETS)
    means = {name: figure.mean for name, figure in figures_of(known).items()}
    return nested(means) | {"pairs": len(known)}


def _lucky_recall(size: int, right: int, k: int) -> float:
    return 1 - comb(size - right, k) / comb(size, k) if k < size else 1.0


def _lucky_precision(size: int, right: int, k: int) -> float:
    """A right answer at some place is preceded by its share of the other right ones."""
    before = (right - 1) / max(size - 1, 1)
    precisions = ((1 + (place - 1) * before) / place for place in range(1, min(k, size) + 1))
    return right / size * sum(precisions) / min(right, k)


def chance(dataset: Dataset, gallery_size: int, depths: Sequence[int]) -> dict[str, float]:
    """What a random order scores on average. Each pair has a target."""

    def credits(size: int, candidates: int, right: int, recalled: int) -> dict[str, float]:
        at = SUBSET_AT if candidates else ()
        return {
            **{f"recall@{k}": _lucky_recall(size, recalled, k) for k in depths},
            **{f"recall_subset@{k}": _lucky_recall(candidates, right, k) for k in at},
            **{f"map@{k}": _lucky_precision(size, right, k) for k in depths},
        }

    sizes = {category: len(names) for category, names in dataset.galleries.items()}
    shapes = [
        (
            sizes.get(pair.category or "", gallery_size) - 1,
            *map(len, (pair.candidates, pair.targets, dataset.recalled(pair))),
        )
        for pair in dataset.pairs
    ]
    by_shape = {shape: credits(*shape) for shape in set(shapes)}
    figures = _with_categories(dataset.pairs, [by_shape[shape] for shape in shapes])
    return {name: figure.mean for name, figure in figures.items()}
