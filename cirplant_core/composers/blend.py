"""The composer that needs no training: a point on the arc from the picture to the words."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from ..collection import Features
from ..encoders import unit
from ..index import VectorIndex, inner
from ..language.reader import Wording, understand
from .base import WEIGHT, Composer

# What all sentences have in common favours the same few pictures whatever is said.
GENERIC_PHRASES = ("a photo", "an image", "something", "a picture of something")
_GENERIC_SHARE = 0.5
_REPLACED_SHARE = 0.2
# To an encoder "people" is a crowd, and an ordinary photo has someone in it. So anyone at all is
# told from what else a photo can be of.
ANYONE = re.compile(r"people|persons?|humans?|(any|every)(one|body)")
_SOMEONE = ("a person", "a man", "a woman", "a child", "people")
_NO_ONE = ("an animal", "an object", "an empty landscape", "an empty room")
DIRECTION_PHRASES = GENERIC_PHRASES + _SOMEONE + _NO_ONE
_PULLS = (0.3, 0.4, 0.55, 0.7, 0.9, 1.1, 1.4, 1.8, 2.3, 3.0)
_SHOWS_IT = 0.03  # A picture that scores this much along a thing's direction has the thing in it.
_PAGE, _TOLERATED, _NEAR = 12, 3, 200


def slerp(start: np.ndarray, end: np.ndarray, share: float) -> np.ndarray:
    angle = np.arccos(np.clip(start @ end, -0.9999, 0.9999))
    return unit(np.sin((1 - share) * angle) * start + np.sin(share * angle) * end)


class Blend(Composer):
    name, title = "blend", "Blend"
    description = "Mixes the picture's vector with the sentence's. Needs no training."
    takes_words_alone = weighs = reads_parts = True

    def queries(
        self,
        features: Features,
        references: np.ndarray | None,
        sentences: Sequence[str],
        weight: float = WEIGHT,
    ) -> np.ndarray:
        encoder, wordings = self._text_encoder(features), [understand(s).wording for s in sentences]
        texts = [t for each in wordings for t in (each.wanted, *each.removed, *each.replaced) if t]
        if references is not None and not (texts and weight):
            return unit(references)
        texts += GENERIC_PHRASES + (_SOMEONE + _NO_ONE if any(map(ANYONE.fullmatch, texts)) else ())
        directions = Directions(dict(zip(texts, encoder.encode_texts(texts), strict=True)))
        pictures = [None] * len(wordings) if references is None else list(references)
        pairs = zip(pictures, wordings, strict=True)
        return np.stack(
            [blended_query(features.index, directions, *pair, weight) for pair in pairs]
        )


class Directions:
    """Where words and things lie, given the vectors of the phrases involved."""

    def __init__(self, vectors: Mapping[str, np.ndarray]) -> None:
        self._vectors = vectors
        self.generic = self._mean(GENERIC_PHRASES)

    def _mean(self, texts: Sequence[str]) -> np.ndarray:
        return np.asarray(np.mean([self._vectors[text] for text in texts], axis=0))

    def words(self, text: str) -> np.ndarray:
        return unit(self._vectors[text] - _GENERIC_SHARE * self.generic)

    def of(self, thing: str) -> np.ndarray:
        if ANYONE.fullmatch(thing):
            return unit(self._mean(_SOMEONE) - self._mean(_NO_ONE))
        return unit(self._vectors[thing] - self.generic)


def blended_query(
    index: VectorIndex,
    directions: Directions,
    reference: np.ndarray | None,
    wording: Wording,
    weight: float,
) -> np.ndarray:
    generic, direction, (wanted, removed, replaced) = directions.generic, directions.of, wording
    if not wanted:
        removed, replaced = (*removed, *replaced), ()
    if reference is None and not wanted:
        return -unit(np.sum([*map(direction, removed)], axis=0)) if removed else unit(generic)
    if reference is not None and not (wanted or removed):
        return unit(reference)
    # Less the collection's mean, a picture's vector holds what is particular to it.
    query = None if reference is None else unit(reference - index.mean)
    if wanted:
        words = unit(directions.words(wanted) - _REPLACED_SHARE * sum(map(direction, replaced)))
        query = words if query is None else slerp(query, words, weight)
    assert query is not None
    for thing in removed:
        query = _without(index, query, direction(thing))
    return query


def _without(index: VectorIndex, query: np.ndarray, thing: np.ndarray) -> np.ndarray:
    """Pull the query away from the thing, just far enough that its first page is rid of it."""
    near = np.concatenate([index.at(index.shortlist(query[None], _NEAR)), index.sample])
    scores, presence = inner(near, query), inner(near, thing)
    _, distinct = np.unique(scores, return_index=True)
    scores, presence = scores[distinct], presence[distinct]
    step = index.spread(query) / max(index.spread(thing), 1e-6)
    shows = presence > _SHOWS_IT
    page = max(1, min(_PAGE, int((~shows).sum())))
    for pull in _PULLS:
        best = np.argsort(pull * step * presence - scores)[:page]
        if shows[best].sum() <= _TOLERATED * page // _PAGE:
            break
    return unit(query - pull * step * thing)
