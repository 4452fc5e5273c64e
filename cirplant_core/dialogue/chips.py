"""One thing that a person wants, and the way from a sentence to chips and back."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal, NamedTuple

from ..language.phrases import Topic, join_phrases, phrases_in, topic_of
from ..language.reader import LEADS, Part, understand
from ..language.subjects import PREPOSITIONS, implied_parts, subject_of
from ..language.words import content_words
from ..ranking import Where
from ..search.labels import Label
from .moves import When
from .pictures import Picture

Kind = Literal["want", "avoid", "like", "unlike", "filter", "label"]
ALONE = "alone"  # The role of a rejection that leaves the picture's look-alikes where they are.
# The reader drops most of these. They say how a phrase is meant, and are no part of it.
_SIGNALS = re.compile(
    r"^(?:(?:now|also|plus|add|then|(?:what|how) about|let['’]?s (?:see|try|have|do)|try|show"
    r"(?: me)?|find(?: me)?|this time|(?:it|this|that)(?:['’]s| is| was| should be| must be)"
    r"|make (?:it|that|him|her)(?= an? (?!bit|little|lot))"
    r"|(?:the )?ones? (?:that|which|who) (?:is|are)"
    r"|was|were)(?:\s+|$))+"
    r"|(?:\s+(?:instead|too|as well|now|this time))+$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Chip:
    """One thing that a person wants or does not want. A chip made of words is called a wish.

    Members that docs/python.md leaves out are internal.
    """

    key: str  # From its content, never from its position.
    kind: Kind
    text: str
    # A wish's is one of the reader's LEADS, and a filter's is "when", "place" or "folder".
    role: str = field(default="", repr=False)
    turn: int = field(default=0, repr=False)  # How many sentences and taps there had been.
    round: int = field(default=0, repr=False)  # How many picks there had been.
    said_of: Picture | None = field(default=None, repr=False)  # The reference at that time.
    sentence: str = field(default="", repr=False)  # The one that a wish was read from.
    is_tapped: bool = field(default=False, repr=False)
    # Whether it was only to be understood, as the place is in "a woman instead".
    is_implied: bool = field(default=False, repr=False)
    picture: Picture | None = field(default=None, repr=False)
    label: Label | None = field(default=None, repr=False)
    when: When | None = field(default=None, repr=False)

    @property
    def is_wish(self) -> bool:
        """Whether it is words for the composer."""
        return self.kind in ("want", "avoid")

    @property
    def lead(self) -> str:
        """The words that are drawn before its text."""
        if self.role == "remove" and self.text.split()[0].lower() in PREPOSITIONS:
            return "not "
        leads = LEADS | {"keep": "keep ", "subject": ""}
        return leads[self.role] if self.is_wish else ""

    def __str__(self) -> str:
        return self.lead + self.text

    def reworded(self, text: str, role: str | None = None) -> "Chip":
        """Return a wish with other words, said at the same moment as this one."""
        new = wish(role or self.role, text)
        return replace(new, turn=self.turn, round=self.round, said_of=self.said_of)


def wish(role: str, text: str) -> Chip:
    """Return a chip for some words. `role` is one of the reader's LEADS."""
    kind: Kind = "avoid" if role in ("remove", "replace") else "want"
    name = "change" if role == "subject" else role
    return Chip(f"{name}:{text.lower()}", kind, text, role)


def picture_chip(kind: Literal["like", "unlike"], picture: Picture) -> Chip:
    text = "like this" if kind == "like" else "not this"
    return Chip(f"{kind}:{picture.hash}", kind, text, picture=picture)


def label_chip(label: Label) -> Chip:
    return Chip(f"label:{label.role}:{label.text.lower()}", "label", str(label), label=label)


def when_chip(when: When) -> Chip:
    key = f"when:{when.after}:{when.before}:{when.month}"
    return Chip(key, "filter", Where(**when.model_dump()).period, "when", when=when)


def filter_chip(role: Literal["place", "folder"], name: str) -> Chip:
    return Chip(f"{role}:{name}", "filter", name, role)


def _wishes_of(part: Part) -> Iterable[Chip]:
    if part.role == "change":
        tidied = (_SIGNALS.sub("", phrase).strip(" .!?") for phrase in phrases_in(part.text))
        return [wish("change", text) for text in tidied if _says_something(text)]
    text = "people" if part.cues == {"anyone"} and part.role != "keep" else part.text
    return [wish(part.role, text)]


def _says_something(text: str) -> bool:
    return bool(content_words(text) or not text.isascii() or understand(text).cues() - {"it"})


@lru_cache(maxsize=4096)  # Without it, a turn takes a fifth longer outside the encoder.
def wishes_in(sentence: str) -> tuple[Chip, ...]:
    """A sentence's own wishes, before anything overrules them."""
    reading = understand(sentence)
    wishes = [chip for part in reading.parts for chip in _wishes_of(part)]
    subject = subject_of(sentence)
    if subject and subject.is_announced:
        place = subject_place(wishes)
        if place is not None:
            wishes[place] = replace(wishes[place], role="subject")
    wishes += [replace(wish("keep", text), is_implied=True) for text in implied_parts(reading)]
    return tuple(replace(chip, sentence=sentence) for chip in distinct(wishes))


def subject_place(wishes: Sequence[Chip]) -> int | None:
    """Where the wish is that names what the picture is of. A living subject goes before a thing."""
    for any_thing in (False, True):
        for place, chip in enumerate(wishes):
            if chip.role in ("change", "subject") and subject_of(chip.text, any_thing=any_thing):
                return place
    return None


def distinct(chips: Iterable[Chip]) -> list[Chip]:
    """Of chips that say the same, the latest."""
    latest: dict[str, Chip] = {}
    for chip in chips:
        latest.pop(chip.key, None)
        latest[chip.key] = chip
    return list(latest.values())


class Sentence(NamedTuple):
    plain: str
    spelt_out: str  # For a composer that uses the reader, which then cannot take it otherwise.


def sentence_of(wishes: Sequence[Chip]) -> Sentence:
    """The wishes as one sentence. That is the person's own, for as long as it says just these."""
    if not wishes:
        return Sentence("", "")
    typed = wishes[-1].sentence
    if [chip.key for chip in wishes_in(typed)] == [chip.key for chip in wishes]:
        reading = understand(typed)
        return Sentence(plain=reading.sentence if reading.is_literal else typed, spelt_out=typed)
    parts = [chip for chip in wishes if chip.role == "keep"]
    changes = [chip for chip in wishes if chip.role in ("change", "subject")]
    if changes:
        parts.append(_as_one_wish(changes))
    parts += [chip for chip in wishes if chip.kind == "avoid"]
    stated = [part for part in parts if not part.is_implied]
    plain = [f"same {part.text}" if part.role == "keep" else str(part) for part in stated]
    spelt_out = [f"{part.role}: {part.text.replace(';', ',')}" for part in parts]
    return Sentence(", ".join(plain), "; ".join(spelt_out))


def _as_one_wish(changes: Sequence[Chip]) -> Chip:
    """Subject, activity and the rest: "a dog running on the beach" reads best in that order."""
    others = list(changes)
    place = subject_place(others)
    subject = [] if place is None else [others.pop(place)]
    others.sort(key=lambda chip: topic_of(chip.text) is not Topic.ACTIVITY)
    ordered = [*subject, *others]
    return wish(ordered[0].role, join_phrases(chip.text for chip in ordered))
