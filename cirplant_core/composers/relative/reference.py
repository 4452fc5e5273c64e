"""What a sentence's "it", "them" and "same" stand for, read off the reference."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby

import numpy as np

from ...encoders import TextImageEncoder
from ...index import VectorIndex
from ...language.cues import COUNTS, KINDS, PRONOUNS, VIEWS
from ...language.reader import ACTIVITY, PLACE, Part, Reading, Wording
from ...language.subjects import implied_parts, noun, subject_in
from ...language.words import content_words
from .vocabulary import (
    ANIMAL_ACTIVITIES,
    COLOURS,
    COMMON_PLACES,
    HUMAN_ACTIVITIES,
    IDLE,
    PLACES,
    SHARED_ACTIVITIES,
    SUBJECT_PHRASES,
    SUBJECTS,
    Subject,
    phrase_vectors,
)

# These are cosines.
_PLAINLY_THERE = 0.04  # By how much a place must beat the mean of all places, to be named.
_RARER_PLACE = 0.01  # By how much such a place must beat a common one.
_PLAINLY_BUSY = 0.015  # By how much an activity must beat just being there.
_SHARPNESS = 200  # Per cosine, in the mix of the places that a picture may show.
# "Just standing" is said of whatever the reference shows.
_ACTION = re.compile(r"(?:(?:just|now|still|only|both|all) )*\w{3,}ing\b", re.IGNORECASE)


def implies_subject(reading: Reading) -> bool:
    """Whether the sentence speaks of the reference's subject without naming it."""
    cues, changes = reading.cues(), reading.with_role("change")
    is_action = any(_ACTION.match(part.text) for part in changes)
    speaks_of_it = reading.is_relative or is_action or cues & {*COUNTS, *VIEWS}
    names_it = (cues | reading.cues("keep")) & {*KINDS, *PRONOUNS, "anyone"}
    return bool(changes and speaks_of_it and not names_it)


