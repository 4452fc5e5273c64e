"""What a CIRPLANT that starts at the blend is given: the encoder's vectors of a turn's parts."""

from collections.abc import Sequence

import numpy as np

from ..encoders import TextImageEncoder, unit
from ..index import VectorIndex
from ..language.reader import understand
from .base import WEIGHT
from .blend import Directions, blended_query
from .evidence import standard
from .relative.vocabulary import as_caption, phrase_vectors

# A checkpoint's weights depend on this order.
PARTS = ("blend", "reference", "wanted", "wanted as a caption", "removed", "replaced")
_MOST_BY_PICTURE = 3


def encoder_readings(
    index: VectorIndex,
    encoder: TextImageEncoder,
    references: np.ndarray,
    sentences: Sequence[str],
    weight: float,
) -> np.ndarray:
    """[turns, PARTS, width]: queries whose scores are in standard deviations, or else zeros."""
    wordings = [understand(sentence).wording for sentence in sentences]
    texts = [
        text
        for wanted, removed, replaced in wordings
        for text in (wanted, wanted and as_caption(wanted), *removed, *replaced)
        if text
    ]
    said = dict(zip(texts, encoder.encode_texts(texts), strict=True)) if texts else {}
    directions, nothing = Directions(phrase_vectors(encoder) | said), np.zeros(index.width)
    readings = np.empty((len(wordings), len(PARTS), index.width), np.float32)
    for reading, reference, wording in zip(readings, unit(references), wordings, strict=True):
        wanted, removed, replaced = wording
        parts = (
            blended_query(index, directions, reference, wording, weight),
            reference - index.mean,
            directions.words(wanted) if wanted else nothing,
            directions.words(as_caption(wanted)) if wanted else nothing,
            sum(map(directions.of, removed), nothing),
            sum(map(directions.of, replaced), nothing),
        )
        reading[:] = [standard(index, part.astype(np.float32)) for part in parts]
    # The person's slider scales what the picture and the words can add, as it does in the ranker.
    by_picture = np.clip((1 - weight) / (1 - WEIGHT), 0.01, _MOST_BY_PICTURE)
    readings[:, 1] *= by_picture
    readings[:, 2:] *= weight / WEIGHT
    return readings
