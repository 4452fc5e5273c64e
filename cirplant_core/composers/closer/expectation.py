"""What CIRPLANT's transformer expects of the target, from the words and the reference's regions."""

from pathlib import Path

import numpy as np

from ...encoders.detector import from_rows
from ...language.reader import states_of
from ...language.transformer import shipped_weights
from .scene import (
    FACT_SIZES,
    FACT_STARTS,
    REGION_KINDS,
    TOKEN_WIDTH,
    Scenes,
    fact_logits,
    picture_tokens,
)

WEIGHTS_FILE = Path(__file__).with_name("cirplant.safetensors")
# The detector may be sure of a subject and yet split its vote, as between dog and bear.
_CONFIDENT, _CONFIDENT_OF_SUBJECT = 0.8, 0.35
# COCO's ids. What is worn, held for sport or sat on is left out, as it is seldom the subject.
_CATEGORIES = {
    "person": [1],
    "animal": range(16, 26),
    "vehicle": range(2, 10),
    "thing": [44, 46, 47, *range(51, 62), 64, *range(72, 78), *range(84, 89)],
}
_KIND_OF = np.full(128, -1)
for _place, _kind in enumerate(REGION_KINDS):
    _KIND_OF[list(_CATEGORIES[_kind])] = _place


def scenes_from(rows: np.ndarray) -> Scenes:
    regions, light = from_rows(rows)
    kind = _KIND_OF[regions.category.astype(int)]
    confidence = np.where(kind >= 0, regions.confidence, 0)
    least = np.clip(confidence.max(axis=1, keepdims=True), _CONFIDENT_OF_SUBJECT, _CONFIDENT)
    area = np.where(confidence >= least, regions.width * regions.height, 0)
    return Scenes(np.maximum(kind, 0), regions.x, regions.y, area, light)


def _log_odds(tokens: np.ndarray) -> np.ndarray:
    weights = shipped_weights(WEIGHTS_FILE)
    (logits,) = fact_logits(weights, tokens[None])
    totals = np.add.reduceat(np.exp(logits + weights["usual"]), FACT_STARTS)
    return np.asarray(logits - np.log(totals).repeat(FACT_SIZES))


def expected(
    reference: np.ndarray | None, tag: str, sentence: str
) -> tuple[np.ndarray, np.ndarray]:
    """Log-odds for each value of each fact: the reference's own, and what the words add.

    `reference` is the detector's row, and `tag` the kind of the reference's subject.
    """
    picture = np.zeros((1, TOKEN_WIDTH), np.float32)
    if reference is not None:
        (picture,) = picture_tokens(scenes_from(reference[None]), [REGION_KINDS.index(tag)])
        picture = picture[picture.any(axis=1)]
    words = states_of(sentence)
    picture = np.pad(picture, ((0, 0), (words.shape[1], 0)))
    unsaid = _log_odds(picture)
    return unsaid, _log_odds(
        np.vstack([picture, np.pad(words, ((0, 0), (0, TOKEN_WIDTH)))])
    ) - unsaid
