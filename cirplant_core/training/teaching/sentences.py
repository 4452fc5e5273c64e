"""Writes sentences for a pair of pictures, from what the encoder sees to differ between them."""

import random
import re
from typing import NamedTuple

import numpy as np

from ...collection import Features
from ...composers.relative.vocabulary import (
    AXIS_CUES,
    Subject,
    best_phrase,
    cue_axis,
    main_subject,
)
from ...encoders import TextImageEncoder
from ...ranking.phrases.presence import Presence
from ...ranking.phrases.vocabulary import Phrase, phrases
from . import wordings

# How often each kind of clause is tried.
_CLAUSE_KINDS = {"added": 10, "compared": 6, "counted": 6, "removed": 2, "replaced": 1}
_CLAUSE_COUNTS = (1, 1, 2, 2, 2, 2, 3)  # A sentence draws its length from these.
_CHANCE_OF_KEEPING = 0.06  # That a sentence also says what stays the same.
_CHANCE_OF_MORE_OR_FEWER = 0.25  # In place of a number.
_CHANCE_OF_STATING = 0.4  # As in "at night", in place of "darker".
_NOTICEABLE_STEP = 0.7  # Along a scale, in standard deviations of the collection.
# People mention these differences so many times more readily than the others.
_SALIENCE = {"closer": 6, "farther": 6, "brighter": 2, "darker": 2, "front": 2, "side": 2}
_PROMPT_ENDS = re.compile(r"^a photo( of( a person| someone| something)?| taken)? |( in it)?\.$")
# Only these can be removed, since nobody says "without the sitting".
_NOUN_OPENINGS = ("a ", "with ", "wearing ")


class _Difference(NamedTuple):
    """What there is to say of one pair."""

    reference: np.ndarray
    target: np.ndarray
    subject: Subject  # The reference's.
    # For each stock phrase, how plainly the target gains or loses it. Once said, it is set to 0.
    gained: np.ndarray
    lost: np.ndarray


class SentenceWriter:
    """Writes sentences about the pictures of `features`, drawing its choices from `rng`."""

    def __init__(self, features: Features, rng: random.Random) -> None:
        assert isinstance(features.encoder, TextImageEncoder)
        self._encoder = features.encoder
        self._index = features.index
        self._rng = rng
        self._presence = Presence(features)
        self._axes = {cue: cue_axis(self._encoder, self._index, cue) for cue in AXIS_CUES}
        self._phrases = phrases()
        spoken = [_as_spoken(phrase) for phrase in self._phrases]
        self._is_removable = np.array([text.startswith(_NOUN_OPENINGS) for text in spoken])

    def write(self, reference: str, target: str) -> str:
        """A sentence that leads from one named picture to the other."""
        difference = self._compare(reference, target)
        count = self._rng.choice(_CLAUSE_COUNTS)
        clauses: list[str] = []
        while len(clauses) < count:
            clause = self._try_clause(difference)
            if clause:
                clauses.append(clause)
        change = ", ".join(dict.fromkeys(clauses))
        if self._rng.random() < _CHANCE_OF_KEEPING:
            wording = self._one_of(wordings.KEPT)
            return wording.format(one=difference.subject.singular, change=change)
        return change

    def _compare(self, reference: str, target: str) -> _Difference:
        reference_vector, target_vector = self._index.vectors([reference, target])
        clarity = self._presence.clarity([reference, target])
        in_reference, in_target = self._presence.chance(clarity, list(range(len(self._phrases))))
        return _Difference(
            reference_vector,
            target_vector,
            main_subject(self._encoder, reference_vector),
            gained=(in_target * (1 - in_reference)) ** 2,
            lost=(in_reference * (1 - in_target)) ** 2 * self._is_removable,
        )

    def _try_clause(self, difference: _Difference) -> str | None:
        """A clause of a random kind, or None if the pair does not differ in that way."""
        kind = self._rng.choices(list(_CLAUSE_KINDS), list(_CLAUSE_KINDS.values()))[0]
        if kind == "added":
            return self._addition(difference)
        if kind == "removed":
            return self._removal(difference)
        if kind == "replaced":
            return self._replacement(difference)
        if kind == "counted":
            return self._recount(difference)
        return self._comparison(difference)

    def _addition(self, difference: _Difference) -> str:
        new = self._draw_phrase(difference.gained)
        text = self._rng.choice([new.text, _as_spoken(new)])
        ways = wordings.ADDED_THING if text.startswith("a ") else wordings.ADDED
        return self._one_of(ways).format(text)

    def _removal(self, difference: _Difference) -> str:
        wording = self._one_of(wordings.REMOVED)
        return wording.format(self._draw_phrase(difference.lost).text)

    def _replacement(self, difference: _Difference) -> str:
        new = self._draw_phrase(difference.gained)
        old = self._draw_phrase(difference.lost)
        return self._one_of(wordings.REPLACED).format(new=_as_spoken(new), old=old.text)

    def _recount(self, difference: _Difference) -> str | None:
        subject = difference.subject
        before = best_phrase(self._encoder, subject.count_phrases, difference.reference)
        after = best_phrase(self._encoder, subject.count_phrases, difference.target)
        if before == after:
            return None
        if self._rng.random() < _CHANCE_OF_MORE_OR_FEWER:
            ways = wordings.MORE if after > before else wordings.FEWER
        else:
            ways = wordings.COUNTED[after]
        return self._one_of(ways).format(one=subject.singular, many=subject.plural)

    def _comparison(self, difference: _Difference) -> str | None:
        change = difference.target - difference.reference
        steps = {cue: float(axis @ change) for cue, axis in self._axes.items()}
        cues = [cue for cue, step in steps.items() if step > _NOTICEABLE_STEP]
        if not cues:
            return None
        weights = [steps[cue] * _SALIENCE.get(cue, 1) for cue in cues]
        cue = self._rng.choices(cues, weights)[0]
        is_view = cue not in wordings.COMPARED
        if is_view or (cue in wordings.STATED and self._rng.random() < _CHANCE_OF_STATING):
            return self._one_of(wordings.STATED[cue])
        degree = self._one_of(wordings.DEGREES)
        return degree.format(self._one_of(wordings.COMPARED[cue]))

    def _draw_phrase(self, weights: np.ndarray) -> Phrase:
        """Draw a stock phrase, and zero the weights of its like, so that nothing is said twice."""
        number = self._rng.choices(range(len(weights)), (weights + 1e-12).tolist())[0]
        weights[self._presence.meanings.alike[number]] = 0
        return self._phrases[number]

    def _one_of(self, ways: str) -> str:
        return self._rng.choice(ways.split("|"))


def _as_spoken(phrase: Phrase) -> str:
    """The phrase's prompt as a person would say it: "wearing a hat", with no "a photo of"."""
    return _PROMPT_ENDS.sub("", phrase.prompt)
