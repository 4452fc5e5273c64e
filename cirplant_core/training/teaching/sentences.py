"""Sentences for a pair of pictures, from what the encoder sees to differ between them."""

import random
import re
from collections.abc import Iterator
from functools import cache

import numpy as np

from ...collection import Features
from ...composers.relative.vocabulary import (
    SUBJECT_PHRASES,
    SUBJECTS,
    Subject,
    phrase_vectors,
)
from ...encoders import TextImageEncoder
from ...ranking.phrases.presence import Presence
from ...ranking.phrases.vocabulary import Phrase, phrases
from . import wordings
from .directions import axes

# How often each kind of clause is tried, and how many clauses a sentence has.
_KINDS = {"added": 10, "compared": 6, "counted": 6, "removed": 2, "replaced": 1}
_LENGTHS = (1, 1, 2, 2, 2, 2, 3)
_KEEPS_SOMETHING = 0.06
_NOTICEABLE = 0.7  # A step along a scale, in standard deviations of the collection.
_SEEN_MOST = {"closer": 6, "farther": 6, "brighter": 2, "darker": 2, "front": 2, "side": 2}
_PROMPT_ENDS = re.compile(r"^a photo( of( a person| someone| something)?| taken)? |( in it)?\.$")


def _as_said(phrase: Phrase) -> str:
    """ "A photo of a person wearing a hat." is said as "wearing a hat"."""
    return _PROMPT_ENDS.sub("", phrase.prompt)


@cache
def _removable() -> np.ndarray:
    """Nouns, since nobody says "without the sitting"."""
    return np.array([bool(re.match("a |with |wearing ", _as_said(each))) for each in phrases()])


class SentenceWriter:
    def __init__(self, features: Features) -> None:
        assert isinstance(features.encoder, TextImageEncoder)
        self._index, self._presence = features.index, Presence(features)
        self._vectors = phrase_vectors(features.encoder)
        self._axes = axes(features)

    def _best(self, texts: list[str], picture: np.ndarray) -> int:
        return int(np.argmax([self._vectors[text] @ picture for text in texts]))

    def write(self, reference: str, target: str, rng: random.Random) -> str:
        before, after = self._index.vectors([reference, target])
        clarity = self._presence.clarity([reference, target])
        was, now = self._presence.chance(clarity, list(range(len(phrases()))))
        gained, lost = (now * (1 - was)) ** 2, (was * (1 - now)) ** 2 * _removable()
        subject = SUBJECTS[self._best(SUBJECT_PHRASES, before)]

        def one_of(ways: str) -> str:
            return rng.choice(ways.split("|"))

        def phrase(weights: np.ndarray) -> Phrase:
            (number,) = rng.choices(range(len(weights)), (weights + 1e-12).tolist())
            weights[self._presence.meanings.alike[number]] = 0  # Nothing is said twice.
            return phrases()[number]

        def clause(kind: str) -> str | None:
            if kind == "added":
                new = phrase(gained)
                said = rng.choice([new.text, _as_said(new)])
                return one_of(
                    wordings.ADDED_THING if said.startswith("a ") else wordings.ADDED
                ).format(said)
            if kind == "removed":
                return one_of(wordings.REMOVED).format(phrase(lost).text)
            if kind == "replaced":
                new, old = phrase(gained), phrase(lost)
                return one_of(wordings.REPLACED).format(new=_as_said(new), old=old.text)
            if kind == "counted":
                ways = self._recount(subject, before, after, rng)
                return ways and one_of(ways).format(one=subject.singular, many=subject.plural)
            cue = self._comparison(after - before, rng)
            if cue in wordings.STATED and (cue not in wordings.COMPARED or rng.random() < 0.4):
                return one_of(wordings.STATED[cue])
            return cue and one_of(wordings.DEGREES).format(one_of(wordings.COMPARED[cue]))

        def clauses() -> Iterator[str]:
            while True:
                if said := clause(rng.choices(list(_KINDS), list(_KINDS.values()))[0]):
                    yield said

        drawn = clauses()
        change = ", ".join(dict.fromkeys(next(drawn) for _ in range(rng.choice(_LENGTHS))))
        if rng.random() < _KEEPS_SOMETHING:
            return one_of(wordings.KEPT).format(one=subject.singular, change=change)
        return change

    def _recount(
        self, subject: Subject, before: np.ndarray, after: np.ndarray, rng: random.Random
    ) -> str | None:
        was, now = (self._best(subject.counted, picture) for picture in (before, after))
        if was == now:
            return None
        if rng.random() < 0.25:
            return wordings.MORE if now > was else wordings.FEWER
        return wordings.COUNTED[now]

    def _comparison(self, change: np.ndarray, rng: random.Random) -> str | None:
        steps = {cue: float(axis @ change) for cue, axis in self._axes.items()}
        cues = [cue for cue, step in steps.items() if step > _NOTICEABLE]
        weights = [steps[cue] * _SEEN_MOST.get(cue, 1) for cue in cues]
        return rng.choices(cues, weights)[0] if cues else None
