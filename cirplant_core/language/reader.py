"""A sentence -> what it keeps, changes, removes and compares, by a small learnt reader.

tools/reader trains it. A sentence can also spell its parts out, as in "keep: white dog; change:
on the beach; remove: ball", which is how a dialogue's chips reach the composer.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .cues import COMPARISONS, CUES, PRONOUNS, ROLES, SETTINGS
from .spelling import respelt
from .tokens import Span, word_pieces, word_spans
from .transformer import linear, shipped_weights, word_states
from .words import content_words

WEIGHTS_FILE = Path(__file__).with_name("reader.safetensors")
_SPELT_OUT = re.compile(r"(?:^|;)\s*(keep|change|subject|remove|replace):", re.IGNORECASE)
# "subject" is a change that names what the picture is now to be of.
LEADS = {
    "keep": "same ",
    "change": "",
    "subject": "now ",
    "remove": "no ",
    "replace": "instead of ",
}
# Kept parts that stand for where the reference was taken, and for what is being done in it.
PLACE = "place"
ACTIVITY = "activity"
_BATCH = 32
_CLAUSE_ENDS = frozenset(",;.!?，、。；！？")
_DENIAL = re.compile(r"(?:^|[,;.]|\bbut\b)\s*(not) (\w+)\s*(?=$|[,;.!])", re.IGNORECASE)
_DENIAL_ROLES = ((1, "drop"), (2, "remove"))
# After "not", these speak of the speaker or of the results, and name nothing to remove.
_HEDGES = frozenset(
    "sure certain important bothered fussy bad good right quite really exactly necessarily yet "
    "it this that these those them".split()
)
_JOINS = r"[\s:\-–—…]|\b(?:and|but)\b"
_LOOSE_ENDS = re.compile(rf"^(?:{_JOINS})+|(?:{_JOINS})+$", re.IGNORECASE)


class Wording(NamedTuple):
    """What is wanted, apart from what is removed: an encoder takes "no dog" to mean dog."""

    wanted: str
    removed: tuple[str, ...] = ()
    replaced: tuple[str, ...] = ()  # Things that give way to something in `wanted`.


class Word(NamedTuple):
    start: int
    end: int
    role: str
    cue: str


class Part(NamedTuple):
    role: str
    text: str
    words: tuple[Word, ...]  # Their positions count characters of `text`.

    @property
    def cues(self) -> set[str]:
        return {word.cue for word in self.words} - {""}

    @property
    def names_colour(self) -> bool:
        """As in "same colour", where "same white dog" gives one."""
        return bool(re.fullmatch("colou?rs?", self.text, re.IGNORECASE))

    @property
    def names_place(self) -> bool:
        """As in "same place" and "same spot"."""
        return "place" in self.cues or self.text == PLACE

    @property
    def names_activity(self) -> bool:
        return self.text.lower() in (ACTIVITY, "action")

    @property
    def needs_picture(self) -> bool:
        """Whether this part needs the reference to mean anything, as "same place" does."""
        is_open = self.names_place or self.names_activity or self.names_colour or "it" in self.cues
        return self.role == "keep" and is_open


@dataclass(frozen=True)
class Reading:
    parts: tuple[Part, ...]
    sentence: str = ""  # The sentence in plain words, even if it was spelt out as "keep: ...".
    is_literal: bool = False  # Whether it was, so that nothing more is to be read into it.

    def with_role(self, role: str) -> list[Part]:
        return [part for part in self.parts if part.role == role]

    def cues(self, role: str = "change") -> set[str]:
        return {cue for part in self.with_role(role) for cue in part.cues}

    @property
    def is_relative(self) -> bool:
        """Whether it means something only beside the picture."""
        return bool(self.with_role("keep") or self.cues() & {*COMPARISONS, *PRONOUNS})

    @property
    def wording(self) -> Wording:
        """The phrases to encode. Any word for a person, in any language, becomes "people"."""
        named = [p for p in self.with_role("keep") if not p.needs_picture]
        wanted = ", ".join(part.text for part in (*named, *self.with_role("change")))
        gone = (
            tuple("people" if p.cues == {"anyone"} else p.text for p in self.with_role(role))
            for role in ("remove", "replace")
        )
        return Wording(wanted, *gone)


@lru_cache(maxsize=256)
def states_of(sentence: str) -> np.ndarray:
    """[words, width]: each word in its context."""
    pieces = word_pieces(sentence, word_spans(sentence))
    return np.asarray(word_states(shipped_weights(WEIGHTS_FILE), pieces[None])[0])


def _words(sentence: str) -> list[Word]:
    return _labelled(spans, states_of(sentence)) if (spans := word_spans(sentence)) else []


def _labelled(spans: list[Span], states: np.ndarray) -> list[Word]:
    weights = shipped_weights(WEIGHTS_FILE)
    roles, cues = (linear(weights, name, states).argmax(axis=1) for name in ("roles", "cues"))
    labels = zip(spans, roles, cues, strict=True)
    return [Word(*span, ROLES[role], CUES[cue]) for span, role, cue in labels]


def _part(sentence: str, role: str, words: list[Word]) -> Iterator[Part]:
    whole = sentence[words[0].start : words[-1].end]
    text = _LOOSE_ENDS.sub("", whole)
    start = words[0].start + whole.find(text)
    inside = [word for word in words if start <= word.start < start + len(text)]
    has_cue = any(word.cue not in ("", *PRONOUNS) or role == "keep" for word in inside)
    has_emoji = any(unicodedata.category(character) == "So" for character in text)
    if content_words(text) or has_cue or has_emoji:
        moved = (word._replace(start=word.start - start, end=word.end - start) for word in inside)
        yield Part(role, text, tuple(moved))


def _with_denials(sentence: str, labelled: list[Word]) -> Iterator[Word]:
    """A clause of "not" and one word removes that word, which the reader sometimes misses."""
    denied = [match for match in _DENIAL.finditer(sentence) if match[2].lower() not in _HEDGES]
    roles = {match.start(group): role for match in denied for group, role in _DENIAL_ROLES}
    for word in labelled:
        is_number = sentence[word.start : word.end].lower() == "one"  # And not half of "no one".
        role = roles.get(word.start)
        yield word._replace(role=role, cue="" if is_number else word.cue) if role else word


def _read_parts(sentence: str, labelled: list[Word]) -> Iterator[Part]:
    def role_of(word: Word) -> str:
        in_number = sentence[word.end : word.end + 1].isdigit()
        ends_clause = sentence[word.start : word.end] in _CLAUSE_ENDS and not in_number
        return "drop" if ends_clause else word.role

    for role, words in groupby(_with_denials(sentence, labelled), role_of):
        if role != "drop":
            yield from _part(sentence, role, list(words))


def _spelt_out(sentence: str) -> Reading:
    _, *pieces = _SPELT_OUT.split(sentence)
    parts, plain = [], []
    for name, text in zip(pieces[::2], pieces[1::2], strict=True):
        # The reader still finds the cues, in the company in which it learnt them.
        lead = LEADS[name.lower()]
        led = lead + text.strip()
        words = [word for word in _words(led) if word.start >= len(lead)]
        role = name.lower().replace("subject", "change")
        for part in _part(led, role, words) if words else ():
            parts.append(part)
            plain.append(lead + part.text)
    return Reading(tuple(parts), ", ".join(plain), is_literal=True)


def is_spelt_out(sentence: str) -> bool:
    return bool(_SPELT_OUT.match(sentence))


@lru_cache(maxsize=4096)
def understand(sentence: str) -> Reading:
    sentence = respelt(sentence)
    if not is_spelt_out(sentence):
        return Reading(tuple(_read_parts(sentence, _words(sentence))), sentence)
    return _spelt_out(sentence)


def understand_all(sentences: Iterable[str]) -> Iterator[tuple[str, Reading]]:
    """Read each distinct sentence once, batching those with the same number of words."""
    by_length: dict[int, list[tuple[str, str, list[Span]]]] = {}
    for sentence in dict.fromkeys(sentences):
        if (spans := word_spans(text := respelt(sentence))) and not is_spelt_out(text):
            by_length.setdefault(len(spans), []).append((sentence, text, spans))
        else:
            yield sentence, understand(sentence)
    for alike in by_length.values():
        for batch in (alike[start : start + _BATCH] for start in range(0, len(alike), _BATCH)):
            pieces = np.stack([word_pieces(text, spans) for _, text, spans in batch])
            states = word_states(shipped_weights(WEIGHTS_FILE), pieces)
            for (sentence, text, spans), own in zip(batch, states, strict=True):
                yield sentence, Reading(tuple(_read_parts(text, _labelled(spans, own))), text)


def settings_in(text: str) -> set[str]:
    """The groups of settings that it allows. Empty if it names none."""
    cues = understand(text).cues()
    sides = (
        {"room"} if "indoors" in cues else {*SETTINGS} - {"room"} if "outdoors" in cues else set()
    )
    return cues & {*SETTINGS} or sides


def in_plain_words(sentence: str) -> str:
    """Turn "change: red; remove: snow" into "red, no snow". Any other sentence stays as it is."""
    return understand(sentence).sentence if is_spelt_out(sentence) else sentence
