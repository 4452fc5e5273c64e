"""A second look at the best few, by a composer that wants the pictures themselves."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from .. import images
from ..collection import Features
from ..composers import Composer
from ..composers.outside_calls import checked_call
from ..errors import CirplantError
from ..index import Hit
from .request import Turn, Upload


def reranked_scores(
    composer: Composer, features: Features, turn: Turn, hits: Sequence[Hit]
) -> np.ndarray:
    """New scores for hits that are given best first. Those beyond the depth stay behind."""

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
    return np.concatenate([head, tail - tail[:1] + head.min() - 1])
