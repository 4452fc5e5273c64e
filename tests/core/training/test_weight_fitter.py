"""The one fitter of the ranker's weights, on turns that are made up."""

import numpy as np
import pytest

from cirplant_core.ranking.terms import SAME_GOAL
from cirplant_core.training.weight_fitter import Objective, RankedTurn, Weight, WeightFitter

BLEND = Weight("collection", "blend")
TRAIL = Weight("collection", "trail")
PLAIN = Objective(penalty=0.01, rests_at_start=False)


def one_turn(objective, **settings):
    """Three pictures whose log-odds are 2, 1 and 0 at a weight of 1. The second is right."""
    turn = RankedTurn({"blend": np.array([2.0, 1, 0])}, np.array([False, True, False]), **settings)
    return WeightFitter("collection", [turn], objective)


def test_the_loss_by_hand():
    chance = np.e / (np.e**2 + np.e + 5)
    sampled = np.array([1, 1, 5])
    assert one_turn(PLAIN, stands_for=sampled).losses({BLEND: 1}) == pytest.approx(-np.log(chance))

    with_page = PLAIN._replace(miss_cost=3, hopeless_chance=0.1)
    on_page = 1 / (1 + np.exp(-(1 - 2) / 0.7))
    expected = 3 * (1 - on_page) - np.log(chance + 0.1)
    assert one_turn(with_page, stands_for=sampled).losses({BLEND: 1}) == pytest.approx(expected)


def test_a_weight_keeps_its_sign_only_if_asked_to():
    turn = RankedTurn({"blend": np.array([1.0, 0])}, np.array([False, True]))
    free = WeightFitter("collection", [turn], PLAIN)
    bounded = WeightFitter("collection", [turn], PLAIN._replace(least_size=0.1))
    assert free.fit({BLEND: 1})[BLEND] < 0
    assert bounded.fit({BLEND: 1})[BLEND] == pytest.approx(0.1)


def test_a_fixed_weight_counts_but_is_not_fitted():
    terms = {"blend": np.array([1.0, 0]), "trail": np.array([0, 1.0])}
    turn = RankedTurn(terms, np.array([False, True]))
    fitter = WeightFitter("collection", [turn], PLAIN, fixed={TRAIL: 2})
    assert fitter.count_firsts({BLEND: 1}) == 1
    assert fitter.count_firsts({BLEND: 3}) == 0
    assert list(fitter.fit({BLEND: 1})) == [BLEND]


def varied_turns():
    """Of several lengths and page sizes, with one right picture or many, and an earlier goal."""
    rng = np.random.default_rng(0)
    turns = []
    for number in range(120):
        size = 15 + number % 7
        wants_many = number % 3 == 0
        is_right = np.arange(size) < (4 if wants_many else 1)
        terms = {name: rng.normal(size=size) + is_right for name in ("blend", "trail", "joined")}
        if number % 2:
            terms[SAME_GOAL] = np.zeros(size)
        page_size = 5 if wants_many else 1 + number % 4
        stands_for = rng.integers(1, 4, size)
        turns.append(RankedTurn(terms, is_right, stands_for, 1 / 120, page_size, wants_many))
    return turns


def test_no_small_step_improves_on_a_fit():
    """A mistake in the written-out gradient would stop the fit short of the minimum."""
    objective = PLAIN._replace(miss_cost=3, hopeless_chance=2e-3)
    fitter = WeightFitter("collection", varied_turns(), objective)
    names = [BLEND, TRAIL, Weight(SAME_GOAL, "joined"), Weight(SAME_GOAL, "latest")]
    fitted = fitter.fit(dict.fromkeys(names, 0.5))

    def loss(weights):
        penalty = objective.penalty * sum(value**2 for value in weights.values())
        return fitter.losses(weights).mean() + penalty

    for name in names:
        for step in (-0.02, 0.02):
            assert loss(fitted | {name: fitted[name] + step}) > loss(fitted)
