"""A sentence as words, and each word as hashed pieces of its spelling, which survive a typo."""

import re
import unicodedata
import zlib
from functools import lru_cache

import numpy as np

BUCKETS = 12_288  # Bucket 0 pads.
PIECES = 24
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese are read a character at a time.
_LETTER = rf"[^\W{UNSPACED}]"
_WORD = re.compile(rf"{_LETTER}(?:{_LETTER}|[\u0300-\u036f])*|\S")
# The reader is not trained on these, and by their spelling it may take "nine" for "nein".
_READ_AS_TEN = frozenset(
    "eight nine eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen "
    "twenty thirty forty fifty".split()
)

Span = tuple[int, int]


def word_spans(sentence: str) -> list[Span]:
    return [match.span() for match in _WORD.finditer(sentence)]


@lru_cache(maxsize=65_536)
def plain(word: str) -> str:
    """Without case or accents, which people often leave out."""
    letters = unicodedata.normalize("NFKD", word.casefold().replace("’", "'"))
    return re.sub("[\u0300-\u036f]", "", letters)


@lru_cache(maxsize=65_536)
def _buckets(word: str) -> list[int]:
    marked = f"<{word}>"
    # The sorted letters are the same whichever two were swapped.
    pieces = [f"whole {word}", f"again {word}", f"letters {''.join(sorted(word))}"]
    pieces += [f"start {word[:2]}", f"end {word[-2:]}", f"length {min(len(word), 9)}"]
    pieces += [marked[start : start + 3] for start in range(len(marked) - 2)]
    hashes = [zlib.crc32(piece.encode(errors="replace")) for piece in pieces[:PIECES]]
    return [1 + each % (BUCKETS - 1) for each in hashes] + [0] * (PIECES - len(hashes))


def word_pieces(sentence: str, spans: list[Span]) -> np.ndarray:
    """[words, PIECES] buckets. Spaces tell dashes apart: "-dog", "t-shirt", "a - b"."""
    padded, rows = f" {sentence} ", []
    for start, end in spans:
        word = plain(sentence[start:end])
        if word == "-":
            word = f"-{padded[start].isspace():d}{padded[end + 1].isspace():d}"
        rows.append(_buckets("ten" if word in _READ_AS_TEN else word))
    return np.array(rows, np.int64).reshape(len(spans), PIECES)
