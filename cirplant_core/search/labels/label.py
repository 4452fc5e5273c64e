"""One match between a sentence and the labels, and what it does to a search."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel

from ...collection.catalogue.label_index import FIELDS, LabelSearch, Match
from ...collection.folding import folded
from ...language.words import Span
from .roster import PEOPLE, match_people, roster_of

# "named" puts its pictures first, and "tagged" lifts them. "only" and "without" filter. "place"
# lets pictures that name a filter's place through that filter.
Role = Literal["named", "tagged", "only", "without", "place"]
_KIND_OF_FIELD = {"keywords": "keyword", "folder": "album", "name": "file", "people": "person"}
_OLD_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")


class Label(BaseModel, frozen=True):
    """Words of a sentence, and the query that finds their pictures. Dialogues store these."""

    role: Role
    field: str  # The first of the index's fields in which the words are found.
    text: str
    match: Match

    @property
    def kind(self) -> str:
        """The field, as a person would call it."""
        return _KIND_OF_FIELD.get(self.field, self.field)

    @property
    def is_wanted_person(self) -> bool:
        return self.field == "people" and self.role == "named"

    def __str__(self) -> str:
        if self.role == "without":
            return f"without {self.text}"
        if self.role == "only" or self.field == "people":
            return self.text
        return f"{self.kind}: {self.text}"


class FoundLabel(NamedTuple):
    """A label, and the part of the sentence that it uses up."""

    span: Span
    label: Label


class Masks(NamedTuple):
    """Each has a value for each row of a snapshot, or is None if no label has that role."""

    named: np.ndarray | None = None  # How many "named" labels the picture matches.
    tagged: np.ndarray | None = None  # The share of the weaker labels that it matches.
    allowed: np.ndarray | None = None  # Whether it passes every "only" and "without".
    name_the_place: np.ndarray | None = None  # Whether its labels name the filter's place.


def find_label(search: LabelSearch, role: Role, text: str, match: Match) -> Label | None:
    """Return a label for this match, or None if no picture has it."""
    if not search.count(match):
        return None
    for field in match.fields:
        if search.count(match._replace(fields=(field,))):
            return Label(role=role, field=field, text=text, match=match)
    return Label(role=role, field="words", text=text, match=match)  # Spread over several fields.


def label_masks(search: LabelSearch, labels: Sequence[Label]) -> Masks:
    """Look the labels up, and combine those that have the same role."""

    def masks_of(role: Role) -> list[np.ndarray]:
        return [_mask(search, label) for label in labels if label.role == role]

    named = masks_of("named")
    tagged = masks_of("tagged")
    for label in labels:
        # A name in a caption, or on a ticket, counts too, but for less than a person's tag.
        if label.role == "named" and label.match.fields != FIELDS:
            anywhere = _current_match(label)._replace(fields=FIELDS)
            tagged.append(search.mask(anywhere))
    allowed = masks_of("only") + [~mask for mask in masks_of("without")]
    places = masks_of("place")
    return Masks(
        named=np.asarray(np.sum(named, axis=0, dtype=np.int8)) if named else None,
        tagged=np.asarray(np.mean(tagged, axis=0, dtype=np.float32)) if tagged else None,
        allowed=np.logical_and.reduce(allowed) if allowed else None,
        name_the_place=np.logical_and.reduce(places) if places else None,
    )


def _mask(search: LabelSearch, label: Label) -> np.ndarray:
    match = _current_match(label)
    if match.fields == PEOPLE:
        words = tuple(match.phrases[0].split())
        names = roster_of(search).meant_by(words, strictly=label.role == "without")
        return search.mask(match_people(names) if names else match)
    if label.role == "place":
        # Where someone called Paris is tagged, the other labels that say "Paris" mean her too.
        is_a_person = search.mask(match._replace(fields=PEOPLE))
        return np.asarray(search.mask(match) & ~is_a_person)
    return search.mask(match)


def _current_match(label: Label) -> Match:
    """Return the label's match, in the words that the index has.

    Some stored dialogues hold matches from an index that split words at their vowel signs.
    """
    match = label.match
    new_words = folded(label.text)
    old_words = _split_at_vowel_signs(new_words)
    if old_words == new_words:
        return match
    if match.every:
        is_old = set(match.phrases) <= set(old_words.split())
        return match._replace(phrases=tuple(new_words.split())) if is_old else match
    phrases = []
    for phrase in match.phrases:
        words = phrase.strip("¦ ")
        is_old = f" {words} " in f" {old_words} " and f" {words} " not in f" {new_words} "
        phrases.append(phrase.replace(words, new_words) if is_old else phrase)
    return match._replace(phrases=tuple(phrases))


def _split_at_vowel_signs(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text)
    letters = "".join(each for each in decomposed if not unicodedata.combining(each))
    return " ".join(_OLD_WORD.findall(letters))
