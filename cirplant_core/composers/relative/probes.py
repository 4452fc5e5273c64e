"""Evidence from the stock phrases alone: counts, views, comparisons and hubness, in one space."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from ...index import VectorIndex, inner
from ...language.cues import COUNTS, SCALES, VIEWS
from ...language.subjects import Noun, noun
from ..evidence import Terms, softplus, standard
from .vocabulary import ANYTHING, ENDS, OTHER_VIEWS, SUBJECTS, Subject

_SHARPNESS, _HUB_SHARPNESS = 100, 50  # Per cosine.
_TYPICAL_COUNTS = np.log([1, 2, 3, 7])
_MISCOUNTED = 0.05  # The chance that is left to a picture which seems to show another number.


def _log_sum_exp(values: np.ndarray) -> np.ndarray:
    peak = values.max(axis=-1)
    return np.asarray(peak + np.log(np.exp(values - peak[..., None]).sum(axis=-1)))


class Probes:
    def __init__(
        self,
        index: VectorIndex,
        phrases: Mapping[str, np.ndarray],
        reference: np.ndarray | None,
        cues: Collection[str],
        counted: Subject | None,
    ) -> None:
        self._index, self._phrases, self._reference = index, phrases, reference
        self._cues, self._counted = cues, counted
        ends = (pair for scale in SCALES for pair in (scale, scale[::-1]))
        self._scales = [self._axis(toward, [away]) for toward, away in ends if toward in cues]
        views = [self._axis(cue, OTHER_VIEWS[cue]) for cue in VIEWS if cue in cues]
        self.queries = {"view": np.sum(views, axis=0)} if views else {}

    def _vectors(self, phrases: Sequence[str]) -> np.ndarray:
        return np.stack([self._phrases[phrase] for phrase in phrases])

    def _axis(self, toward: str, away: Sequence[str]) -> np.ndarray:
        behind = self._vectors([phrase for cue in away for phrase in ENDS[cue]]).mean(axis=0)
        return standard(self._index, self._vectors(ENDS[toward]).mean(axis=0) - behind)

    def hub(self, vectors: np.ndarray) -> np.ndarray:
        mean, spread = self._index.derived("usual hubness", self._usual_hubness)
        return (mean - self._hubness(vectors)) / spread

    def terms(self, vectors: np.ndarray) -> Terms:
        terms = Terms()
        if self._scales and self._reference is not None:
            steps = [inner(vectors, axis) - self._reference @ axis for axis in self._scales]
            terms["comparison"] = np.tanh(steps).sum(axis=0)
        return terms | self._counting(vectors)

    def subject(self, vectors: np.ndarray, wanted: Noun, words: np.ndarray) -> np.ndarray:
        """Near 0 for a picture of the wanted subject, and less the more it seems of another."""
        nouns = {each.phrase: noun(each.singular, each.kind) for each in SUBJECTS}
        own = [phrase for phrase, each in nouns.items() if each.is_a(wanted)]
        others = [phrase for phrase, each in nouns.items() if not each.may_be(wanted)]
        fit = (vectors @ (self._vectors(own) if own else words[None]).T).max(axis=1)
        margin = _SHARPNESS * (fit - (vectors @ self._vectors(others).T).max(axis=1))
        return -softplus(-margin)

    def _hubness(self, vectors: np.ndarray) -> np.ndarray:
        return _log_sum_exp(_HUB_SHARPNESS * (vectors @ self._vectors(ANYTHING).T))

    def _usual_hubness(self) -> tuple[float, float]:
        usual = self._hubness(self._index.sample)
        return float(usual.mean()), max(float(usual.std()), 0.1)

    def _counting(self, vectors: np.ndarray) -> Terms:
        if self._counted is None:
            return {}
        phrases = self._vectors(self._counted.counted)

        def chances(pictures: np.ndarray) -> np.ndarray:
            logits = _SHARPNESS * (pictures @ phrases.T)
            return np.asarray(np.exp(logits - _log_sum_exp(logits)[..., None]))

        found = chances(vectors)
        if asked := [place for place, cue in enumerate(COUNTS) if cue in self._cues]:
            return {"count": np.log(found[:, asked].sum(axis=1) + _MISCOUNTED)}
        if self._reference is None:
            return {}
        growth = (found - chances(self._reference[None])) @ _TYPICAL_COUNTS
        if "more" in self._cues or "fewer" in self._cues:
            return {"recount": np.tanh(3 * growth if "more" in self._cues else -3 * growth)}
        return {"same count": -np.abs(growth)}
