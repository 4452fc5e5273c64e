"""What a sentence's "it", "them" and "same" stand for, read off the reference."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby

import numpy as np

from ...encoders import TextImageEncoder
from ...index import VectorIndex
from ...language.cues import COUNTS, KINDS, PRONOUNS, VIEWS
from ...language.reader import Part, Reading, Wording, settings_in
from ...language.subjects import PREPOSITIONS, noun, subject_of
from ...language.words import content_words
from .vocabulary import COLOURS, PLACES, SUBJECT_PHRASES, SUBJECTS, Subject, phrase_vectors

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
        new, old = subject_of(self.reading.sentence), self.subject
        if not (new and new.is_announced and new.noun.kind and old):
            return False
        return (
            bool(self.reading.with_role("replace"))
            or not new.noun.is_a(noun(old.singular))
            or old is SUBJECTS[0]
        )

    @cached_property
    def place(self) -> str | None:
        """Where the reference was taken, if that is to stay."""
        reading, new = self.reading, subject_of(self.reading.sentence)
        if any("place" in part.cues for part in reading.with_role("keep")):
            stays = self.subject is not None
        else:
            wanted, removed, replaced = reading.wording
            names_place = PREPOSITIONS.intersection(wanted.lower().split()) - {"of"} or any(
                map(settings_in, (wanted, *removed, *replaced))
            )
            stays = bool(new and new.is_swap and self.changes_subject and not names_place)
        if not stays or self._reference is None:
            return None
        # Some places score high on any picture, so most of the collection's mean is taken out.
        # Taking out all of it would hide the snow in a collection that has snow everywhere.
        particular, vectors = (
            self._reference - 0.7 * self._index.mean,
            phrase_vectors(self._encoder),
        )
        return max(PLACES, key=lambda place: vectors[place] @ particular)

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
        if "place" in part.cues:
            return self.place or ""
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
    def parts(self) -> list[Part]:
        """The reading's parts, with each kept thing described."""
        described = (
            Part(part.role, self._kept(part), ()) if part.role == "keep" else part
            for part in self.reading.parts
        )
        parts = [part for part in described if part.text]
        if self.place and all(part.text != self.place for part in parts):
            parts.append(Part("keep", self.place, ()))
        return parts

    @cached_property
    def wording(self) -> Wording:
        """A new subject's words stand alone, so that it is found even where the place has none."""
        unsaid = self.place if self.changes_subject else None
        return Reading(tuple(part for part in self.parts if part.text != unsaid)).wording

    @cached_property
    def caption(self) -> str:
        """The wanted picture in words that stand alone: "two of them" -> "two dogs"."""
        cues, changes = self.reading.cues(), self.reading.with_role("change")
        phrases = [p.text for p in self.parts if p.role == "keep" and p.text != self.place]
        if self.subject and self.subject_stays and implies_subject(self.reading):
            is_plural = cues & {*COUNTS[1:], "more"}
            phrases.insert(0, self.subject.plural if is_plural else self.subject.singular)
        caption = ", ".join([*phrases, *map(self._with_pronouns_named, changes)])
        return f"{caption} {self.place or ''}".strip()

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
