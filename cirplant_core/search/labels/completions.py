"""The people, albums, keywords and places that the last words of a sentence may be the start of."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...collection import Collection
from ...collection.folding import folded
from .literals import quoted
from .rarity import telling_words

_LEAST_LETTERS, _LONGEST_NAME, _MOST = 2, 3, 6
_FIELDS = {"person": "people", "album": "folder", "keyword": "keywords"}
_PREPOSITION = re.compile(r"\b(?:in|at|from|near|to) (?:the )?$", re.I)


class Completion(NamedTuple):
    kind: str
    name: str
    sentence: str  # As it would then read.


def _names_starting(collection: Collection, start: str) -> Iterator[tuple[str, str]]:
    search, known = collection.labels(), collection.when_and_where()
    for kind, field in _FIELDS.items():
        yield from ((kind, name) for name in search.names_with(field, start, _MOST))
    places = {name for place in known.counts for name in place[:3]}
    yield from (("place", name) for name in sorted(places) if folded(name).startswith(start))


def completions(collection: Collection, sentence: str) -> list[Completion]:
    found: dict[tuple[str, str], Completion] = {}
    for word in list(re.finditer(r"\S+", sentence))[-_LONGEST_NAME:]:
        before, start = sentence[: word.start()], folded(sentence[word.start() :])
        if len(start) < _LEAST_LETTERS or sentence.endswith(" ") or not telling_words(start):
            continue
        for kind, name in _names_starting(collection, start):
            lead = "in " if kind == "place" and not _PREPOSITION.search(before) else ""
            said = name if kind in ("person", "place") else quoted(name)
            if folded(name) != start or kind == "album":
                found.setdefault((kind, name), Completion(kind, name, f"{before}{lead}{said}"))
    return list(found.values())[:_MOST]
