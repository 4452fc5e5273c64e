"""The default's terms, and what the larger encoder says otherwise of the pictures that it saw."""

from collections.abc import Sequence

import numpy as np

from ...collection import Features
from ...collection.closer_look import CloserLook
from ...encoders import TextImageEncoder
from ...index import VectorIndex
from ...language.reader import Reading
from ..blend import Directions
from ..evidence import ReferenceImage, Terms, deviations
from ..relative.evidence import RelativeEvidence
from ..relative.vocabulary import generic_vectors

_LIKENESS_CAP = 3.0  # In standard deviations. Beyond it are copies, which nobody asked for.


class CloserEvidence(RelativeEvidence):
    """Each added term is the larger encoder's score less the collection's own encoder's.

    So it moves weight from one encoder to the other, and is 0 where there was no closer look.
    """

    def __init__(
        self,
        features: Features,
        encoder: TextImageEncoder,
        shown: ReferenceImage | None,
        reading: Reading,
        weight: float,
        look: CloserLook,
    ) -> None:
        super().__init__(features, encoder, shown, reading, weight)
        self.own_weights = look.learnt.fitted if look.learnt else {}
        self._look, large = look, look.encoder()
        self._words_in_large = self._reference_in_large = None
        if "caption" in self.queries:
            said = {self._caption: large.encode_texts([self._caption])[0]}
            self._words_in_large = Directions(generic_vectors(large) | said).words(self._caption)
        if shown and "likeness" in self.queries:
            self._reference_in_large = self._in_large(shown)

    def _in_large(self, shown: ReferenceImage) -> np.ndarray | None:
        if shown.name is None:
            return shown.encoded_by(self._look.encoder())
        self._look.take(self._look.missing(self.gallery, [shown.name]))
        looked_at = self._look.index(self.gallery)
        return looked_at.vectors([shown.name])[0] if shown.name in looked_at else None

    def of_this_turn(self, names: Sequence[str], vectors: np.ndarray) -> Terms:
        terms, looked_at = super().of_this_turn(names, vectors), self._look.index(self.gallery)
        covered = np.array([name in looked_at for name in names], bool)
        if not covered.any():
            return terms
        large = looked_at.vectors(name for name in names if name in looked_at)
        for name, values in self._differences(looked_at, large, vectors[covered]).items():
            terms[name] = np.zeros(len(names), np.float32)
            # Level with the rest on average, so that having been looked at changes no chances.
            terms[name][covered] = values - (0 if covered.all() else values.mean())
        return terms

    def _differences(self, looked_at: VectorIndex, large: np.ndarray, own: np.ndarray) -> Terms:
        def scores(query: np.ndarray, term: str) -> tuple[np.ndarray, np.ndarray]:
            usual = deviations(self.gallery, own, self.queries[term])
            return deviations(looked_at, large, query), usual

        differences = {}
        if (words := self._words_in_large) is not None:
            differences["large words"] = np.subtract(*scores(words, "caption"))
        if (reference := self._reference_in_large) is not None:
            likenesses = scores(reference - looked_at.mean, "likeness")
            differences["large likeness"] = np.subtract(*np.minimum(likenesses, _LIKENESS_CAP))
        return differences
