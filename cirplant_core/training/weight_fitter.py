"""Fits the weights of the ranker's terms to turns whose right answers are known.

`cirplant learn` fits them to a person's pairs, and `tools/fit_weights.py` fits the shipped ones to
simulated dialogues. The gradients are written out, so that neither needs torch.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..composers.evidence import Terms, softplus
from ..ranking.terms import SAME_GOAL, TERMS

_MASKED = -1e4  # The log-odds of a picture that is not in the running.
_EDGE_SOFTNESS = 0.7  # In log-odds. A picture counts as partly on the page near its edge.
_LEAST_ON_PAGE = 0.1


class Weight(NamedTuple):
    """Names one weight: that of a term, in one of the ranker's tables."""

    table: str
    term: str


Weights = Mapping[Weight, float]
# In the table "same goal", this weighs all the composer's terms together, by their own weights.
_LATEST = Weight(SAME_GOAL, "latest")


class RankedTurn(NamedTuple):
    """Some of the pictures that one turn ranks. Each array has a value for each picture."""

    terms: Terms
    is_right: np.ndarray
    # How many pictures each one counts as, where it is a sample of others like it.
    stands_for: np.ndarray | float = 1.0
    importance: float = 1.0  # What the turn's loss is multiplied by.
    page_size: int = 1  # The person sees so many of the best pictures.
    wants_many: bool = False  # Whether they want a page full of right ones, and not just one.


class Objective(NamedTuple):
    """What a fit minimises, besides the surprise at the right pictures."""

    penalty: float  # The cost of moving one weight by 1 from its resting value. It is squared.
    rests_at_start: bool  # Whether a weight's resting value is where it started. Otherwise it is 0.
    least_size: float | None = None  # If set, a weight keeps its sign and does not shrink below it.
    miss_cost: float = 0.0  # The cost of a right picture that is left off the page.
    hopeless_chance: float = 0.0  # A turn whose right pictures are less likely is given up on.


class _Losses(NamedTuple):
    by_turn: np.ndarray
    slopes: np.ndarray  # [turns, pictures]: each turn's loss's derivative by a picture's log-odds.


