"""Recall and mean average precision, in percent: for each pair, as a mean, and by chance."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import comb, inf
from typing import Any, NamedTuple

import numpy as np

from ..datasets import CIRCO, Dataset, Pair
from ..errors import CirplantError
from .ranked_pairs import RankedPair, first_place
from .statistics import Figure, Figures

RECALL_AT = (1, 5, 10, 50)
SUBSET_AT = (1, 2, 3)
NO_TARGETS = (
    "These pairs have no targets, so they cannot be scored here. For CIRR's test1 or CIRCO's test, "
    "write the test server's files with --submission DIR."
)
Scores = dict[str, Any]  # A JSON object whose keys, such as "recall@5", depend on the dataset.
_Credits = dict[str, float]  # What one pair earns in each figure, from 0 to 1.


class Convention(NamedTuple):
    """How a dataset is customarily scored."""

    depths: Sequence[int]  # The values of K.
    headline: Sequence[str]  # The figures that are shown where there is no room for all.


def convention_of(dataset: Dataset) -> Convention:
    if dataset.kind == CIRCO:
        return Convention((1, 5, 10, 25, 50), ("map@10", "recall@10"))
    if dataset.kind == "fashioniq":
        return Convention(RECALL_AT, ("recall@10", "recall@50"))
    if any(pair.members for pair in dataset.pairs):
        return Convention(RECALL_AT, ("recall@5", "recall_subset@1"))
    return Convention(RECALL_AT, ("recall@1", "recall@10"))


def score(rankings: Sequence[RankedPair]) -> Scores:
    """Each figure's mean over the pairs that have a target, and under "pairs" their number."""
    with_targets = [ranking for ranking in rankings if ranking.pair.target]
    if not with_targets:
        raise CirplantError(NO_TARGETS)
    means = {name: figure.mean for name, figure in figures_of(with_targets).items()}
    return nest_scores(means) | {"pairs": len(with_targets)}


def figures_of(rankings: Sequence[RankedPair], depths: Sequence[int] = RECALL_AT) -> Figures:
    """Figures named such as "recall@1", "soft recall@1" and "dress recall@1".

    Every pair must have a target.
    """
    pairs = [ranking.pair for ranking in rankings]
    credits = [_credits(ranking, depths) for ranking in rankings]
    figures = _figures_with_categories(pairs, credits)
    if any(pair.soft_targets and not pair.other_targets for pair in pairs):
        soft_credits = [_soft_credits(ranking, depths) for ranking in rankings]
        for name, figure in _figures(soft_credits, np.ones(len(pairs))).items():
            figures[f"soft {name}"] = figure
    return figures


def nest_scores(values: Mapping[str, float]) -> Scores:
    """Move the soft figures under "soft", and each category's under "categories"."""
    scores: Scores = {}
    for name, value in values.items():
        prefix, _, figure = name.rpartition(" ")
        if not prefix:
            scores[figure] = value
        elif prefix == "soft":
            scores.setdefault("soft", {})[figure] = value
        else:
            categories = scores.setdefault("categories", {})
            categories.setdefault(prefix, {})[figure] = value
    return scores


def _credits(ranking: RankedPair, depths: Sequence[int]) -> _Credits:
    targets = ranking.pair.targets
    credits: _Credits = {}
    place = ranking.place or first_place(ranking.best, targets[:1]) or inf
    for k in depths:
        credits[f"recall@{k}"] = place <= k
    if ranking.subset:
        subset_place = ranking.subset_place or inf
        for k in SUBSET_AT:
            credits[f"recall_subset@{k}"] = subset_place <= k
    right_places = [place for place, name in enumerate(ranking.best, 1) if name in targets]
    for k in depths:
        credits[f"map@{k}"] = _average_precision(right_places, len(targets), k)
    return credits


def _average_precision(right_places: Sequence[int], target_count: int, k: int) -> float:
    """As CIRCO defines it. With one right answer, it is one over that answer's place."""
    precisions = [found / place for found, place in enumerate(right_places, 1) if place <= k]
    return sum(precisions) / min(target_count, k)


