"""The people whom the owner has tagged, and which of them some words can mean."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from ...collection.catalogue.label_index import LabelSearch, Match, phrase_of
from ...collection.folding import search_words

PEOPLE = ("people",)  # The fields of a match that looks only at people's tags.
Words = tuple[str, ...]  # Folded.
_NAME_PART = re.compile(r"[^\s,;()/・·]+")  # "Jean-Luc" and "O'Brien" are one part each.
_KOREAN = re.compile(r"[가-힣]{3,4}")
_CHINESE_OR_JAPANESE = re.compile(r"(?P<ideographs>[\u3400-\u9fff]+)[\u3040-\u30ff]*")


def words_of(name: str) -> Words:
    return tuple(search_words(name))


class _Person(NamedTuple):
    name: str  # As it was tagged.
    words: Words
    parts: tuple[Words, ...]  # What the person may be called, such as a first name.

    def answers_to(self, words: Words) -> bool:
        return self.words == words or _is_made_of(words, self.parts)


class Roster:
    """Looks tagged people up by the words of their names."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = frozenset(names)
        self._by_word: dict[str, list[_Person]] = defaultdict(list)
        for name in sorted(self.names):
            person = _parse_name(name)
            first_words = {part[0] for part in person.parts}
            for word in first_words.union(person.words):
                self._by_word[word].append(person)

    def has_word(self, word: str) -> bool:
        """Whether anyone's name has this folded word in it."""
        return word in self._by_word

    def has_first_name(self, word: str) -> bool:
        """Whether this folded word is anyone's first name."""
        for person in self._candidates((word,)):
            given_names = person.name.rpartition(",")[2]  # As in "Varnholt, Ilse".
            if search_words(given_names)[:1] == [word]:
                return True
        return False

    def with_full_name(self, words: Words) -> list[str]:
        """Return the people whose whole name this is, in any order."""
        return [
            person.name
            for person in self._candidates(words)
            if sorted(person.words) == sorted(words) and person.answers_to(words)
        ]

    def meant_by(self, words: Words, *, strictly: bool = False) -> list[str]:
        """Return the people whose names have these parts.

        With `strictly`, a whole name means only its bearer, and not those with longer names.
        """
        bearers = self.with_full_name(words) if strictly else []
        if bearers:
            return bearers
        return [person.name for person in self._candidates(words) if person.answers_to(words)]

    def _candidates(self, words: Words) -> list[_Person]:
        return self._by_word.get(words[0], []) if words else []


# A search asks several times, and parsing a thousand names takes 10 ms.
_cached_roster = lru_cache(maxsize=4)(Roster)


def roster_of(search: LabelSearch) -> Roster:
    return _cached_roster(search.people())


def match_people(names: Iterable[str]) -> Match:
    """Return a match for the pictures in which any of these people is tagged."""
    return Match(PEOPLE, tuple(phrase_of(name, starts=True, ends=True) for name in names))


def _parse_name(name: str) -> _Person:
    parts = []
    for part in _NAME_PART.findall(unicodedata.normalize("NFC", name)):
        for short_name in _short_names(part):
            parts.append(words_of(short_name))
    return _Person(name, words_of(name), tuple(filter(None, parts)))


def _short_names(part: str) -> list[str]:
    """The part itself, and for an East Asian name, which has no space, its likely halves."""
    if _KOREAN.fullmatch(part):
        return [part, part[-2:]]
    found = _CHINESE_OR_JAPANESE.fullmatch(part)
    if not found:
        return [part]
    halves = []
    for cut in range(1, len(found["ideographs"]) + 1):
        halves += [part[:cut], part[cut:]]
    # One character is far more often a piece of some other word.
    return [part, *(half for half in halves if 1 < len(half) < len(part))]


def _is_made_of(words: Words, parts: Sequence[Words]) -> bool:
    """In any order, and with each part used at most once."""
    unused = sorted(parts, key=len, reverse=True)
    while words:
        part = next((each for each in unused if words[: len(each)] == each), None)
        if part is None:
            return False
        unused.remove(part)
        words = words[len(part) :]
    return True
