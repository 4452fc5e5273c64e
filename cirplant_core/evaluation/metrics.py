"""Recall and its kin, in percent."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from ..errors import CirplantError
from .ranking import Ranking

RECALL_AT = (1, 5, 10, 50)
SUBSET_AT = (1, 2, 3)
Scores = dict[str, Any]


def _hard(ranking: Ranking, ranked: Sequence[str]) -> float:
    return ranking.pair.target in ranked


def _soft(ranking: Ranking, ranked: Sequence[str]) -> float:
    """As the authors score it: the best `target_soft` value among them, and never below 0."""
    credit = ranking.pair.soft_targets or {ranking.pair.target or "": 1.0}
    return max([0.0, *(credit.get(name, 0.0) for name in ranked)])


def _precision(ranking: Ranking, ranked: Sequence[str]) -> float:
    """With one right answer, average precision is one over its rank."""
    return sum(1 / place for place, name in enumerate(ranked, 1) if name == ranking.pair.target)


def _recalls(rankings: Sequence[Ranking], credit: Any) -> Scores:
    scores = {
        f"recall@{k}": 100 * fmean(credit(r, r.best[:k]) for r in rankings) for k in RECALL_AT
    }
    if with_subset := [ranking for ranking in rankings if ranking.subset]:
        for k in SUBSET_AT:
            scores[f"recall_subset@{k}"] = 100 * fmean(credit(r, r.subset[:k]) for r in with_subset)
        scores["cirr_average"] = (scores["recall@5"] + scores["recall_subset@1"]) / 2
    return scores


def _scores(rankings: Sequence[Ranking]) -> Scores:
    scores = _recalls(rankings, _hard)
    for k in RECALL_AT:
        scores[f"map@{k}"] = 100 * fmean(_precision(r, r.best[:k]) for r in rankings)
    return scores


def score(rankings: Sequence[Ranking]) -> Scores:
    """By `target_hard`. With categories, the figures are the mean of theirs, as is usual."""
    known = [ranking for ranking in rankings if ranking.pair.target]
    if not known:
        raise CirplantError(
            "These pairs have no targets, so they cannot be scored here. For CIRR's test1, write "
            "the test server's files with --submission DIR."
        )
    scores = _scores(known)
    if names := sorted({ranking.pair.category for ranking in known if ranking.pair.category}):
        each = {name: _scores([r for r in known if r.pair.category == name]) for name in names}
        scores = {key: fmean(part[key] for part in each.values()) for key in scores}
        scores["categories"] = each
    if any(ranking.pair.soft_targets for ranking in known):
        scores["soft"] = _recalls(known, _soft)
    return scores | {"pairs": len(known)}
