"""Studies and evaluations share one interval, which a few alike subsets cannot make narrow."""

from itertools import combinations_with_replacement

import numpy as np
import pytest

from cirplant_core.evaluation.statistics import Clusters, Figure
from cirplant_core.study.report import alpha, recall_interval
from tests.core.study.test_study import items


def interval_of(scores):
    figure = Figure(np.array(scores, float), np.ones(len(scores)))
    return Clusters(range(len(scores))).intervals([figure])[0]


def test_a_study_of_three_perfect_subsets_gets_the_exact_binomial_interval():
    found = recall_interval(items(3), {number: ["1"] for number in range(3)})
    assert found == interval_of([100] * 3) == (pytest.approx(29.24, abs=0.01), 100)


@pytest.mark.parametrize("subsets", [3, 20])
def test_a_miss_never_narrows_the_interval_or_raises_its_lower_end(subsets):
    perfect_low, _ = interval_of([100] * subsets)
    for three in combinations_with_replacement([0, 200 / 3, 800 / 9, 100], 3):
        low, high = interval_of([*three, *[100] * (subsets - 3)])
        assert low <= perfect_low
        assert high - low >= 100 - perfect_low - 1e-6


def test_alpha_is_undefined_without_two_values_and_below_zero_for_steady_disagreement():
    assert alpha(items(2), {0: ["1"], 1: ["2"]}) is None
    assert alpha(items(2), {0: ["1", "1"], 1: ["1", "1"]}) is None
    assert alpha(items(2), {0: ["1", "1"], 1: ["2", "2"]}) == 1
    assert alpha(items(2), {0: ["1", "2"], 1: ["1", "2"]}) == pytest.approx(-0.5)
