"""Fitting the default's weights to a person's pairs, and testing the fit on unseen subsets."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..collection.closer_look import Weights
from ..composers.evidence import Terms
from ..datasets import Pair
from ..progress import Meter, OnProgress
from ..ranking import Ranker, Request, Scope, Turn
from ..ranking.terms import Table
from ..ranking.weights import shipped_weights
from ..search import Searcher

_DISTRACTORS = 100
_FOLDS = 5
_PRIOR = 4.0  # How many pairs' worth of loss it costs to move a weight by 1.
_LEAST = 0.1  # No weight is fitted away altogether, since other sentences may need it.


class Example(NamedTuple):
    """Each term has the target's value first, and then the wrong answers'."""

    terms: Terms
    subset: frozenset[str]


class CrossValidation(NamedTuple):
    """How many targets came first, each ranked by a fit that never saw its subset."""

    pairs: int
    before: int
    after: int

    @property
    def wins(self) -> bool:
        return self.after > self.before


def examples_of(
    searcher: Searcher, pairs: Sequence[Pair], progress: OnProgress | None
) -> dict[Table, list[Example]]:
    """For each of the ranker's tables: among the pair's subset, and among the best of all."""
    examples: dict[Table, list[Example]] = {"subset": [], "collection": []}
    meter = Meter("Reading the pairs", len(pairs), progress if pairs else None)
    for pair in pairs:
        request = Request(Turn(pair.reference, pair.sentence))
        ranker = Ranker(searcher.composer, searcher.features(), request)
        best = [hit.id for hit in ranker.rank(Scope(), _DISTRACTORS).hits]
        for table in examples:
            rivals = pair.candidates if table == "subset" else best
            if pair.target and (wrong := [name for name in rivals if name not in pair.targets]):
                names = [pair.target, *wrong]
                terms = ranker.evidence.terms(names, ranker.gallery.vectors(names))
                examples[table].append(Example(terms, frozenset(pair.pictures)))
        meter.advance()
    return examples


def _matrices(examples: Sequence[Example], names: Sequence[str]) -> list[np.ndarray]:
    def matrix(terms: Terms) -> np.ndarray:
        absent = np.zeros_like(next(iter(terms.values())))
        return np.stack([terms.get(name, absent) for name in names], axis=1)

    return [matrix(example.terms) for example in examples]


def fit(examples: Sequence[Example], start: Mapping[str, float]) -> dict[str, float]:
    """Make each target likely, straying little from `start`. No weight changes its sign."""
    from scipy.optimize import minimize

    names = [name for name in start if any(name in example.terms for example in examples)]
    if not names:
        return {}
    shipped, matrices = np.array([start[name] for name in names]), _matrices(examples, names)
    terms, sizes = np.concatenate(matrices), [len(each) for each in matrices]
    targets = np.cumsum([0, *sizes[:-1]])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores, moved = terms @ weights, weights - shipped
        chances = scores - np.logaddexp.reduceat(scores, targets).repeat(sizes)
        slope = np.exp(chances) @ terms - terms[targets].sum(axis=0) + 2 * _PRIOR * moved
        return float(_PRIOR * moved @ moved - chances[targets].sum()), slope

    bounds = [(min(w, _LEAST), None) if w >= 0 else (None, max(w, -_LEAST)) for w in shipped]
    fitted = minimize(loss, shipped, jac=True, bounds=bounds).x
    return dict(zip(names, fitted.tolist(), strict=True))


def firsts(examples: Sequence[Example], weights: Mapping[str, float]) -> list[bool]:
    """Whether each target comes first."""
    values = np.array(list(weights.values()))
    scores = (matrix @ values for matrix in _matrices(examples, list(weights)))
    return [bool(each[0] > each[1:].max()) for each in scores]


def _groups(examples: Sequence[Example]) -> list[set[str]]:
    """Subsets that share a picture are held out together."""
    groups: list[set[str]] = []
    for subset in dict.fromkeys(example.subset for example in examples):
        touching = [group for group in groups if group & subset]
        groups = [group for group in groups if group not in touching]
        groups.append(set(subset).union(*touching))
    return groups


def held_out_trial(
    examples: Sequence[Example], start: Mapping[str, float]
) -> CrossValidation | None:
    """None if there are too few separate subsets to tell."""
    if len(groups := _groups(examples)) < _FOLDS:
        return None
    after = 0
    for fold in range(_FOLDS):
        held = set[str]().union(*groups[fold::_FOLDS])
        unseen = [example for example in examples if example.subset <= held]
        seen = [example for example in examples if not example.subset <= held]
        after += sum(firsts(unseen, {**start, **fit(seen, start)}))
    return CrossValidation(len(examples), sum(firsts(examples, start)), after)


def fitted_weights(
    searcher: Searcher, pairs: Sequence[Pair], progress: OnProgress | None = None
) -> tuple[Weights, CrossValidation | None]:
    """The tables whose fit wins on held-out subsets, and the trial that decided for subsets."""
    weights: Weights = {}
    trials = {}
    for table, examples in examples_of(searcher, pairs, progress).items():
        start = shipped_weights(table)
        trial = trials[table] = held_out_trial(examples, start)
        if trial and trial.wins:
            weights[table] = fit(examples, start)
    return weights, trials["subset"] or trials["collection"]
