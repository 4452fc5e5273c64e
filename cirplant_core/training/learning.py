"""`cirplant learn`: a closer look at each picture, then a fit to the person's own pairs."""

import math
from typing import NamedTuple

from ..collection import Collection
from ..progress import OnProgress
from ..search import Searcher
from .evidence_weights import CrossValidation, fitted_weights
from .own_pairs import own_pairs

_MOST_PAIRS = 1000


class LearningOutcome(NamedTuple):
    finished: bool
    pairs: int = 0  # The person's own.
    trial: CrossValidation | None = None  # None if they were too few to test a fit on.


def learn(
    collection: Collection, minutes: float | None = None, progress: OnProgress | None = None
) -> LearningOutcome:
    """What is done before time runs out is kept, and the next call carries on."""
    collection.updater.wait()
    look = collection.closer_look
    if not look.cover(collection.index, progress, math.inf if minutes is None else 60 * minutes):
        return LearningOutcome(finished=False)
    pairs = own_pairs(collection)[-_MOST_PAIRS:]
    weights, trial = fitted_weights(Searcher(collection), pairs, progress)
    look.record(fitted=weights)
    return LearningOutcome(True, len(pairs), trial)
