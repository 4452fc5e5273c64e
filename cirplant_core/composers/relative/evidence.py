"""The default composer's terms. docs/ranking.md explains each."""

from collections.abc import Sequence

import numpy as np

from ...collection import Features
from ...encoders import TextImageEncoder, unit
from ...language.reader import Reading
from ..blend import Directions, blended_query
from ..evidence import Evidence, ReferenceImage, Terms, deviations
from .probes import Probes
from .reference import Resolved
from .vocabulary import SUBJECT_PHRASES, phrase_vectors

_RESEMBLES_AT = 2.0  # In standard deviations of likeness.
_NEAR_COPY_FROM = 0.6  # A cosine, once the collection's mean is taken out.


def _softplus(values: np.ndarray) -> np.ndarray:
    return np.asarray(np.logaddexp(0, values))


class RelativeEvidence(Evidence):
    def __init__(
        self,
        features: Features,
        encoder: TextImageEncoder,
        shown: ReferenceImage | None,
        reading: Reading,
        weight: float,
    ) -> None:
        self.gallery, self._phrases = index, phrases = features.index, phrase_vectors(encoder)
        self._reference = reference = None if shown is None else unit(shown.feature)
        self._resolved = resolved = Resolved(encoder, reference, reading)
        wanted, removed, replaced = wording = resolved.wording
        self._caption = resolved.caption and f"a photo of {resolved.caption}."
        texts = [text for text in (wanted, *removed, *replaced, self._caption) if text]
        said = dict(zip(texts, encoder.encode_texts(texts), strict=True)) if texts else {}
        directions = Directions(phrases | said)

        self._removed = [*map(directions.of, removed)]
        self._replaced = [*map(directions.of, replaced)]
        self._probes = None
        blend = blended_query(index, directions, reference, wording, weight)
        self.queries = {"blend" if wanted else "blend without": blend}
        if not wanted:
            return
        self._words = directions.words(wanted)
        self.queries["caption"] = directions.words(self._caption)
        counted = resolved.counted(self._words)
        self._probes = Probes(index, phrases, reference, reading.cues(), counted, resolved.place)
        self.queries |= self._probes.queries
        if not (shown and resolved.subject and reference is not None):
            return
        if resolved.changes_subject:
            self.queries["surroundings"] = reference - self._typical_of(resolved.subject.phrase)
            self._replaced = self._replaced or [directions.of(resolved.subject.phrase)]
            return
        self.queries["likeness"] = reference - index.mean
        if reading.with_role("keep") or shown.is_part:
            self.queries["kept"] = self.queries["likeness"]
        if not resolved.names_subject:
            self.queries["same subject"] = directions.of(resolved.subject.phrase)

    def _typical_of(self, subject: str) -> np.ndarray:
        """The mean of the collection's pictures of this subject."""
        index = self.gallery

        def subjects() -> np.ndarray:
            phrases = np.stack([self._phrases[phrase] for phrase in SUBJECT_PHRASES])
            return np.asarray((index.sample @ phrases.T).argmax(axis=1))

        own = index.sample[index.derived("subjects", subjects) == SUBJECT_PHRASES.index(subject)]
        return np.asarray((own.sum(axis=0) + index.mean) / (len(own) + 1))

    def terms(self, names: Sequence[str], vectors: np.ndarray) -> Terms:
        index, terms = self.gallery, super().terms(names, vectors)
        if (likeness := terms.get("likeness")) is not None:
            if self._resolved.reading.is_relative:
                # "Closer" rules out what is unlike the reference. Another sentence may start anew.
                terms["tied"] = np.minimum(likeness, _RESEMBLES_AT)
            else:
                terms["resemblance"] = _softplus(2 * likeness - _RESEMBLES_AT) / 4
            cosines = unit(vectors - index.mean) @ unit(self.queries["likeness"])
            terms["near copy"] = _softplus(20 * (cosines - _NEAR_COPY_FROM)) / 2
        for name, things in (("removed", self._removed), ("replaced", self._replaced)):
            if things:
                shows = np.stack([deviations(index, vectors, thing) for thing in things])
                terms[name] = -_softplus(2 * shows - 1).sum(axis=0)
        if self._probes:
            terms |= self._probes.terms(vectors)
            shows = self._probes.presence(vectors, self._words)
            terms["new subject" if "surroundings" in terms else "shown"] = shows
        return terms
