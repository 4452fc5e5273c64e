"""The paper's baselines, in the forms that need no training."""

import zlib
from collections.abc import Sequence

import numpy as np

from ..collection import Features
from ..encoders import unit
from ..index import VectorIndex
from .base import WEIGHT, Composer
from .blend import Blend

_RANDOM_WIDTH = 64
_CANDIDATE_SENTENCE = "as a candidate"  # Seeds a picture's own random vector.


def _seeds(references: np.ndarray | None, sentences: Sequence[str]) -> list[int]:
    """A seed for each turn, so that it draws the same whatever else is in its batch."""
    seeds = []
    for number, sentence in enumerate(sentences):
        picture = b"" if references is None else references[number].tobytes()
        seeds.append(zlib.crc32(picture + sentence.encode()))
    return seeds


def random_references(
    features: Features, references: np.ndarray | None, sentences: Sequence[str]
) -> np.ndarray:
    """For each turn, the feature of a picture that is drawn to stand in for its reference."""
    rows = np.array(_seeds(references, sentences)) % len(features.index)
    return features.index.at(rows)


class Random(Composer):
    """Gives every query and every picture a random vector."""

    name = "random"
    title = "Random"
    description = "A baseline that ranks by chance."
    takes_words_alone = True

    def gallery(self, features: Features) -> VectorIndex:
        def draw(vectors: np.ndarray) -> np.ndarray:
            return self.queries(features, vectors, [_CANDIDATE_SENTENCE] * len(vectors))

        return features.index.derived("random", lambda: features.index.mapped(draw))

    def project(self, features: Features, feature: np.ndarray) -> np.ndarray:
        return self.queries(features, feature[None], [_CANDIDATE_SENTENCE])[0]

    def queries(
        self,
        features: Features,
        references: np.ndarray | None,
        sentences: Sequence[str],
        weight: float = WEIGHT,
    ) -> np.ndarray:
        seeds = _seeds(references, sentences)
        vectors = [np.random.default_rng(seed).normal(size=_RANDOM_WIDTH) for seed in seeds]
        return unit(np.stack(vectors))


class ImageOnly(Composer):
    """Its query is the reference."""

    name = "image-only"
    title = "Image only"
    description = "A baseline that ignores the sentence."

    def compose(self, references: np.ndarray, sentences: Sequence[str]) -> np.ndarray:
        return references


class TextOnly(Composer):
    """Its query is the whole sentence's vector."""

    name = "text-only"
    title = "Words only"
    description = "A baseline that ignores the reference."
    takes_words_alone = True

    def queries(
        self,
        features: Features,
        references: np.ndarray | None,
        sentences: Sequence[str],
        weight: float = WEIGHT,
    ) -> np.ndarray:
        return self._text_encoder(features).encode_texts(sentences)


class RandomImageText(Blend):
    """Shows how much of the blend's result is owed to the reference."""

    name = "random-image-text"
    title = "Random image + words"
    description = "A baseline: the blend, given a random image in place of the reference."

    def queries(
        self,
        features: Features,
        references: np.ndarray | None,
        sentences: Sequence[str],
        weight: float = WEIGHT,
    ) -> np.ndarray:
        stand_ins = random_references(features, references, sentences)
        return super().queries(features, stand_ins, sentences, weight)
