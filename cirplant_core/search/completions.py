"""Completes the last words of a sentence to a person, an album, a keyword or a place."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..collection import Collection
from ..collection.folding import folded
from .labels.literals import quote_label
from .labels.words import telling_words

_FEWEST_LETTERS = 2
_MOST_WORDS_IN_NAME = 3
_MOST_COMPLETIONS = 6
_FIELD_OF_KIND = {"person": "people", "album": "folder", "keyword": "keywords"}
_ENDS_IN_PREPOSITION = re.compile(r"\b(?:in|at|from|near|to) (?:the )?$", re.I)


class Completion(NamedTuple):
    kind: str  # "person", "album", "keyword" or "place".
    name: str
    sentence: str  # The whole sentence, with the name in it.


class _Name(NamedTuple):
    kind: str
    text: str


def complete_sentence(collection: Collection, sentence: str) -> list[Completion]:
    """Return the collection's names that start like the sentence's last three words or fewer."""
    if sentence.endswith(" "):
        return []
    completions: dict[_Name, Completion] = {}
    words = list(re.finditer(r"\S+", sentence))
    for word in words[-_MOST_WORDS_IN_NAME:]:
        before = sentence[: word.start()]
        start = folded(sentence[word.start() :])
        if len(start) < _FEWEST_LETTERS or not telling_words(start):
            continue
        for name in _names_starting(collection, start):
            # An album is offered even when it is typed in full, since it still lacks its quotes.
            if folded(name.text) != start or name.kind == "album":
                completion = Completion(name.kind, name.text, _append_name(before, name))
                completions.setdefault(name, completion)
    return list(completions.values())[:_MOST_COMPLETIONS]


def _names_starting(collection: Collection, start: str) -> Iterator[_Name]:
    search = collection.labels()
    for kind, field in _FIELD_OF_KIND.items():
        for name in search.names_with(field, start, _MOST_COMPLETIONS):
            yield _Name(kind, name)
    place_names: set[str] = set()
    for place in collection.when_and_where().counts:
        place_names.update((place.town, place.region, place.country))
    for name in sorted(place_names):
        if folded(name).startswith(start):
            yield _Name("place", name)


def _append_name(sentence: str, name: _Name) -> str:
    if name.kind == "place" and not _ENDS_IN_PREPOSITION.search(sentence):
        return f"{sentence}in {name.text}"
    if name.kind in ("person", "place"):
        return sentence + name.text
    return sentence + quote_label(name.text)
