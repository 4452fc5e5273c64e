"""What a composer knows of how well each picture answers one turn, as named terms."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..encoders import Encoder
from ..index import VectorIndex, inner

Terms = dict[str, np.ndarray]  # Each kind of evidence, with a value for each picture.


class ReferenceImage(NamedTuple):
    feature: np.ndarray
    name: str | None  # None for an upload or a part.
    encoded_by: Callable[[Encoder], np.ndarray]
    is_part: bool = False


def standard(index: VectorIndex, query: np.ndarray) -> np.ndarray:
    """The query, scaled so that its scores come in standard deviations."""
    return np.asarray(query / max(index.spread(query), 1e-6))


def deviations(index: VectorIndex, vectors: np.ndarray, query: np.ndarray) -> np.ndarray:
    """How many standard deviations above the collection's mean each picture scores."""
    query = standard(index, query)
    return np.asarray(inner(vectors, query) - index.mean @ query)


def softplus(values: np.ndarray) -> np.ndarray:
    """Like max(0, value), with a rounded corner."""
    return np.asarray(np.logaddexp(0, values))


class Evidence:
    """Most composers have one term, which is the score of their query."""

    # By the ranker's table, "collection" or "subset". These take the place of its weights.
    own_weights: Mapping[str, Mapping[str, float]] = {}

    of_words_alone: np.ndarray | None = None  # A query for what is wanted, if it has made one.

    def __init__(self, gallery: VectorIndex, query: np.ndarray) -> None:
        self.gallery = gallery
        # The terms that are linear in a picture's vector, and so can be looked up in the index.
        self.queries = {"query": query}

    @property
    def words(self) -> np.ndarray:
        """The query that owes most to the sentence and least to the reference."""
        return self.queries.get("caption", next(iter(self.queries.values())))

    def terms(self, names: Sequence[str], vectors: np.ndarray) -> Terms:
        return self.of_this_turn(names, vectors) | self.of_any_turn(vectors)

    def of_any_turn(self, vectors: np.ndarray) -> Terms:
        """The terms that owe nothing to what was said, so that earlier turns can leave them out."""
        return {}

    def of_this_turn(self, names: Sequence[str], vectors: np.ndarray) -> Terms:
        return {name: deviations(self.gallery, vectors, q) for name, q in self.queries.items()}
