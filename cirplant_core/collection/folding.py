"""Text without its case, accents and punctuation, so that "lodz" is Łódź."""

import re
import unicodedata
from functools import lru_cache

# Unicode does not take these letters apart into a plain one and an accent.
_PLAIN_LETTERS = str.maketrans(
    dict(zip("łøđðħıæœþ", ["l", "o", "d", "d", "h", "i", "ae", "oe", "th"], strict=True))
)
# Chinese and Japanese have no spaces, so each character counts as a word.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")


def search_words(text: str) -> list[str]:
    if not text.isascii():
        apart = unicodedata.normalize("NFKD", text)
        text = "".join(c for c in apart if not unicodedata.combining(c))
    return _WORD.findall(text.casefold().translate(_PLAIN_LETTERS))


@lru_cache(maxsize=65_536)
def folded(name: str) -> str:
    return " ".join(search_words(name))