def _soft_credits(ranking: RankedPair, depths: Sequence[int]) -> _Credits:
    """CIRR's soft recall: the best `target_soft` value in the top K, and never below 0."""
    worth = ranking.pair.soft_targets or {ranking.pair.target or "": 1.0}

    def best_worth(names: Sequence[str]) -> float:
        return max([0.0, *(worth[name] for name in names if name in worth)])

    credits = {f"recall@{k}": best_worth(ranking.best[:k]) for k in depths}
    if ranking.subset:
        for k in SUBSET_AT:
            credits[f"recall_subset@{k}"] = best_worth(ranking.subset[:k])
    return credits


def _figures(credits: Sequence[_Credits], weights: np.ndarray) -> Figures:
    """Turn each pair's credits into figures. A pair counts only in those that it has."""
    figures = {}
    all_names = max(credits, key=len)
    for name in all_names:
        percents = 100 * np.array([earned.get(name, np.nan) for earned in credits], float)
        applies = ~np.isnan(percents)
        figures[name] = Figure(np.nan_to_num(percents), weights * applies)
        if name == f"recall_subset@{SUBSET_AT[-1]}":  # Tables list the average after this one.
            figures["cirr_average"] = figures["recall@5"].averaged_with(figures["recall_subset@1"])
    return figures


def _figures_with_categories(pairs: Sequence[Pair], credits: Sequence[_Credits]) -> Figures:
    """Average the categories equally, as FashionIQ does, and add each one's own figures."""
    sizes = Counter(pair.category for pair in pairs)
    weights = np.array([len(pairs) / sizes[pair.category] for pair in pairs])
    overall = _figures(credits, weights)
    figures = dict(overall)
    for category in sorted(category for category in sizes if category):
        in_category = np.array([pair.category == category for pair in pairs])
        for name, figure in overall.items():
            figures[f"{category} {name}"] = figure.among(in_category)
    return figures


class _Odds(NamedTuple):
    """The counts that decide how a random order does on one pair."""

    gallery: int  # Without the reference.
    candidates: int
    targets: int
    recalled: int  # The targets that count for recall.


def chance(dataset: Dataset, gallery_size: int, depths: Sequence[int]) -> dict[str, float]:
    """What a random order scores on average, by figure. Every pair must have a target."""
    category_sizes = {category: len(names) for category, names in dataset.galleries.items()}
    odds_of_pairs = [
        _Odds(
            gallery=category_sizes.get(pair.category or "", gallery_size) - 1,
            candidates=len(pair.candidates),
            targets=len(pair.targets),
            recalled=len(dataset.recalled(pair)),
        )
        for pair in dataset.pairs
    ]
    credits_by_odds = {odds: _chance_credits(odds, depths) for odds in set(odds_of_pairs)}
    credits = [credits_by_odds[odds] for odds in odds_of_pairs]
    figures = _figures_with_categories(dataset.pairs, credits)
    return {name: figure.mean for name, figure in figures.items()}


def _chance_credits(odds: _Odds, depths: Sequence[int]) -> _Credits:
    credits = {f"recall@{k}": _chance_recall(odds.gallery, odds.recalled, k) for k in depths}
    if odds.candidates:
        for k in SUBSET_AT:
            credits[f"recall_subset@{k}"] = _chance_recall(odds.candidates, odds.targets, k)
    for k in depths:
        credits[f"map@{k}"] = _chance_precision(odds.gallery, odds.targets, k)
    return credits


def _chance_recall(size: int, right: int, k: int) -> float:
    """The probability that k pictures, drawn from `size`, include one of the `right` ones."""
    if k >= size:
        return 1.0
    return 1 - comb(size - right, k) / comb(size, k)


def _chance_precision(size: int, right: int, k: int) -> float:
    """The expected average precision of a random order."""
    # Given a right answer at some place, each earlier picture is right with this probability.
    earlier_is_right = (right - 1) / max(size - 1, 1)
    places = range(1, min(k, size) + 1)
    precisions = [(1 + (place - 1) * earlier_is_right) / place for place in places]
    return right / size * sum(precisions) / min(right, k)
