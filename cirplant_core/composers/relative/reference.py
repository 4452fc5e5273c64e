"""What a sentence's "it", "them" and "same" stand for, judged from the reference's vector."""

import re
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from ...encoders import TextImageEncoder
from ...index import VectorIndex
from ...language.cues import COUNTS, KINDS, PRONOUNS, VIEWS
from ...language.reader import ACTIVITY, PLACE, Part, Reading, Wording
from ...language.sides import Placement, placements_in, without_sides
from ...language.subjects import implied_parts, noun, subject_in
from ...language.words import content_words
from .vocabulary import (
    ANIMAL_ACTIVITIES,
    COLOURS,
    COMMON_PLACES,
    HUMAN_ACTIVITIES,
    IDLE_POSES,
    PERSON,
    PLACES,
    SHARED_ACTIVITIES,
    SUBJECTS,
    Subject,
    main_subject,
    phrase_matrix,
    phrase_vectors,
)

# These three are differences of cosines.
_PLACE_MARGIN = 0.04  # A place is named only if it beats the mean of all places by this much.
_RARE_PLACE_HANDICAP = 0.01  # A rare place must beat a common one by this much.
_ACTIVITY_MARGIN = 0.015  # An activity must beat every idle pose by this much.
_PLACE_SHARPNESS = 200  # Logits for each unit of cosine, in mixing the places that may be shown.
# Some phrases score high on any picture, so most of the collection's mean is taken out of the
# reference. Taking out all of it would hide the snow in a collection that has snow everywhere.
_MEAN_SHARE = 0.7
# A phrase such as "just standing", which is said of whatever the reference shows.
_ACTION = re.compile(r"(?:(?:just|now|still|only|both|all) )*\w{3,}ing\b", re.IGNORECASE)


def implies_subject(reading: Reading) -> bool:
    """Whether the sentence speaks of the reference's subject without naming it."""
    changes = reading.with_role("change")
    if not changes:
        return False
    cues = reading.cues()
    names_subject = (cues | reading.cues("keep")) & {*KINDS, *PRONOUNS, "anyone"}
    if names_subject:
        return False
    is_action = any(_ACTION.match(part.text) for part in changes)
    is_count_or_view = bool(cues & {*COUNTS, *VIEWS})
    return reading.is_relative or is_action or is_count_or_view


