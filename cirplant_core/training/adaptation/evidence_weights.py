"""Fitting the weights of a composer's evidence to pairs, and testing the fit on unseen subsets."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...datasets import Pair
from ...progress import Meter, OnProgress
from ...ranking import Ranker, Request, Scope, Turn
from ...search import Searcher

_DISTRACTORS = 100
_FOLDS = 5
_PRIOR = 4.0  # How many pairs' worth of loss it costs to move a weight by 1.


class Example(NamedTuple):
    """`terms` is [pictures, kinds of evidence]: the target, the rest of its subset, then others."""

    terms: np.ndarray
    subset_size: int
    subset: frozenset[str]


class CrossValidation(NamedTuple):
    """How many targets came first in their subsets, each ranked by a fit that never saw it."""

    pairs: int
    before: int
    after: int


def examples_of(
    searcher: Searcher, pairs: Sequence[Pair], kinds: Sequence[str], progress: OnProgress | None
) -> list[Example]:
    examples, meter = [], Meter("Reading the pairs", len(pairs), progress)
    for pair in pairs:
        request = Request(Turn(pair.reference, pair.sentence))
        ranker = Ranker(searcher.composer, searcher.features(), request)
        gallery, others = ranker.gallery, [n for n in pair.candidates if n != pair.target]
        if pair.target and others:
            rows = gallery.shortlist(ranker.query(Scope())[None], _DISTRACTORS)
            near = (gallery.names[row] for row in rows)
            names = [*dict.fromkeys([pair.reference, pair.target, *others, *near])][1:]
            terms = ranker.evidence.terms(names, gallery.vectors(names))
            columns = [terms.get(kind, np.zeros(len(names))) for kind in kinds]
            examples.append(Example(np.stack(columns, 1), 1 + len(others), frozenset(pair.members)))
        meter.advance()
    return examples


def fit(examples: Sequence[Example], start: np.ndarray, prior: float = _PRIOR) -> np.ndarray:
    """Make each target likely within its subset and among all, straying little from `start`."""
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total, slope = prior * np.sum((weights - start) ** 2), 2 * prior * (weights - start)
        for example in examples:
            for terms in (example.terms, example.terms[: example.subset_size]):
                chances = log_softmax(terms @ weights)
                total, slope = total - chances[0], slope + np.exp(chances) @ terms - terms[0]
        return float(total), slope

    # The blend keeps a share, since the sum is scaled by what the words weigh.
    bounds = [(0.1, None), *[(0, None)] * (len(start) - 1)]
    return np.asarray(minimize(loss, start, jac=True, bounds=bounds).x)


def _right(examples: Sequence[Example], weights: np.ndarray) -> int:
    scores = (example.terms[: example.subset_size] @ weights for example in examples)
    return sum(int(each[0] > each[1:].max()) for each in scores)


def _groups(examples: Sequence[Example]) -> list[set[str]]:
    """Subsets that share a picture are held out together."""
    groups: list[set[str]] = []
    for subset in dict.fromkeys(example.subset for example in examples):
        touching = [group for group in groups if group & subset]
        groups = [group for group in groups if group not in touching]
        groups.append(set(subset).union(*touching))
    return groups


def held_out_trial(examples: Sequence[Example], start: np.ndarray) -> CrossValidation | None:
    """None if there are too few separate subsets to tell."""
    if len(groups := _groups(examples)) < _FOLDS:
        return None
    after = 0
    for fold in range(_FOLDS):
        held = set[str]().union(*groups[fold::_FOLDS])
        unseen = [example for example in examples if example.subset <= held]
        seen = [example for example in examples if not example.subset <= held]
        after += _right(unseen, fit(seen, start))
    return CrossValidation(len(examples), _right(examples, start), after)


def fitted_weights(
    searcher: Searcher,
    pairs: Sequence[Pair],
    shipped: Mapping[str, float],
    progress: OnProgress | None = None,
) -> tuple[dict[str, float], CrossValidation | None]:
    """No weights unless they win on held-out subsets."""
    start = np.array(list(shipped.values()))
    examples = examples_of(searcher, pairs, list(shipped), progress)
    trial = held_out_trial(examples, start)
    if not (trial and trial.after > trial.before):
        return {}, trial
    return dict(zip(shipped, fit(examples, start).tolist(), strict=True)), trial
