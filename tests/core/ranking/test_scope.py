"""Which pictures may answer."""

from datetime import date

import numpy as np
import pytest

from cirplant_core import CirplantError, Where
from cirplant_core.ranking import Scope


def test_narrowing_keeps_the_tighter_dates_and_both_places():
    wide = Where(folder="trips", after=date(2018, 1, 1), before=date(2021, 1, 1), place="Italy")
    other = Where(after=date(2019, 1, 1), before=date(2022, 1, 1), place="Rome")
    assert wide.narrowed(other) == Where(
        folder="trips", after=date(2019, 1, 1), before=date(2021, 1, 1), place="Italy, Rome"
    )


@pytest.mark.parametrize("mistake", [{"after": "2019"}, {"place": 7}, {"folder": 7}])
def test_a_filter_of_the_wrong_type_gets_an_example(mistake):
    with pytest.raises(CirplantError, match="Give"):
        Where(**mistake)


def test_tiers_widen_from_the_most_names_to_all_that_is_admitted():
    scope = Scope(named=np.array([2, 1, 0, 2]), admitted=np.array([True, True, True, False]))
    assert [np.flatnonzero(tier).tolist() for tier in scope.tiers()] == [[0], [0, 1], [0, 1, 2]]


def test_the_count_leaves_out_what_is_filtered_or_marked(shared_photos):
    index = shared_photos.index
    red = index.below("red")
    assert Scope(admitted=red).count(index, {"red/snow-0.png", "blue/sea-0.png"}) == 8
    pins = ["red/snow-0.png", "red/sea-0.png", "blue/sea-0.png"]
    assert Scope(within=pins, admitted=red).count(index, {"red/snow-0.png"}) == 1
