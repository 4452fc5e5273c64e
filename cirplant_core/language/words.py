"""The words of a sentence that carry its meaning, and their stems."""

import re
from functools import cache, lru_cache
from pathlib import Path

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


@cache
def word_list(path: Path) -> frozenset[str]:
    _credit, _, words = path.read_text("utf-8").partition("\n\n")
    return frozenset(words.split())


def content_words(text: str) -> list[str]:
    return [word for word in re.findall(r"\w+", text.lower()) if word not in _FILLER]


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    word = word.lower()
    # A stemmer keeps state while it works, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(_IRREGULAR.get(word, word)))


def stems(text: str) -> set[str]:
    return set(map(stem, content_words(text)))