class WeightFitter:
    """Fits the weights of one table, and those of the table "same goal" where the turns use it.

    A picture's log-odds are what the ranker makes them: the weighted sum of its terms, and in a
    turn that may carry on an earlier goal, also the softplus of a second such sum. `fixed` holds
    weights that count but are not fitted. Any weight that is given nowhere is 0.
    """

    def __init__(
        self,
        table: str,
        turns: Sequence[RankedTurn],
        objective: Objective,
        fixed: Weights | None = None,
    ) -> None:
        self._objective = objective
        self._fixed = dict(fixed or {})
        present = {term for turn in turns for term in turn.terms}
        terms = sorted(present - {SAME_GOAL, _LATEST.term})
        self._own_weights = [Weight(table, term) for term in terms]
        self._goal_weights = [Weight(SAME_GOAL, term) for term in terms]
        composer_terms = {term.name for term in TERMS if term.values is None}
        self._is_composer_term = np.array([term in composer_terms for term in terms])

        # The turns are padded to one length with pictures that stand for none.
        shape = (len(turns), max(len(turn.is_right) for turn in turns))
        self._values = np.zeros((*shape, len(terms)))
        self._is_right = np.zeros(shape, bool)
        self._stands_for = np.zeros(shape)
        for row, turn in enumerate(turns):
            size = len(turn.is_right)
            self._is_right[row, :size] = turn.is_right
            self._stands_for[row, :size] = turn.stands_for
            for column, term in enumerate(terms):
                self._values[row, :size, column] = turn.terms.get(term, 0)
        self._is_padding = self._stands_for == 0
        self._has_goal = np.array([SAME_GOAL in turn.terms for turn in turns])
        self._wants_many = np.array([turn.wants_many for turn in turns])
        self._page_sizes = np.array([turn.page_size for turn in turns])
        self._importances = np.array([turn.importance for turn in turns])

    def fit(self, start: Weights, most_steps: int = 1000) -> dict[Weight, float]:
        """Return the best values for the weights in `start`, searching from the values there."""
        from scipy.optimize import minimize  # It is slow to import.

        objective = self._objective
        initial = np.array(list(start.values()))
        resting = initial if objective.rests_at_start else np.zeros_like(initial)

        def loss_and_gradient(values: np.ndarray) -> tuple[float, np.ndarray]:
            weights = dict(zip(start, values.tolist(), strict=True))
            losses = self._losses(self._log_odds(weights))
            by_weight = self._gradient(weights, self._importances[:, None] * losses.slopes)
            gradient = np.array([by_weight.get(weight, 0.0) for weight in start])
            moved = values - resting
            loss = losses.by_turn @ self._importances + objective.penalty * moved @ moved
            return float(loss), gradient + 2 * objective.penalty * moved

        result = minimize(
            loss_and_gradient,
            initial,
            method="L-BFGS-B",
            jac=True,
            bounds=[_bounds(value, objective.least_size) for value in initial],
            options={"maxiter": most_steps, "maxcor": 100},
        )
        return dict(zip(start, result.x.tolist(), strict=True))

    def losses(self, weights: Weights) -> np.ndarray:
        """Each turn's loss under these weights."""
        return self._losses(self._log_odds(weights)).by_turn

    def count_firsts(self, weights: Weights) -> int:
        """The number of turns in which a right picture beats every wrong one."""
        log_odds = self._log_odds(weights)
        best_right = np.where(self._is_right, log_odds, -np.inf).max(axis=1)
        best_wrong = np.where(self._is_right, -np.inf, log_odds).max(axis=1)
        return int((best_right > best_wrong).sum())

    # From the weights to the log-odds, and the way back.

    def _vector(self, names: Sequence[Weight], weights: Weights) -> np.ndarray:
        return np.array([weights.get(name, self._fixed.get(name, 0.0)) for name in names])

    def _goal_sums(self, weights: Weights) -> np.ndarray:
        """[turns, pictures]: the weighted sums of the table "same goal"."""
        latest = self._vector([_LATEST], weights)
        composer_weights = self._vector(self._own_weights, weights) * self._is_composer_term
        goal_weights = self._vector(self._goal_weights, weights) + latest * composer_weights
        return self._values @ goal_weights

    def _log_odds(self, weights: Weights) -> np.ndarray:
        log_odds = self._values @ self._vector(self._own_weights, weights)
        if self._has_goal.any():
            log_odds += self._has_goal[:, None] * softplus(self._goal_sums(weights))
        return np.where(self._is_padding, _MASKED, log_odds)

    def _gradient(self, weights: Weights, slopes: np.ndarray) -> dict[Weight, float]:
        """The loss's derivative by each weight, given that by each picture's log-odds."""
        by_own = np.tensordot(slopes, self._values)
        gradient = {}
        if self._has_goal.any():
            goal_slopes = slopes * self._has_goal[:, None] * _sigmoid(self._goal_sums(weights))
            by_goal = np.tensordot(goal_slopes, self._values)
            gradient = dict(zip(self._goal_weights, by_goal.tolist(), strict=True))
            # A composer's term counts in that sum by the product of "latest" and its own weight.
            by_product = by_goal * self._is_composer_term
            gradient[_LATEST] = float(by_product @ self._vector(self._own_weights, weights))
            by_own += by_product * self._vector([_LATEST], weights)
        return gradient | dict(zip(self._own_weights, by_own.tolist(), strict=True))

    # From the log-odds to the losses.

    def _losses(self, log_odds: np.ndarray) -> _Losses:
        surprise = self._surprise(log_odds)
        cost = self._objective.miss_cost
        if not cost:
            return surprise
        misses = self._misses(log_odds)
        return _Losses(
            surprise.by_turn + cost * misses.by_turn, surprise.slopes + cost * misses.slopes
        )

    def _surprise(self, log_odds: np.ndarray) -> _Losses:
        """Minus the log of the chance that a softmax gives to the right pictures."""
        from scipy.special import log_softmax, logsumexp

        log_chances = log_softmax(log_odds + np.log(np.maximum(self._stands_for, 1)), axis=1)
        log_right_chances = np.where(self._is_right, log_chances, -np.inf)
        log_right = logsumexp(log_right_chances, axis=1, keepdims=True)
        floor = self._objective.hopeless_chance
        log_floored = np.logaddexp(log_right, math.log(floor)) if floor else log_right
        pushed_down = np.exp(log_chances + log_right - log_floored)
        pulled_up = np.exp(log_right_chances - log_floored)
        return _Losses(-log_floored[:, 0], pushed_down - pulled_up)

    def _misses(self, log_odds: np.ndarray) -> _Losses:
        """How far the page falls short: by lacking the one right picture, or by its wrong ones."""
        # The page's edge is its last picture. A lone right one must beat that of the others' page.
        is_lone_target = self._is_right & ~self._wants_many[:, None]
        rivals = np.where(is_lone_target, _MASKED, log_odds)
        rows = np.arange(len(rivals))
        edge_columns = np.argsort(-rivals, axis=1)[rows, self._page_sizes - 1]
        edges = rivals[rows, edge_columns]
        on_page = _sigmoid((log_odds - edges[:, None]) / _EDGE_SOFTNESS)

        found = (on_page * self._is_right).sum(axis=1)
        shown = np.maximum(on_page.sum(axis=1), _LEAST_ON_PAGE)
        right_share = found / shown
        misses = np.where(self._wants_many, 2 * (1 - right_share), 1 - found)

        by_on_page = np.where(
            self._wants_many[:, None],
            2 * (right_share[:, None] - self._is_right) / shown[:, None],
            -1.0 * self._is_right,
        )
        slopes = by_on_page * on_page * (1 - on_page) / _EDGE_SOFTNESS
        # To raise the edge is to lower every picture. A masked edge does not move.
        slopes[rows, edge_columns] -= slopes.sum(axis=1) * (edges > _MASKED)
        return _Losses(misses, slopes)


def _sigmoid(values: np.ndarray) -> np.ndarray:
    return np.asarray((1 + np.tanh(values / 2)) / 2)  # Unlike exp, tanh cannot overflow.


def _bounds(start: float, least_size: float | None) -> tuple[float | None, float | None]:
    """The lowest and highest values that a weight may take. None is no limit."""
    if least_size is None:
        return None, None
    if start >= 0:
        return min(start, least_size), None
    return None, max(start, -least_size)
