"""Single words: where they stand, which of them carry meaning, their stems and their typos."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import snowballstemmer

# `python -m tools.word_lists` writes these.
TOWN_WORDS = Path(__file__).with_name("town-words.txt")  # Names of places that are words too.
COMMON_STEMS = Path(__file__).with_name("common-stems.txt")
CARDINALS = "one two three four five six seven eight nine ten eleven twelve".split()
MONTHS = """
    January February March April May June July August September October November December
""".split()
_FILLER = frozenset(
    "a an the it its them they this that these those any all of and with there is are be to i "
    "want please same just only make show have has should but picture photo image in on at put "
    "move paint change colour color instead exactly now".split()
)
# A stemmer knows only regular endings.
_IRREGULAR = {
    "men": "man", "women": "woman", "children": "child", "people": "person", "geese": "goose",
    "mice": "mouse", "feet": "foot", "teeth": "tooth", "leaves": "leaf", "wolves": "wolf",
    "calves": "calf", "knives": "knife", "scarves": "scarf", "shelves": "shelf", "buses": "bus",
    "gray": "grey",
}  # fmt: skip

# The words that pictures are most often asked for by, in which typos are mended.
_OFTEN_ASKED = """
    dog dogs puppy cat cats kitten horse horses bird birds cow sheep animal animals person people
    man woman women boy girl girls child children baby kids crowd car cars bike bicycle motorbike
    boat train flower flowers tree trees building house ball hat shirt dress glasses helmet bottle
    table chair fence beach snow grass water forest street city field mountain mountains lake river
    pool park garden road kitchen sky clouds sunset night indoors outdoors black white brown grey
    red orange yellow green blue purple pink running jumping sitting standing swimming sleeping
    closer further farther bigger smaller darker brighter younger older
""".split()
# These look like typos of those, but are words themselves.
_NO_TYPOS = frozenset(
    "cast father filed polo sanding siting seeping gasses animas chari forrest bleu bota roda "
    "persoon housse chiar".split()
)
_LONG_WORD = 7  # A shorter word that loses a letter is too often another word.


class Span(NamedTuple):
    """A run of a sentence's characters, from `start` up to but not including `end`."""

    start: int
    end: int

    @classmethod
    def of(cls, match: re.Match[str]) -> "Span":
        return cls(match.start(), match.end())

    def text_in(self, sentence: str) -> str:
        return sentence[self.start : self.end]

    def overwrite(self, sentence: str, filler: str) -> str:
        """Return the sentence with this span filled by one character, so that no other moves."""
        return sentence[: self.start] + filler * (self.end - self.start) + sentence[self.end :]


@cache
def word_list(path: Path) -> frozenset[str]:
    """Load TOWN_WORDS or COMMON_STEMS."""
    _credit, _, words = path.read_text("utf-8").partition("\n\n")
    return frozenset(words.split())


def content_words(text: str) -> list[str]:
    """Return the words in lower case, without fillers such as "the" and "please"."""
    return [word for word in re.findall(r"\w+", text.lower()) if word not in _FILLER]


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    """Return what a word's forms have in common: "dog" for "Dogs", and "man" for "men"."""
    word = word.lower()
    regular = _IRREGULAR.get(word, word)
    # A stemmer keeps state while it works, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(regular))


def stems(text: str) -> set[str]:
    """Return the stems of the content words."""
    return set(map(stem, content_words(text)))


def _typos_of(word: str) -> Iterator[str]:
    """The word with one letter after the first swapped with the next, doubled or left out."""
    for position in range(1, len(word)):
        head = word[:position]
        letter = word[position]
        tail = word[position + 1 :]
        yield head + tail[:1] + letter + tail[1:]
        if len(word) > 3:
            yield head + letter * 2 + tail
        if len(word) >= _LONG_WORD and tail:
            yield head + tail


_MEANT_BY_TYPO = {
    typo: word
    for word in _OFTEN_ASKED
    for typo in _typos_of(word)
    if typo not in _OFTEN_ASKED and typo not in _NO_TYPOS
}


def fix_typos(sentence: str) -> str:
    """Mend typos in the commonest words.

    The reader sees through a typo by itself, but the encoder takes "dgo" for no dog at all.
    """
    return re.sub(r"\w+", lambda word: _MEANT_BY_TYPO.get(word[0].lower(), word[0]), sentence)
