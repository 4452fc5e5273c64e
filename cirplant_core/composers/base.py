"""What every composer offers. docs/composers.md is the guide to writing one."""

from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image

from ..collection import Collection, Features, collection_features
from ..collection.anonymous import AnonymousCollection
from ..collection.features import Source
from ..encoders import TextImageEncoder, unit
from ..errors import CirplantError
from ..index import VectorIndex
from ..language.reader import understand
from ..progress import OnProgress
from .evidence import Evidence, ReferenceImage
from .image_tower import ImageTowerEncoder
from .outside_calls import checked_call, checked_vectors

WEIGHT = 0.85  # The words' share against the picture's, for composers that weigh them.
# One composer may serve several collections and threads, so it cannot hold their encoder itself.
_composing_in: ContextVar[Features] = ContextVar("features")


class Composer:
    """Reference + sentence -> a query. An image's score is its vector times the query.

    A subclass writes `compose`, and may add `encode_images` and `rerank`. Members that
    docs/composers.md leaves out are internal.
    """

    takes_words_alone = False
    tower: str | None = None
    tower_version: int | str = 1
    rerank_depth = 24
    weighs = False  # Whether it heeds the weight of the words against the picture.
    reads_parts = False  # Whether it uses the reader, and so takes a sentence that is spelt out.
    shares_words = False  # Whether its evidence has `of_words_alone`, which spares the encoder.
    feature_source: str | None = None  # What --features named.

    @cached_property
    def name(self) -> str:
        """What `open_composer` takes to make this one again."""
        return f"{type(self).__module__}:{type(self).__name__}"

    @cached_property
    def title(self) -> str:
        return type(self).__name__

    @cached_property
    def description(self) -> str:
        return (type(self).__doc__ or "A composer from outside cirplant.").strip().split("\n")[0]

    def compose(self, references: np.ndarray, sentences: Sequence[str]) -> Any:
        """Unit vectors [n, d] and n sentences -> queries [n, d]."""
        raise NotImplementedError("a composer must define this method")

    def encode_images(self, images: Sequence[Image.Image]) -> Any:
        """Its own image tower: n pictures -> vectors [n, d], cached under `tower`."""
        raise NotImplementedError("a composer that names a `tower` must define this method")

    def rerank(
        self, reference: Image.Image | None, sentence: str, candidates: Sequence[Image.Image]
    ) -> Any:
        """A score for each of the best `rerank_depth` pictures, which then sets their order."""
        raise NotImplementedError

    def encode_texts(self, sentences: Sequence[str]) -> np.ndarray:
        """For use in `compose`: the sentences as unit vectors in the references' space."""
        if (features := _composing_in.get(None)) is None:
            raise CirplantError("encode_texts works only while cirplant is calling compose.")
        return self._text_encoder(features).encode_texts(sentences)

    @property
    def reranks(self) -> bool:
        return type(self).rerank is not Composer.rerank

    @cached_property
    def own_encoder(self) -> ImageTowerEncoder | None:
        has_method = type(self).encode_images is not Composer.encode_images
        return (
            ImageTowerEncoder(self, self.tower, self.tower_version)
            if has_method or self.tower
            else None
        )

    def source_beside(self, space: str | None) -> Source:
        """The features to open, if any, where the encoder at hand has this space."""
        return self.own_encoder or self.feature_source

    def features_of(self, collection: Collection, progress: OnProgress | None = None) -> Features:
        source = self.source_beside(collection.encoder.space)
        if isinstance(collection, AnonymousCollection):
            return collection.features(source, progress)
        return collection_features(collection, source, progress)

    def gallery(self, features: Features) -> VectorIndex:
        """The space that the queries search."""
        index = features.index
        if features.is_unit:
            return index
        return index.projected("unit vectors", unit)

    def project(self, features: Features, feature: np.ndarray) -> np.ndarray:
        """Where a picture with this raw feature would lie in the gallery."""
        return unit(feature)

    def queries(
        self,
        features: Features,
        references: np.ndarray | None,
        sentences: Sequence[str],
        weight: float = WEIGHT,
    ) -> np.ndarray:
        """A unit query for each sentence. `references` holds one raw feature for each."""
        shape = (len(sentences), features.index.width)
        given = np.zeros(shape, np.float32) if references is None else unit(references)
        token = _composing_in.set(features)
        try:
            queries = checked_call(self, "compose", given, list(sentences), shape=shape)
        finally:
            _composing_in.reset(token)
        # With no reference and no words there is nothing to point at, so zeros are a fair answer.
        return unit(queries) if references is None else checked_vectors(self, "compose", queries)

    def evidence(
        self,
        features: Features,
        references: Sequence[ReferenceImage | None],
        sentences: Sequence[str],
        weight: float,
    ) -> list[Evidence]:
        """For each of a batch of turns, which all have a reference or all have none."""
        given = [reference.feature for reference in references if reference]
        queries = self.queries(features, np.stack(given) if given else None, sentences, weight)
        return [Evidence(self.gallery(features), query) for query in queries]

    def kept(
        self, features: Features, reference: np.ndarray | None, sentence: str
    ) -> Mapping[str, str]:
        """What each kept part of the sentence stands for, as "dog" may for "white dog".

        An empty text means nothing, and a part that is not listed means what it says.
        """
        return {}

    def wanted_vector(
        self, encoder: TextImageEncoder, sentence: str, *, has_reference: bool
    ) -> np.ndarray:
        """What the sentence asks for, from a text that its turn has encoded anyway."""
        return np.asarray(encoder.encode_texts([understand(sentence).wording.wanted])[0])

    def warm_up(self, features: Features) -> None:
        """Do now what the first search would otherwise wait for."""

    def look_at(
        self, features: Features, names: Sequence[str], progress: OnProgress | None = None
    ) -> None:
        """Find out whatever else it wants to know of these pictures before it compares them."""

    def state(self, features: Features) -> str:
        """Changes when the same question would be ranked otherwise."""
        return ""

    def notice(self, features: Features) -> str | None:
        """What a person should know about its ranking of the whole collection."""
        return None

    def is_truncated(self, features: Features, sentence: str) -> bool:
        """Whether the sentence is longer than this composer reads."""
        encoder = features.encoder
        return isinstance(encoder, TextImageEncoder) and encoder.is_truncated(sentence)

    def _text_encoder(self, features: Features) -> TextImageEncoder:
        if isinstance(features.encoder, TextImageEncoder):
            return features.encoder
        remedy = "Leave out --features, or fit a composer to them with `cirplant train`."
        raise CirplantError(
            f"{self.name} needs an encoder that puts words beside the images, and the features "
            f"{features.name!r} come without one. "
            + ("Encode the sentences with your own model." if self.own_encoder else remedy)
        )