class Resolved:
    def __init__(
        self,
        encoder: TextImageEncoder,
        index: VectorIndex,
        reference: np.ndarray | None,
        reading: Reading,
    ) -> None:
        self._encoder, self._index, self._reference = encoder, index, reference
        self.reading = reading

    def _best(self, vectors: Sequence[np.ndarray] | np.ndarray) -> int:
        return int((np.asarray(vectors) @ self._reference).argmax())

    def _best_phrase(self, phrases: Sequence[str]) -> int:
        return self._best([phrase_vectors(self._encoder)[phrase] for phrase in phrases])

    @cached_property
    def subject(self) -> Subject | None:
        """What the reference is mainly of."""
        return None if self._reference is None else SUBJECTS[self._best_phrase(SUBJECT_PHRASES)]

    @cached_property
    def changes_subject(self) -> bool:
        """Whether the sentence says outright that the picture is to be of something else."""
        new, old = subject_in(self.reading), self.subject
        if not (new and new.is_announced and new.noun.kind and old):
            return False
        # With nothing else said of it, "a girl instead" means that the reference shows no girl.
        is_bare = new.is_swap and len(content_words(self.reading.wording.wanted)) == 1
        return (
            bool(self.reading.with_role("replace"))
            or is_bare
            or not new.noun.is_a(noun(old.singular))
            or old is SUBJECTS[0]
        )

    @cached_property
    def _keeps(self) -> list[Part]:
        """The kept parts, with those that a swap keeps without saying so."""
        implied = implied_parts(self.reading) if self.changes_subject else []
        return [*self.reading.with_role("keep"), *(Part("keep", text, ()) for text in implied)]

    @cached_property
    def _place_scores(self) -> np.ndarray | None:
        """None unless the reference's place is to stay."""
        if self._reference is None or not any(part.names_place for part in self._keeps):
            return None
        scores = self._scores(PLACES)
        scores -= scores.mean()
        scores[len(COMMON_PLACES) :] -= _RARER_PLACE
        return scores

    @cached_property
    def place(self) -> str | None:
        """Where the reference was taken, if that is to stay and is plain enough to be named."""
        scores = self._place_scores
        if scores is None or scores.max() < _PLAINLY_THERE:
            return None
        return PLACES[int(scores.argmax())]

    @cached_property
    def surroundings(self) -> np.ndarray | None:
        """A query for the place that is to stay, whether it can be named or not."""
        scores = self._place_scores
        if scores is None:
            return None
        vectors = np.stack([phrase_vectors(self._encoder)[place] for place in PLACES])
        return np.asarray(np.exp(_SHARPNESS * (scores - scores.max())) @ vectors)

    def _scores(self, phrases: Sequence[str]) -> np.ndarray:
        """Some phrases score high on any picture, so most of the collection's mean is taken out.

        Taking out all of it would hide the snow in a collection that has snow everywhere.
        """
        vectors = np.stack([phrase_vectors(self._encoder)[phrase] for phrase in phrases])
        return np.asarray(vectors @ (self._reference - 0.7 * self._index.mean))

    @cached_property
    def activity(self) -> str | None:
        """What is plainly being done in the reference, if that is to stay and the subject can."""
        if self._reference is None or not any(part.names_activity for part in self._keeps):
            return None
        new = subject_in(self.reading)
        kind = new.noun.kind if new else self.subject and self.subject.kind
        is_animal = bool(self.subject and self.subject.kind == "animal")
        is_named = bool(self.reading.with_role("replace"))
        if kind not in ("person", "animal") or (is_animal != (kind == "animal") and not is_named):
            return None
        activities = HUMAN_ACTIVITIES if kind == "person" else ANIMAL_ACTIVITIES
        activities = [*activities, *SHARED_ACTIVITIES]
        scores = self._scores(activities)
        is_plain = scores.max() - self._scores(IDLE).max() >= _PLAINLY_BUSY
        return activities[int(scores.argmax())] if is_plain else None

    @cached_property
    def subject_stays(self) -> bool:
        if self.changes_subject:
            return False
        gone = self.reading.cues("remove") | self.reading.cues("replace")
        gone |= {"person"} if "anyone" in gone else set()
        named = " ".join((*self.reading.wording.removed, *self.reading.wording.replaced)).lower()
        return bool(
            self.subject and self.subject.kind not in gone and self.subject.singular not in named
        )

    def _colour_of(self, thing: str) -> str:
        return COLOURS[self._best(self._encoder.encode_texts([f"a {c} {thing}" for c in COLOURS]))]

    def _kept(self, part: Part) -> str:
        """ "Same dog" is "white dog" beside a white one, unless the sentence names a colour."""
        if not (subject := self.subject):
            return "" if part.needs_picture else part.text
        if part.names_place:
            return self.place or ""
        if part.names_activity:
            return self.activity or ""
        if self.changes_subject and not part.needs_picture:
            return part.text
        if part.names_colour:
            return self._colour_of(subject.singular)
        thing = subject.singular if "it" in part.cues else part.text
        is_person = part.cues & {"person", "anyone"} or (
            "it" in part.cues and subject.kind == "person"
        )
        is_countable = part.cues & {*KINDS, "it"} or subject.singular in part.text.lower()
        # A person's colour would be read as their race.
        if is_person or not is_countable or "colour" in part.cues or self._is_recoloured():
            return thing
        return f"{self._colour_of(thing)} {thing}"

    def _is_recoloured(self) -> bool:
        """ "But black" gives the subject a colour, and "on green grass" does not."""
        for part in self.reading.with_role("change"):
            others = [word for word in part.words if word.cue not in ("colour", *PRONOUNS)]
            rest = content_words(" ".join(part.text[word.start : word.end] for word in others))
            if "colour" in part.cues and not rest:
                return True
        return bool(self.reading.cues() & {"paler", "duskier"})

    def _with_pronouns_named(self, part: Part) -> str:
        if not (self.subject and self.subject_stays):
            return part.text
        text = part.text
        for cue, run in groupby(reversed(part.words), lambda word: word.cue):
            if cue in PRONOUNS:
                words = list(run)
                named = self.subject.singular if cue == "it" else self.subject.plural
                text = text[: words[-1].start] + named + text[words[0].end :]
        return text

    @cached_property
    def _descriptions(self) -> dict[str, str]:
        return {part.text: self._kept(part) for part in self._keeps}

    @property
    def kept(self) -> dict[str, str]:
        """What each kept part stands for. Empty where it has no bearing on the ranking."""
        kept = {PLACE: "", ACTIVITY: ""} | self._descriptions
        if self.surroundings is not None and self.place is None:
            kept |= {part.text: part.text for part in self._keeps if part.names_place}
        return kept

    @cached_property
    def carried_over(self) -> list[str]:
        """What a new subject takes over from the old one: first its activity, then its place."""
        if not self.changes_subject:
            return [each for each in (self.activity, self.place) if each]
        kept = [self._descriptions[part.text] for part in self._keeps if not part.names_colour]
        return sorted(filter(None, dict.fromkeys(kept)), key=lambda text: text == self.place)

    @cached_property
    def _described(self) -> list[Part]:
        """The reading's parts, with each kept thing described."""
        parts = (
            Part("keep", self._descriptions[part.text], ()) if part.role == "keep" else part
            for part in self.reading.parts
        )
        return [part for part in parts if part.text]

    @cached_property
    def wording(self) -> Wording:
        """A new subject's words leave the place out, so it is found even where that has none."""
        unsaid = self.carried_over if self.changes_subject else []
        wording = Reading(
            tuple(part for part in self._described if part.text not in unsaid)
        ).wording
        if self.activity and self.changes_subject:
            return wording._replace(wanted=f"{wording.wanted} {self.activity}")
        return wording

    @cached_property
    def caption(self) -> str:
        """The wanted picture in words that stand alone: "two of them" -> "two dogs"."""
        cues, changes = self.reading.cues(), self.reading.with_role("change")
        kept = [part.text for part in self._described if part.role == "keep"]
        phrases = [text for text in kept if text not in self.carried_over]
        if self.subject and self.subject_stays and implies_subject(self.reading):
            is_plural = cues & {*COUNTS[1:], "more"}
            phrases.insert(0, self.subject.plural if is_plural else self.subject.singular)
        caption = ", ".join([*phrases, *map(self._with_pronouns_named, changes)])
        return " ".join([caption, *self.carried_over]).strip()

    def counted(self, words: np.ndarray) -> Subject | None:
        """What a number would be of: what the sentence names, or else the reference's subject."""
        cues, subject = self.reading.cues(), self.subject
        kinds = {"person"} if "anyone" in cues else cues & {*KINDS}
        if kinds and not (subject and subject.kind in kinds):
            vectors = phrase_vectors(self._encoder)
            fits = {each: vectors[each.phrase] @ words for each in SUBJECTS if each.kind in kinds}
            subject = max(fits, key=fits.__getitem__)
        elif not (kinds or self.subject_stays):
            return None
        # A man and a girl are two people.
        return SUBJECTS[0] if subject and subject.kind == "person" else subject
