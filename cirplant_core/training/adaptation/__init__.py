"""Whatever it takes for the composer "cirplant" to do its best on a collection."""

import math
from typing import NamedTuple

from ...collection import Collection
from ...composers.closer.composer import Cirplant
from ...composers.closer.evidence import WEIGHTS
from ...datasets import SAMPLE, Pair
from ...dialogue.written_pairs import lasting_pairs
from ...progress import OnProgress
from ...search import Searcher
from .evidence_weights import CrossValidation, fitted_weights
from .sample import sample_is_trained, train_on_sample

_MOST_PAIRS = 1000


class LearningOutcome(NamedTuple):
    finished: bool
    pairs: int = 0  # The user's own.
    trial: CrossValidation | None = None  # None if they were too few to test a fit on.
    fitted: bool = False


def is_learnt(collection: Collection) -> bool:
    if collection.location == SAMPLE:
        return sample_is_trained(collection.encoder.space)
    return bool((learnt := collection.closer_look.learnt) and learnt.finished)


def _own_pairs(collection: Collection) -> list[Pair]:
    """Those written in Compare, and a CSV's. A benchmark's are for scoring, and are left alone."""
    dataset = collection.dataset
    pairs = [
        *(dataset.pairs if dataset and dataset.kind == "pairs" else ()),
        *lasting_pairs(collection),
    ]
    whole = [pair for pair in pairs if pair.target and all(n in collection for n in pair.members)]
    return whole[-_MOST_PAIRS:]


def learn(
    collection: Collection, minutes: float | None = None, progress: OnProgress | None = None
) -> LearningOutcome:
    """What is done before time runs out is kept, and the next call carries on."""
    collection.wait()
    if collection.location == SAMPLE:
        return LearningOutcome(train_on_sample(collection, minutes, progress))
    look = collection.closer_look
    if not look.cover(collection.index, progress, math.inf if minutes is None else 60 * minutes):
        return LearningOutcome(finished=False)
    pairs, searcher = _own_pairs(collection), Searcher(collection, Cirplant())
    weights, trial = fitted_weights(searcher, pairs, WEIGHTS, progress)
    look.record(weights=weights)
    return LearningOutcome(True, len(pairs), trial, bool(weights))
