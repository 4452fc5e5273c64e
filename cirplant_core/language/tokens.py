"""The reader's input: a sentence's words, each as hashed pieces of its spelling.

Most of a word's pieces survive a typo, so the reader needs no vocabulary.
"""

import re
import unicodedata
import zlib
from functools import lru_cache

import numpy as np

from .words import Span

BUCKETS = 12_288  # Pieces are hashed into so many. Bucket 0 is for padding.
PIECES = 24  # For each word.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese are read a character at a time.
_LETTER = rf"[^\W{UNSPACED}]"
_WORD = re.compile(rf"{_LETTER}(?:{_LETTER}|[\u0300-\u036f])*|\S")
# The reader is not trained on these, and by their spelling it may take "nine" for "nein".
_READ_AS_TEN = frozenset(
    "eight nine eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen "
    "twenty thirty forty fifty".split()
)


def word_spans(sentence: str) -> list[Span]:
    """Return where each word stands. A punctuation mark counts as a word."""
    return [Span.of(match) for match in _WORD.finditer(sentence)]


@lru_cache(maxsize=65_536)
def plain(word: str) -> str:
    """Return the word without case or accents, which people often leave out."""
    letters = unicodedata.normalize("NFKD", word.casefold().replace("’", "'"))
    return re.sub("[\u0300-\u036f]", "", letters)


def word_pieces(sentence: str, spans: list[Span]) -> np.ndarray:
    """Return the buckets of the words' pieces, as an array of [words, PIECES]."""
    rows = [_buckets(_token(sentence, span)) for span in spans]
    return np.array(rows, np.int64).reshape(len(spans), PIECES)


def _token(sentence: str, span: Span) -> str:
    word = plain(span.text_in(sentence))
    if word == "-":
        # The spaces around a dash tell its uses apart: "-dog", "t-shirt" and "a - b".
        has_space_before = span.start == 0 or sentence[span.start - 1].isspace()
        has_space_after = span.end == len(sentence) or sentence[span.end].isspace()
        return f"-{has_space_before:d}{has_space_after:d}"
    return "ten" if word in _READ_AS_TEN else word


@lru_cache(maxsize=65_536)
def _buckets(word: str) -> list[int]:
    # The sorted letters are the same whichever two were swapped.
    pieces = [f"whole {word}", f"again {word}", f"letters {''.join(sorted(word))}"]
    pieces += [f"start {word[:2]}", f"end {word[-2:]}", f"length {min(len(word), 9)}"]
    marked = f"<{word}>"
    pieces += [marked[start : start + 3] for start in range(len(marked) - 2)]
    hashes = [zlib.crc32(piece.encode(errors="replace")) for piece in pieces[:PIECES]]
    buckets = [1 + each % (BUCKETS - 1) for each in hashes]
    padding = [0] * (PIECES - len(buckets))
    return buckets + padding
