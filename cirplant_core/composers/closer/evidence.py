"""CIRPLANT's evidence: the default's, and for the pictures that had a closer look, more."""

from collections.abc import Mapping, Sequence

import numpy as np

from ...collection import Features
from ...collection.closer_look import CloserLook
from ...encoders import TextImageEncoder
from ...encoders.closer import REGIONS, VECTOR
from ...index import VectorIndex, inner
from ...language.reader import Reading
from ..blend import Directions
from ..evidence import ReferenceImage, Terms, standard
from ..relative.evidence import RelativeEvidence
from ..relative.vocabulary import generic_vectors
from .expectation import expected, scenes_from
from .scene import COUNT_FACTS, LIGHT_FACT, SIDE_FACT, SIZE_FACT, facts

# These take the place of the ranker's weights for the same terms.
WEIGHTS = {
    "caption": 0.5,
    "resemblance": 0.25,
    "likeness": 0.25,
    "scale": 0.25,
    "large words": 2.0,
    "large likeness": 1.25,
    "same scene": 0.25,
    "numbers": 0.25,
    "framing": 0.5,
    "light": 0.25,
}
# What stands in for a term where a picture has had no closer look.
_STAND_INS = {"large words": "caption", "large likeness": "likeness"}
_LIKENESS_CAP = 3.0


class CloserEvidence(RelativeEvidence):
    def __init__(
        self,
        features: Features,
        encoder: TextImageEncoder,
        shown: ReferenceImage | None,
        reading: Reading,
        weight: float,
        *,
        look: CloserLook,
        weights: Mapping[str, float],
    ) -> None:
        super().__init__(features, encoder, shown, reading, weight)
        self._look, self.own_weights = look, weights
        self._row = row = self._row_of(shown) if shown else None
        tag = subject.kind if (subject := self._resolved.subject) else ""
        regions = None if row is None else row[REGIONS]
        self._unsaid, self._said = expected(regions, tag, reading.sentence)

    def _row_of(self, shown: ReferenceImage) -> np.ndarray:
        if shown.name:
            self._look.take(self._look.missing(self.gallery, [shown.name]))
            if shown.name in (looked_at := self._look.index(self.gallery)):
                return looked_at.vectors([shown.name])[0]
        return shown.encoded_by(self._look.encoder())

    def terms(self, names: Sequence[str], vectors: np.ndarray) -> Terms:
        terms, looked_at = super().terms(names, vectors), self._look.index(self.gallery)
        terms |= {name: terms[other] for name, other in _STAND_INS.items() if other in terms}
        covered = np.array([name in looked_at for name in names], bool)
        if not covered.any():
            return terms
        rows = looked_at.vectors(name for name in names if name in looked_at)
        closer = self._of_regions(rows[:, REGIONS])
        if self._probes:
            # An index of the sample alone, which is all that it takes to tell a usual score.
            usual = looked_at.derived("large vectors", lambda: _vectors_of(looked_at.sample))
            closer |= self._of_large_vectors(usual, rows[:, VECTOR])
        for name, values in closer.items():
            filled = np.array(terms.get(name, np.zeros(len(names))), np.float32)
            # Level with the rest on average, so that having been looked at is no advantage.
            level = 0 if covered.all() else filled[covered].mean() - values.mean()
            filled[covered] = values + level
            terms[name] = filled
        return terms

    def _of_regions(self, rows: np.ndarray) -> Terms:
        values = facts(scenes := scenes_from(rows))
        said, has_subject = self._said[values], scenes.area.any(axis=1)
        terms = {
            "numbers": said[:, COUNT_FACTS].sum(axis=1),
            "framing": np.where(has_subject, said[:, SIZE_FACT] + said[:, SIDE_FACT], 0),
            "light": said[:, LIGHT_FACT],
        }
        if self._row is not None and self._probes:
            terms["same scene"] = self._unsaid[values].sum(axis=1)
        return terms

    def _of_large_vectors(self, usual: VectorIndex, vectors: np.ndarray) -> Terms:
        def scores(query: np.ndarray) -> np.ndarray:
            return inner(vectors - usual.mean, standard(usual, query))

        large, caption = self._look.encoder().large, self._caption
        phrases = generic_vectors(large) | {caption: large.encode_texts([caption])[0]}
        terms = {"large words": scores(Directions(phrases).words(caption))}
        if self._row is not None:
            likeness = scores(self._row[VECTOR] - usual.mean)
            terms["large likeness"] = np.minimum(likeness, _LIKENESS_CAP)
        return terms


def _vectors_of(rows: np.ndarray) -> VectorIndex:
    return VectorIndex([""] * len(rows), rows[:, VECTOR])
