"""Whom some words can mean, among the people whom the owner tagged."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from ...collection.catalogue.label_index import LabelSearch, Match, phrase_of
from ...collection.folding import search_words

PEOPLE = ("people",)
Words = tuple[str, ...]  # Folded.
_PART = re.compile(r"[^\s,;()/・·]+")  # "Jean-Luc" and "O'Brien" are one part each.
_KOREAN = re.compile(r"[가-힣]{3,4}")
_CHINESE_OR_JAPANESE = re.compile(r"([\u3400-\u9fff]+)([\u3040-\u30ff]*)")


class _Person(NamedTuple):
    name: str
    words: Words
    parts: tuple[Words, ...]


def _ways_to_call(part: str) -> list[str]:
    """East Asian names have no space between the family name and the given one."""
    if _KOREAN.fullmatch(part):
        return [part, part[-2:]]
    if not (found := _CHINESE_OR_JAPANESE.fullmatch(part)):
        return [part]
    halves = [half for cut in range(1, len(found[1]) + 1) for half in (part[:cut], part[cut:])]
    # One character is far more often a piece of some other word.
    return [part, *(half for half in halves if 1 < len(half) < len(part))]


def _person(name: str) -> _Person:
    composed = unicodedata.normalize("NFC", name)
    ways = (way for part in _PART.findall(composed) for way in _ways_to_call(part))
    parts = (tuple(search_words(way)) for way in ways)
    return _Person(name, tuple(search_words(name)), tuple(filter(None, parts)))


def _is_made_of(words: Words, parts: Sequence[Words]) -> bool:
    """In any order, and each part at most once."""
    unused = sorted(parts, key=len, reverse=True)
    while words:
        part = next((each for each in unused if words[: len(each)] == each), None)
        if part is None:
            return False
        unused.remove(part)
        words = words[len(part) :]
    return True


class Roster:
    def __init__(self, names: Iterable[str]) -> None:
        self.names = frozenset(names)
        self._by_word: dict[str, list[_Person]] = defaultdict(list)
        for person in map(_person, sorted(self.names)):
            for word in {*person.words, *(part[0] for part in person.parts)}:
                self._by_word[word].append(person)

    def _having(self, words: Words) -> list[_Person]:
        return self._by_word.get(words[0], []) if words else []

    def has_word(self, word: str) -> bool:
        return word in self._by_word

    def has_first_name(self, word: str) -> bool:
        """In "Varnholt, Ilse" it follows the comma."""
        given = (each.name.rpartition(",")[2] for each in self._having((word,)))
        return any(search_words(name)[:1] == [word] for name in given)

    def in_full(self, words: Words) -> list[str]:
        """Those whose whole name this is, in any order."""
        return [
            each.name
            for each in self._having(words)
            if sorted(each.words) == sorted(words)
            and (each.words == words or _is_made_of(words, each.parts))
        ]

    def meant_by(self, words: Words, *, strictly: bool = False) -> list[str]:
        """Those whose names have these parts. `strictly`, a whole name means only its bearer."""
        if strictly and (whole := self.in_full(words)):
            return whole
        return [
            each.name
            for each in self._having(words)
            if each.words == words or _is_made_of(words, each.parts)
        ]


_roster = lru_cache(maxsize=4)(Roster)


def roster_of(search: LabelSearch) -> Roster:
    return _roster(search.people())


def tagged_as(names: Iterable[str]) -> Match:
    return Match(PEOPLE, tuple(phrase_of(name, starts=True, ends=True) for name in names))