class ResolvedSentence:
    """A sentence's reading, with what it leaves to the reference filled in.

    It takes the reference's vector, or None. What that is mainly of is judged from the vector,
    unless `subject` says.

    Attributes:
        subject: What the reference is mainly of.
        changes_subject: Whether the sentence says outright that it wants something else.
        place: The reference's place, if that is to stay and is plain enough to be named.
        surroundings: A query for the place that is to stay, whether it can be named or not.
        activity: What is plainly being done in the reference, if that is to stay.
        carried_over: The texts of what the result takes over from the reference, its place last.
        wording: The phrases for the blend.
        caption: The wanted picture in words that stand alone: "two dogs" for "two of them".
    """

    def __init__(
        self,
        encoder: TextImageEncoder,
        index: VectorIndex,
        reference: np.ndarray | None,
        reading: Reading,
        subject: Subject | None = None,
    ) -> None:
        self._encoder = encoder
        self._index = index
        self._reference = reference
        self._reading = reading

        # Each step reads the results of those above it.
        if subject is None and reference is not None:
            subject = main_subject(encoder, reference)
        self.subject = subject
        self.changes_subject = self._asks_for_other_subject()
        self._kept_parts = self._find_kept_parts()
        self.place: str | None = None
        self.surroundings: np.ndarray | None = None
        if reference is not None and any(part.names_place for part in self._kept_parts):
            self._find_place()
        self.activity = self._find_activity()
        self._descriptions = {part.text: self._describe(part) for part in self._kept_parts}
        self.carried_over = self._find_carried_over()
        self.wording = self._write_wording()
        self.caption = self._write_caption()

    def take_out_placements(self) -> list[Placement]:
        """Return where things are wanted, and leave those words out of the wording and caption."""
        subject = self.subject.singular if self.subject else ""
        placements = [
            Placement(thing or subject, side)
            for thing, side in placements_in(self.wording.wanted)
            if thing or subject
        ]
        if placements:
            thing = placements[0].thing
            self.wording = self.wording._replace(wanted=without_sides(self.wording.wanted) or thing)
            self.caption = without_sides(self.caption) or thing
        return placements

    def describe_kept(self) -> dict[str, str]:
        """What each kept part stands for. Empty where it has no bearing on the ranking."""
        descriptions = {PLACE: "", ACTIVITY: ""} | self._descriptions
        if self.surroundings is not None and self.place is None:
            # A place with no name still counts in the ranking.
            descriptions |= {part.text: part.text for part in self._kept_parts if part.names_place}
        return descriptions

    def counted_subject(self, words: np.ndarray) -> Subject | None:
        """What a number would be of: what the sentence names, or else the reference's subject.

        `words` is the query for what the sentence wants.
        """
        cues = self._reading.cues()
        named_kinds = {"person"} if "anyone" in cues else cues & {*KINDS}
        if not named_kinds and not self._subject_stays():
            return None
        subject = self.subject
        if named_kinds and not (subject and subject.kind in named_kinds):
            vectors = phrase_vectors(self._encoder)
            candidates = [each for each in SUBJECTS if each.kind in named_kinds]
            subject = max(candidates, key=lambda each: float(vectors[each.phrase] @ words))
        if subject and subject.kind == "person":
            return PERSON  # A man and a girl are two people.
        return subject

    # The subject.

    def _asks_for_other_subject(self) -> bool:
        new = subject_in(self._reading)
        if not (self.subject and new and new.is_announced and new.noun.kind):
            return False
        if self._reading.with_role("replace") or self.subject is PERSON:
            return True
        # With nothing else said of it, "a girl instead" means that the reference shows no girl.
        if new.is_swap and len(content_words(self._reading.wording.wanted)) == 1:
            return True
        return not new.noun.is_a(noun(self.subject.singular))

    def _subject_stays(self) -> bool:
        """Whether the reference has a subject that is neither changed, removed nor replaced."""
        if not self.subject or self.changes_subject:
            return False
        gone_kinds = self._reading.cues("remove") | self._reading.cues("replace")
        if "anyone" in gone_kinds:
            gone_kinds.add("person")
        wording = self._reading.wording
        gone_text = " ".join(wording.removed + wording.replaced).lower()
        return self.subject.kind not in gone_kinds and self.subject.singular not in gone_text

    # The place and the activity.

    def _find_kept_parts(self) -> list[Part]:
        """The kept parts, with those that a swap keeps without saying so."""
        parts = list(self._reading.with_role("keep"))
        if self.changes_subject:
            parts += [Part("keep", text, ()) for text in implied_parts(self._reading)]
        return parts

    def _score_phrases(self, phrases: Sequence[str]) -> np.ndarray:
        """How well each stock phrase fits the reference."""
        centred = self._reference - _MEAN_SHARE * self._index.mean
        return np.asarray(phrase_matrix(self._encoder, phrases) @ centred)

    def _find_place(self) -> None:
        """Set `surroundings`, and `place` if one stands out."""
        scores = self._score_phrases(PLACES)
        scores -= scores.mean()
        scores[len(COMMON_PLACES) :] -= _RARE_PLACE_HANDICAP
        shares = np.exp(_PLACE_SHARPNESS * (scores - scores.max()))
        self.surroundings = shares @ phrase_matrix(self._encoder, PLACES)
        if scores.max() >= _PLACE_MARGIN:
            self.place = PLACES[int(scores.argmax())]

    def _find_activity(self) -> str | None:
        if not self.subject or not any(part.names_activity for part in self._kept_parts):
            return None
        new = subject_in(self._reading)
        kind = new.noun.kind if new else self.subject.kind
        if kind not in ("person", "animal"):
            return None
        # An activity passes to or from an animal only if the sentence names what is replaced.
        crosses_kinds = (self.subject.kind == "animal") != (kind == "animal")
        if crosses_kinds and not self._reading.with_role("replace"):
            return None
        own_activities = HUMAN_ACTIVITIES if kind == "person" else ANIMAL_ACTIVITIES
        activities = own_activities + SHARED_ACTIVITIES
        scores = self._score_phrases(activities)
        if scores.max() - self._score_phrases(IDLE_POSES).max() < _ACTIVITY_MARGIN:
            return None
        return activities[int(scores.argmax())]

    def _find_carried_over(self) -> list[str]:
        if not self.changes_subject:
            return [text for text in (self.activity, self.place) if text]
        kept = [self._descriptions[part.text] for part in self._kept_parts if not part.names_colour]
        distinct = [text for text in dict.fromkeys(kept) if text]
        return sorted(distinct, key=lambda text: text == self.place)

    # What a kept part stands for.

    def _describe(self, part: Part) -> str:
        """Beside a white dog, "same dog" is "white dog", unless the sentence names a colour."""
        subject = self.subject
        if not subject:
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
        if self._takes_colour(part, subject):
            return f"{self._colour_of(thing)} {thing}"
        return thing

    def _takes_colour(self, part: Part, subject: Subject) -> bool:
        """Whether the kept thing is to be described by its colour in the reference."""
        names_person = bool(part.cues & {"person", "anyone"})
        points_at_person = "it" in part.cues and subject.kind == "person"
        if names_person or points_at_person:
            return False  # A person's colour would be read as their race.
        if "colour" in part.cues or self._recolours_subject():
            return False
        return bool(part.cues & {*KINDS, "it"}) or subject.singular in part.text.lower()

    def _recolours_subject(self) -> bool:
        """Whether the subject gets a colour, as by "but black" and not by "on green grass"."""
        for part in self._reading.with_role("change"):
            others = [word for word in part.words if word.cue not in ("colour", *PRONOUNS)]
            other_text = " ".join(part.text[word.start : word.end] for word in others)
            if "colour" in part.cues and not content_words(other_text):
                return True
        return bool(self._reading.cues() & {"paler", "duskier"})

    def _colour_of(self, thing: str) -> str:
        vectors = self._encoder.encode_texts([f"a {colour} {thing}" for colour in COLOURS])
        return COLOURS[int((vectors @ self._reference).argmax())]

    # The texts to encode.

    def _described_parts(self) -> list[Part]:
        """The reading's parts, with each kept one replaced by what it stands for."""
        parts = []
        for part in self._reading.parts:
            if part.role == "keep":
                part = Part("keep", self._descriptions[part.text], ())
            if part.text:
                parts.append(part)
        return parts

    def _write_wording(self) -> Wording:
        parts = self._described_parts()
        if not self.changes_subject:
            return Reading(tuple(parts)).wording
        # The place is left out, so that a new subject is found even if it is never in that place.
        parts = [part for part in parts if part.text not in self.carried_over]
        wording = Reading(tuple(parts)).wording
        if self.activity:
            return wording._replace(wanted=f"{wording.wanted} {self.activity}")
        return wording

    def _write_caption(self) -> str:
        subject = self.subject if self._subject_stays() else None
        phrases = []
        if subject and implies_subject(self._reading):
            is_plural = self._reading.cues() & {*COUNTS[1:], "more"}
            phrases.append(subject.plural if is_plural else subject.singular)
        for part in self._described_parts():
            if part.role == "keep" and part.text not in self.carried_over:
                phrases.append(part.text)
        for part in self._reading.with_role("change"):
            phrases.append(_replace_pronouns(part, subject) if subject else part.text)
        return " ".join([", ".join(phrases), *self.carried_over]).strip()


def _replace_pronouns(part: Part, subject: Subject) -> str:
    """The part's text, with the subject's noun in place of each pronoun, such as "of them"."""
    text = part.text
    # From the end, so that the positions of the words before stay right.
    for cue, run in groupby(reversed(part.words), lambda word: word.cue):
        if cue in PRONOUNS:
            words = list(run)
            name = subject.singular if cue == "it" else subject.plural
            text = text[: words[-1].start] + name + text[words[0].end :]
    return text
