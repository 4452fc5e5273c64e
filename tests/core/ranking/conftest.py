import pytest

from cirplant_core.composers import open_composer
from cirplant_core.ranking import Ranker, Request
from tests.support import fakes


@pytest.fixture(scope="package")
def spotted(open_shared):
    return open_shared(fakes.make_spotted_photos, model="parted")


@pytest.fixture
def ranker(shared_photos):
    """Makes a ranker for a turn. The other arguments are the request's."""

    def make(turn, *, composer="relative", without=(), **request):
        chosen = open_composer(composer)
        return Ranker(chosen, chosen.features_of(shared_photos), Request(turn, **request), without)

    return make
