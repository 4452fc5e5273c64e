"""Asking a composer for its evidence on turns, whether their references are ids or uploads."""

import threading
from collections.abc import Sequence
from functools import partial

import numpy as np
from cachetools import LRUCache, cached

from .. import images
from ..collection import Features
from ..composers import Composer
from ..composers.evidence import Evidence, ReferenceImage
from ..encoders import Encoder
from ..errors import CirplantError
from .request import Turn, Upload


@cached(LRUCache(256), lambda upload, encoder: (upload.hash, encoder.space), threading.Lock())
def _encode_upload(upload: Upload, encoder: Encoder) -> np.ndarray:
    return np.asarray(encoder.encode_images([upload.pixels()])[0])


def _encode_file(features: Features, name: str, encoder: Encoder) -> np.ndarray:
    assert features.path_of
    pixels = images.load(features.path_of(name), images.WORKING_SIDE)
    return np.asarray(encoder.encode_images([pixels])[0])


def image_of(features: Features, picture: str | Upload | None) -> ReferenceImage | None:
    """None too for an upload, where the features came ready-made and nothing can encode it."""
    if isinstance(picture, str):
        feature = features.index.vectors([picture])[0]
        return ReferenceImage(feature, picture, partial(_encode_file, features, picture))
    if picture is None or features.encoder is None:
        return None
    encode = partial(_encode_upload, picture)
    return ReferenceImage(encode(features.encoder), None, encode, picture.is_part)


def reference_of(composer: Composer, features: Features, turn: Turn) -> ReferenceImage | None:
    """None only if the composer can go by this turn's sentence alone."""
    image = image_of(features, turn.reference)
    if image is not None or (turn.sentence and composer.takes_words_alone):
        return image
    if turn.reference is None:
        needs = "a sentence" if composer.takes_words_alone else "another composer"
        raise CirplantError(f"There is no reference yet. Choose a picture, or {needs}.")
    raise CirplantError(
        f"{composer.title} reads ready-made features, so it cannot take an upload. "
        "Choose a picture of the collection, or another composer."
    )


def evidence_on(
    composer: Composer, features: Features, turns: Sequence[Turn], weight: float
) -> list[Evidence]:
    references = [reference_of(composer, features, turn) for turn in turns]
    return composer.evidence(features, references, [turn.sentence for turn in turns], weight)
