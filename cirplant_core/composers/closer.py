"""The default composer, which adds a larger encoder's evidence once `cirplant learn` has run."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ..collection import CloserLook, Collection, Features
from ..encoders import TextImageEncoder
from ..index import VectorIndex
from ..language.reader import Reading
from ..progress import OnProgress
from .blend import Directions, vectors_by_text
from .evidence import Evidence, ReferenceImage, Terms, deviations
from .relative import Relative
from .relative.evidence import RelativeEvidence
from .relative.vocabulary import generic_vectors

_MOST_BEFORE_SEARCH = 8  # New pictures. More than these are looked at in the background.
_LEAST_LOOKED_AT = 30  # Pictures. Fewer do not show what a high score is.
_LIKENESS_CAP = 3.0  # In standard deviations. Beyond it are copies, which nobody asked for.


def _usable_look(features: Features) -> CloserLook | None:
    """None before learning has begun, and wherever the larger encoder cannot be had."""
    look = features.closer_look
    return look if look and look.is_usable() else None


class RelativeWithCloserLook(Relative):
    """Until `cirplant learn` has run on a collection, it ranks just as `Relative` does."""

    def features_of(self, collection: Collection, progress: OnProgress | None = None) -> Features:
        """Also extends a finished closer look to new pictures.

        A caller that gives `progress` is able to wait, however many of them there are.
        """
        features = super().features_of(collection, progress)
        look = _usable_look(features)
        if not look or not look.is_finished:
            return features
        if look.job.progress or look.job.failure or collection.progress:
            return features
        new_pictures = look.missing(features.index)
        if progress or len(new_pictures) <= _MOST_BEFORE_SEARCH:
            look.take(new_pictures, progress)
        else:
            look.start(partial(look.take, new_pictures))
        return features

    def warm_up(self, features: Features) -> None:
        super().warm_up(features)
        look = _usable_look(features)
        if look:
            look.encoder().encode_texts(["warming up"])

    def look_at(
        self, features: Features, names: Sequence[str], progress: OnProgress | None = None
    ) -> None:
        look = _usable_look(features)
        if look:
            look.take(look.missing(features.index, names), progress)

    def state(self, features: Features) -> str:
        look = _usable_look(features)
        if not look:
            return super().state(features)
        return f"{super().state(features)} {look.index(features.index).fingerprint} {look.learnt}"

    def notice(self, features: Features) -> str | None:
        look = features.closer_look
        if not look or not look.learnt:
            return None
        if not look.is_usable():
            return f"These results do without the closer look. {look.trouble}"
        missing = len(look.missing(features.index))
        if not missing:
            return None
        total = len(features.index)
        remedy = "It is under way." if look.job.progress else "`cirplant learn` does the rest."
        return f"{total - missing:,} of {total:,} pictures have had a closer look. {remedy}"

    def _evidence_of_reading(
        self, features: Features, reference: ReferenceImage | None, reading: Reading, weight: float
    ) -> Evidence:
        look = _usable_look(features)
        enough = min(_LEAST_LOOKED_AT, len(features.index) / 2)
        if not look or len(look.index(features.index)) < enough:
            return super()._evidence_of_reading(features, reference, reading, weight)
        encoder = self._text_encoder(features)
        return CloserEvidence(features, encoder, reference, reading, weight, look)


class CloserEvidence(RelativeEvidence):
    """The default's terms, and two more for the pictures that the larger encoder has seen.

    Each added term is the larger encoder's score less that of the collection's own encoder. So it
    moves weight from one encoder to the other, and is 0 where there was no closer look.
    """

    def __init__(
        self,
        features: Features,
        encoder: TextImageEncoder,
        reference: ReferenceImage | None,
        reading: Reading,
        weight: float,
        look: CloserLook,
    ) -> None:
        super().__init__(features, encoder, reference, reading, weight)
        self._look = look
        learnt = look.learnt
        self.own_weights = learnt.fitted if learnt else {}
        self._large_caption = None
        if "caption" in self.queries:
            self._large_caption = self._large_caption_query()
        self._large_reference = None
        if reference and "likeness" in self.queries:
            self._large_reference = self._large_vector_of(reference)

    def _large_caption_query(self) -> np.ndarray:
        encoder = self._look.encoder()
        encoded = vectors_by_text(encoder, [self._caption])
        return Directions(generic_vectors(encoder) | encoded).of_words(self._caption)

    def _large_vector_of(self, reference: ReferenceImage) -> np.ndarray | None:
        """None if its file cannot be read."""
        if reference.name is None:
            return reference.encoded_by(self._look.encoder())
        self._look.take(self._look.missing(self.gallery, [reference.name]))
        large_index = self._look.index(self.gallery)
        if reference.name not in large_index:
            return None
        return large_index.vectors([reference.name])[0]

    def of_this_turn(self, names: Sequence[str], vectors: np.ndarray) -> Terms:
        terms = super().of_this_turn(names, vectors)
        large_index = self._look.index(self.gallery)
        is_covered = np.array([name in large_index for name in names], bool)
        if not is_covered.any():
            return terms
        large_vectors = large_index.vectors(name for name in names if name in large_index)
        differences = self._differences(large_index, large_vectors, vectors[is_covered])
        for term, values in differences.items():
            if not is_covered.all():
                # Level with the rest on average, so that having been looked at is no advantage.
                values = values - values.mean()
            terms[term] = np.zeros(len(names), np.float32)
            terms[term][is_covered] = values
        return terms

    def _differences(
        self, large_index: VectorIndex, large_vectors: np.ndarray, own_vectors: np.ndarray
    ) -> Terms:
        """The added terms, given the same pictures' vectors from each encoder."""
        differences = Terms()
        if self._large_caption is not None:
            large = deviations(large_index, large_vectors, self._large_caption)
            own = deviations(self.gallery, own_vectors, self.queries["caption"])
            differences["large words"] = large - own
        if self._large_reference is not None:
            large = deviations(large_index, large_vectors, self._large_reference - large_index.mean)
            own = deviations(self.gallery, own_vectors, self.queries["likeness"])
            capped_large = np.minimum(large, _LIKENESS_CAP)
            differences["large likeness"] = capped_large - np.minimum(own, _LIKENESS_CAP)
        return differences
