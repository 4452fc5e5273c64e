"""The input of a CIRPLANT that starts at the blend: the encoder's vectors of a turn's parts."""

from collections.abc import Sequence

import numpy as np

from ..encoders import TextImageEncoder, unit
from ..index import VectorIndex
from ..language.reader import Wording, understand
from .base import WEIGHT
from .blend import Directions, blended_query, vectors_by_text
from .evidence import standardise
from .relative.vocabulary import as_caption, phrase_vectors

# The position of each part in a turn's readings. A checkpoint's weights depend on this order.
BLEND = 0
REFERENCE = 1
WANTED = 2
CAPTION = 3
REMOVED = 4
REPLACED = 5
PART_COUNT = 6

_LEAST_PICTURE_SCALE = 0.01
_MOST_PICTURE_SCALE = 3


def encoder_readings(
    index: VectorIndex,
    encoder: TextImageEncoder,
    references: np.ndarray,
    sentences: Sequence[str],
    weight: float,
) -> np.ndarray:
    """[turns, parts, width]: a query for each part, whose scores are in standard deviations.

    A part that a sentence lacks is all zeros. `weight` is the slider's position.
    """
    wordings = [understand(sentence).wording for sentence in sentences]
    texts = [text for wording in wordings for text in _texts_of(wording)]
    directions = Directions(phrase_vectors(encoder) | vectors_by_text(encoder, texts))
    readings = np.zeros((len(wordings), PART_COUNT, index.width), np.float32)
    for parts, reference, wording in zip(readings, unit(references), wordings, strict=True):
        parts[BLEND] = blended_query(index, directions, reference, wording, weight)
        parts[REFERENCE] = reference - index.mean
        if wording.wanted:
            parts[WANTED] = directions.of_words(wording.wanted)
            parts[CAPTION] = directions.of_words(as_caption(wording.wanted))
        parts[REMOVED] = sum(directions.of_thing(thing) for thing in wording.removed)
        parts[REPLACED] = sum(directions.of_thing(thing) for thing in wording.replaced)
        parts[:] = [standardise(index, part) for part in parts]

    # The person's slider scales what the picture and the words can add, as it does in the ranker.
    picture_scale = (1 - weight) / (1 - WEIGHT)
    readings[:, REFERENCE] *= np.clip(picture_scale, _LEAST_PICTURE_SCALE, _MOST_PICTURE_SCALE)
    readings[:, WANTED:] *= weight / WEIGHT
    return readings


def _texts_of(wording: Wording) -> list[str]:
    wanted = [wording.wanted, as_caption(wording.wanted)] if wording.wanted else []
    return [*wanted, *wording.removed, *wording.replaced]
