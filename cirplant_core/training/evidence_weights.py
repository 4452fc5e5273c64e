"""Fits the default composer's weights to a person's pairs, and tests the fit on unseen subsets."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..composers.evidence import Terms
from ..datasets import Pair
from ..progress import Meter, OnProgress
from ..ranking import Ranker, Request, Scope, Turn
from ..ranking.terms import Table
from ..ranking.weights import shipped_weights
from ..search import Searcher
from .weight_fitter import Objective, RankedTurn, Weight, WeightFitter

_DISTRACTORS = 100
_FOLDS = 5
_OBJECTIVE = Objective(
    penalty=4.0,  # Moving a weight by 1 costs as much as four pairs' loss.
    rests_at_start=True,
    least_size=0.1,  # No weight is fitted away altogether, since other sentences may need it.
)
_TABLE = "own"  # The examples of one fit are all of one table, whose name does not matter to it.


class Example(NamedTuple):
    """One pair. Each term has the target's value first, and then those of the wrong answers."""

    terms: Terms
    subset: frozenset[str]


class CrossValidation(NamedTuple):
    """How many targets came first, before the fit and after one that never saw their subset."""

    pairs: int
    before: int
    after: int

    @property
    def wins(self) -> bool:
        return self.after > self.before


class FittedWeights(NamedTuple):
    weights: dict[str, dict[str, float]]  # By table and term. Only tables whose fit wins are here.
    trial: CrossValidation | None  # That of the table "subset", or else that of "collection".


def fit_to_pairs(
    searcher: Searcher, pairs: Sequence[Pair], progress: OnProgress | None = None
) -> FittedWeights:
    """Fit each of the ranker's tables, and keep those that do better on held-out subsets."""
    weights: dict[str, dict[str, float]] = {}
    trials = {}
    for table, examples in examples_of(searcher, pairs, progress).items():
        start = shipped_weights(table)
        trial = cross_validate(examples, start)
        trials[table] = trial
        if trial and trial.wins:
            weights[table] = fit(examples, start)
    return FittedWeights(weights, trials["subset"] or trials["collection"])


def examples_of(
    searcher: Searcher, pairs: Sequence[Pair], progress: OnProgress | None
) -> dict[Table, list[Example]]:
    """The pairs for each table: against their own subsets, and against the best of all pictures."""
    examples: dict[Table, list[Example]] = {"subset": [], "collection": []}
    meter = Meter("Reading the pairs", len(pairs), progress if pairs else None)
    for pair in pairs:
        request = Request(Turn(pair.reference, pair.sentence))
        ranker = Ranker(searcher.composer, searcher.features(), request)
        best_of_all = [hit.id for hit in ranker.rank(Scope(), _DISTRACTORS).hits]
        for table in examples:
            rivals = pair.candidates if table == "subset" else best_of_all
            wrong = [name for name in rivals if name not in pair.targets]
            if pair.target and wrong:
                names = [pair.target, *wrong]
                terms = ranker.evidence.terms(names, ranker.gallery.vectors(names))
                examples[table].append(Example(terms, frozenset(pair.pictures)))
        meter.advance()
    return examples


def fit(examples: Sequence[Example], start: Mapping[str, float]) -> dict[str, float]:
    """Weights that make each target likely, and stray little from `start`.

    Only the terms that the examples have are fitted and returned. No weight changes its sign.
    """
    present = {term for example in examples for term in example.terms}
    start = {term: value for term, value in start.items() if term in present}
    if not start:
        return {}
    fitted = _fitter(examples).fit(_as_weights(start))
    return {weight.term: value for weight, value in fitted.items()}


def cross_validate(
    examples: Sequence[Example], start: Mapping[str, float]
) -> CrossValidation | None:
    """Test `fit` on held-out subsets. None if there are too few separate ones to tell."""
    groups = _overlapping_subsets(examples)
    if len(groups) < _FOLDS:
        return None
    after = 0
    for fold in range(_FOLDS):
        held_out = set[str]().union(*groups[fold::_FOLDS])
        unseen = [example for example in examples if example.subset <= held_out]
        seen = [example for example in examples if not example.subset <= held_out]
        weights = {**start, **fit(seen, start)}
        after += _fitter(unseen).count_firsts(_as_weights(weights))
    before = _fitter(examples).count_firsts(_as_weights(start))
    return CrossValidation(len(examples), before, after)


def _overlapping_subsets(examples: Sequence[Example]) -> list[set[str]]:
    """The pictures in groups. Subsets that share a picture are in one, and so held out together."""
    groups: list[set[str]] = []
    for subset in dict.fromkeys(example.subset for example in examples):
        overlapping = [group for group in groups if group & subset]
        groups = [group for group in groups if group not in overlapping]
        groups.append(set(subset).union(*overlapping))
    return groups


def _fitter(examples: Sequence[Example]) -> WeightFitter:
    turns = []
    for example in examples:
        any_term = next(iter(example.terms.values()))
        is_target = np.arange(len(any_term)) == 0
        turns.append(RankedTurn(example.terms, is_target))
    return WeightFitter(_TABLE, turns, _OBJECTIVE)


def _as_weights(by_term: Mapping[str, float]) -> dict[Weight, float]:
    return {Weight(_TABLE, term): value for term, value in by_term.items()}
