"""`cirplant learn`: a closer look at each picture, then a fit to the person's own pairs."""

import math
from typing import NamedTuple

from ..collection import Collection
from ..progress import OnProgress
from ..search import Searcher
from .evidence_weights import CrossValidation, fit_to_pairs
from .own_pairs import own_pairs

_MOST_PAIRS = 1000


class LearningOutcome(NamedTuple):
    """What `learn` did."""

    finished: bool
    pairs: int = 0  # How many of the person's own it read.
    trial: CrossValidation | None = None  # None if they were too few to test a fit on.


def learn(
    collection: Collection, minutes: float | None = None, progress: OnProgress | None = None
) -> LearningOutcome:
    """Take the closer look, and fit the default composer's weights to the person's pairs.

    What is done before `minutes` run out is kept, and the next call carries on.
    """
    collection.updater.wait()
    look = collection.closer_look
    seconds = math.inf if minutes is None else 60 * minutes
    if not look.cover(collection.index, progress, seconds):
        return LearningOutcome(finished=False)
    pairs = own_pairs(collection)[-_MOST_PAIRS:]
    fitted = fit_to_pairs(Searcher(collection), pairs, progress)
    look.record(fitted=fitted.weights)
    return LearningOutcome(finished=True, pairs=len(pairs), trial=fitted.trial)
