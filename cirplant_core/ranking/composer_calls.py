"""Hands a turn to a composer, whether its reference is an id or an upload."""

import threading
from collections.abc import Sequence
from functools import partial

import numpy as np
from cachetools import LRUCache, cached
from PIL import Image

from .. import images
from ..collection import Features
from ..composers import Composer
from ..composers.evidence import Evidence, ReferenceImage
from ..composers.outside_calls import checked_call
from ..encoders import Encoder
from ..encoders.parts import has_parts
from ..errors import CirplantError
from ..index import Hit
from .request import Turn, Upload


# Every turn after an upload needs its vector, and the encoder takes longer than the rest of a turn.
@cached(LRUCache(256), lambda upload, encoder: (upload.hash, encoder.space), threading.Lock())
def _encode_upload(upload: Upload, encoder: Encoder) -> np.ndarray:
    return np.asarray(encoder.encode_images([upload.pixels()])[0])


@cached(LRUCache(64), lambda upload, encoder: (upload.hash, encoder.space), threading.Lock())
def _encode_parts(upload: Upload, encoder: Encoder) -> np.ndarray:
    return np.asarray(encoder.encode_with_parts([upload.pixels()]).parts)


def parts_of_whole(features: Features, crop: Upload) -> np.ndarray:
    """One record, with the parts of the picture that this was cut from."""
    assert features.parts and features.encoder and crop.whole
    if crop.cut_from:
        stored = features.parts.read(features.index, features.index.rows([crop.cut_from]))
        if has_parts(stored).all():
            return stored
    return _encode_parts(crop.whole, features.encoder)


def _encode_file(features: Features, name: str, encoder: Encoder) -> np.ndarray:
    assert features.path_of
    pixels = images.load(features.path_of(name), images.WORKING_SIDE)
    return np.asarray(encoder.encode_images([pixels])[0])


def image_of(features: Features, picture: str | Upload | None) -> ReferenceImage | None:
    """The picture as a composer takes it.

    None if there is no picture, or if it is an upload and the features came without an encoder.
    """
    if isinstance(picture, str):
        feature = features.index.vectors([picture])[0]
        return ReferenceImage(feature, picture, partial(_encode_file, features, picture))
    if picture is None or features.encoder is None:
        return None
    encode = partial(_encode_upload, picture)
    return ReferenceImage(encode(features.encoder), None, encode, is_part=picture.box is not None)


def _reference_for(composer: Composer, features: Features, turn: Turn) -> ReferenceImage | None:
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
    """The composer's evidence on each turn, from one batch."""
    references = [_reference_for(composer, features, turn) for turn in turns]
    return composer.evidence(features, references, [turn.sentence for turn in turns], weight)


def reranked_scores(
    composer: Composer, features: Features, turn: Turn, hits: Sequence[Hit]
) -> np.ndarray:
    """New scores for hits that are given best first, from a composer that has `rerank`.

    The hits beyond its depth keep their order, behind all that it saw.
    """

    def pixels(picture: str | Upload) -> Image.Image:
        if isinstance(picture, Upload):
            return picture.pixels()
        if features.path_of is None:
            raise CirplantError(
                f"{composer.title} reranks pictures, and only their features are here. "
                "Name their folder with --images."
            )
        return images.load(features.path_of(picture), images.WORKING_SIDE)

    candidates = [pixels(hit.id) for hit in hits[: composer.rerank_depth]]
    reference = None if turn.reference is None else pixels(turn.reference)
    arguments = (reference, turn.sentence, candidates)
    head = checked_call(composer, "rerank", *arguments, shape=(len(candidates),))
    tail = np.array([hit.score for hit in hits[len(head) :]])
    behind_head = tail - tail[:1] + head.min() - 1
    return np.concatenate([head, behind_head])
