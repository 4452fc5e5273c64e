"""Reads what a sentence keeps, changes, removes and compares, with a small learnt model.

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
from .tokens import word_pieces, word_spans
from .transformer import linear, load_weights, word_states
from .words import Span, content_words, fix_typos

WEIGHTS_FILE = Path(__file__).with_name("reader.safetensors")
_SPELT_OUT = re.compile(r"(?:^|;)\s*(keep|change|subject|remove|replace):", re.IGNORECASE)
# The words that give a phrase each role. "subject" is a change that names a new subject.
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
_DENIAL = re.compile(
    r"(?:^|[,;.]|\bbut\b)\s*(?P<not>not) (?P<word>\w+)\s*(?=$|[,;.!])", re.IGNORECASE
)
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
    """Where a word stands, and the reader's labels for it, which are one of ROLES and of CUES."""

    start: int
    end: int
    role: str
    cue: str


class Part(NamedTuple):
    """Neighbouring words that have the same role."""

    role: str
    text: str
    words: tuple[Word, ...]  # Their positions count characters of `text`.

    def text_of(self, word: Word) -> str:
        return self.text[word.start : word.end]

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
    """A sentence, split into the parts that it keeps, changes, removes and replaces."""

    parts: tuple[Part, ...]
    sentence: str = ""  # The sentence in plain words, even if it was spelt out as "keep: ...".
    is_literal: bool = False  # Whether it was spelt out, in which case it implies nothing more.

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
        """The phrases to encode."""
        kept = [part for part in self.with_role("keep") if not part.needs_picture]
        wanted = ", ".join(part.text for part in (*kept, *self.with_role("change")))
        return Wording(wanted, removed=self._things("remove"), replaced=self._things("replace"))

    def _things(self, role: str) -> tuple[str, ...]:
        """Any word for a person, in any language, becomes "people"."""
        parts = self.with_role(role)
        return tuple("people" if part.cues == {"anyone"} else part.text for part in parts)


@lru_cache(maxsize=4096)
def understand(sentence: str) -> Reading:
    """Mend a sentence's typos, and split it into its parts."""
    sentence = fix_typos(sentence)
    if is_spelt_out(sentence):
        return _read_spelt_out(sentence)
    return _read_plain(sentence, _read_words(sentence))


class _Unread(NamedTuple):
    typed: str
    mended: str
    spans: list[Span]


def understand_all(sentences: Iterable[str]) -> Iterator[tuple[str, Reading]]:
    """Yield each distinct sentence with its reading, in any order.

    This is faster than `understand`, since sentences with equally many words are read in batches.
    """
    by_length: dict[int, list[_Unread]] = {}
    for sentence in dict.fromkeys(sentences):
        mended = fix_typos(sentence)
        spans = word_spans(mended)
        if spans and not is_spelt_out(mended):
            by_length.setdefault(len(spans), []).append(_Unread(sentence, mended, spans))
        else:
            yield sentence, understand(sentence)
    for same_length in by_length.values():
        for start in range(0, len(same_length), _BATCH):
            batch = same_length[start : start + _BATCH]
            pieces = np.stack([word_pieces(each.mended, each.spans) for each in batch])
            batch_states = word_states(load_weights(WEIGHTS_FILE), pieces)
            for each, states in zip(batch, batch_states, strict=True):
                yield each.typed, _read_plain(each.mended, _label_words(each.spans, states))


def is_spelt_out(sentence: str) -> bool:
    """Whether the sentence names its parts' roles, as "change: red; remove: snow" does."""
    return bool(_SPELT_OUT.match(sentence))


def in_plain_words(sentence: str) -> str:
    """Turn "change: red; remove: snow" into "red, no snow". Any other sentence stays as it is."""
    return understand(sentence).sentence if is_spelt_out(sentence) else sentence


def settings_in(text: str) -> set[str]:
    """Return the SETTINGS that the text allows, or an empty set if it names none."""
    cues = understand(text).cues()
    named = cues.intersection(SETTINGS)
    if named:
        return named
    if "indoors" in cues:
        return {"room"}
    if "outdoors" in cues:
        return set(SETTINGS) - {"room"}
    return set()


def _read_words(sentence: str) -> list[Word]:
    spans = word_spans(sentence)
    if not spans:
        return []
    batch_of_one = word_pieces(sentence, spans)[None]
    (states,) = word_states(load_weights(WEIGHTS_FILE), batch_of_one)
    return _label_words(spans, states)


def _label_words(spans: list[Span], states: np.ndarray) -> list[Word]:
    weights = load_weights(WEIGHTS_FILE)
    roles = linear(weights, "roles", states).argmax(axis=1)
    cues = linear(weights, "cues", states).argmax(axis=1)
    return [
        Word(span.start, span.end, ROLES[role], CUES[cue])
        for span, role, cue in zip(spans, roles, cues, strict=True)
    ]


def _read_plain(sentence: str, words: list[Word]) -> Reading:
    def role_of(word: Word) -> str:
        """Punctuation ends a part, except inside a number such as 3.5."""
        is_in_number = sentence[word.end : word.end + 1].isdigit()
        ends_clause = sentence[word.start : word.end] in _CLAUSE_ENDS and not is_in_number
        return "drop" if ends_clause else word.role

    parts = []
    for role, run in groupby(_apply_denials(sentence, words), role_of):
        part = None if role == "drop" else _make_part(sentence, role, list(run))
        if part:
            parts.append(part)
    return Reading(tuple(parts), sentence)


def _apply_denials(sentence: str, words: list[Word]) -> Iterator[Word]:
    """A clause of "not" and one word removes that word, which the reader sometimes misses."""
    role_at: dict[int, str] = {}
    for denial in _DENIAL.finditer(sentence):
        if denial["word"].lower() not in _HEDGES:
            role_at[denial.start("not")] = "drop"
            role_at[denial.start("word")] = "remove"
    for word in words:
        if word.start not in role_at:
            yield word
            continue
        # Here "one" is a number, though the reader may take it for half of "no one".
        is_number = sentence[word.start : word.end].lower() == "one"
        yield word._replace(role=role_at[word.start], cue="" if is_number else word.cue)


def _read_spelt_out(sentence: str) -> Reading:
    _, *names_and_texts = _SPELT_OUT.split(sentence)
    parts = []
    plain_phrases = []
    for name, text in zip(names_and_texts[::2], names_and_texts[1::2], strict=True):
        # The reader must still find the cues, and it learnt them after leads such as "no".
        lead = LEADS[name.lower()]
        phrase = lead + text.strip()
        words = [word for word in _read_words(phrase) if word.start >= len(lead)]
        role = name.lower().replace("subject", "change")
        part = _make_part(phrase, role, words) if words else None
        if part:
            parts.append(part)
            plain_phrases.append(lead + part.text)
    return Reading(tuple(parts), ", ".join(plain_phrases), is_literal=True)


def _make_part(sentence: str, role: str, words: list[Word]) -> Part | None:
    """Trim conjunctions and dashes off a run of words. None if the rest says nothing."""
    untrimmed = sentence[words[0].start : words[-1].end]
    text = _LOOSE_ENDS.sub("", untrimmed)
    start = words[0].start + untrimmed.find(text)
    inside = [word for word in words if start <= word.start < start + len(text)]
    has_cue = any(word.cue not in ("", *PRONOUNS) or role == "keep" for word in inside)
    has_emoji = any(unicodedata.category(character) == "So" for character in text)
    if not (content_words(text) or has_cue or has_emoji):
        return None
    shifted = [word._replace(start=word.start - start, end=word.end - start) for word in inside]
    return Part(role, text, tuple(shifted))
