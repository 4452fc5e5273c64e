"""Sentences drawn from the phrase books, with a role and a cue for each word.

A book maps each entry to its alternatives. In one of those, `{entry}` draws from another entry, and
`[label text]` gives a label to the text.

A label is a role or a cue of `language/cues.py`. The label "unsure" marks words that were drawn at
random, whose cues are not known. Any other, such as "plural" or "+1", is a note that nothing reads.
"""

import json
import random
import re
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from cirplant_core.encoders.clip import DEFAULT_MODEL
from cirplant_core.language.cues import CUES, ROLES
from cirplant_core.language.tokens import plain, word_spans
from cirplant_core.storage import model_folder

Book = dict[str, list[str]]
UNLABELLED = -100  # What torch's loss passes over.

_BOOKS_FOLDER = Path(__file__).parent / "phrases"
# How often each book is drawn from.
_SHARES = {"en": 66, "es": 5, "pt": 5, "fr": 5, "de": 5, "it": 2, "zh": 5, "ja": 5, "others": 2}
_CLAUSE_COUNT_SHARES = {1: 40, 2: 42, 3: 14, 4: 4}
_CHANCE_OF_OPENING = 0.16
_CHANCE_OF_CLOSING = 0.14
_SYNTAX = re.compile(r"\{(?P<entry>\w+)\}|\[(?P<label>\S+) |(?P<end>\])|(?P<text>[^{\[\]]+)")

_TYPO_RATE = 0.05
_LONG_WORD = re.compile(r"[a-zA-Zà-ÿ]{4,}")
_LETTERS = "abcdefghijklmnopqrstuvwxyz"

# The entries that draw any word of a script, and the tokens that are such words.
_RANDOM_WORD_PATTERNS = {
    "word": "▁[a-zà-ÿ]{3,12}",
    "han": "[\u4e00-\u9fff]{1,3}",
    "cyrillic": "▁[а-я]{4,12}",
    "kana": "[\u30a1-\u30fc]{2,6}",
}
_COMMON_WORDS = 6000  # Half of the random words are drawn from the commonest so many.
# These would give a role or a cue to a random word that had them.
_SIGNAL_CHARACTERS = frozenset("没沒无無不去删刪除同把换換的更很两兩一二三只在了和或")


class Piece(NamedTuple):
    """Some text, and the labels around it. The innermost is last."""

    text: str
    labels: tuple[str, ...] = ()

    @property
    def role(self) -> str:
        return next((label for label in reversed(self.labels) if label in ROLES), ROLES[0])

    @property
    def cue(self) -> str:
        return next((label for label in reversed(self.labels) if label in CUES), "")


class Sentence(NamedTuple):
    """A sentence, with each word's position in `ROLES` and in `CUES`."""

    text: str
    roles: list[int]
    cues: list[int]


class Grammar:
    """Draws labelled sentences with `rng`."""

    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        shared = _read_book("shared")
        self._books = {}
        for name in _SHARES:
            book = _read_book(name)
            self._books[name] = book if name == "en" else shared | book
        self._random_words = _words_outside(self._books.values())

    def draw_sentence(self) -> Sentence:
        rng = self._rng
        language = rng.choices(list(_SHARES), list(_SHARES.values()))[0]
        book = self._books[language]
        count = rng.choices(list(_CLAUSE_COUNT_SHARES), list(_CLAUSE_COUNT_SHARES.values()))[0]
        clauses = [list(self._expand(book, "clause")) for _ in range(count)]

        pieces: list[Piece] = []
        if rng.random() < _CHANCE_OF_OPENING:
            pieces += [Piece(piece.text, ("drop",)) for piece in self._expand(book, "opening")]
        pieces += clauses[0]
        for clause in clauses[1:]:
            # With nothing but a space after "no red", the next word could as well be removed.
            is_ambiguous = pieces[-1].role != "change" or clause[0].role not in ("change", "drop")
            pieces += self._expand(book, "hard_join" if is_ambiguous else "join")
            pieces += clause
        if rng.random() < _CHANCE_OF_CLOSING:
            pieces += self._expand(book, "closing")
        return _label_words(pieces)

    def _expand(self, book: Book, entry: str, labels: tuple[str, ...] = ()) -> Iterator[Piece]:
        """Draw one of the entry's alternatives, and then the entries that it names."""
        if self._random_words.get(entry):
            yield Piece(self._draw_word(self._random_words[entry]), labels)
            return
        for token in _SYNTAX.finditer(self._rng.choice(book[entry])):
            if token["entry"]:
                yield from self._expand(book, token["entry"], labels)
            elif token["text"]:
                yield Piece(_LONG_WORD.sub(self._maybe_mistype, token["text"]), labels)
            elif token["label"]:
                labels = (*labels, token["label"])
            else:
                labels = labels[:-1]

    def _draw_word(self, words: list[str]) -> str:
        limit = self._rng.choice([_COMMON_WORDS, len(words)])
        return words[self._rng.randrange(min(limit, len(words)))]

    def _maybe_mistype(self, match: re.Match[str]) -> str:
        word = match[0]
        # A slip in a short word too often makes another word.
        if self._rng.random() > _TYPO_RATE * min(len(word) - 3, 3):
            return word
        position = self._rng.randrange(1, len(word) - 1)
        head = word[:position]
        letter = word[position]
        tail = word[position + 1 :]
        swapped = head + tail[0] + letter + tail[1:]
        doubled = head + letter + letter + tail
        slips = [swapped, swapped, doubled]
        if len(word) > 5:
            dropped = head + tail
            replaced = head + self._rng.choice(_LETTERS) + tail
            slips += [dropped, replaced]
        return self._rng.choice(slips)


def _label_words(pieces: list[Piece]) -> Sentence:
    """Join the pieces. Each word takes the labels of the piece in which it begins."""
    text = "".join(piece.text for piece in pieces)
    piece_at_character = [piece for piece in pieces for _ in piece.text]
    roles = []
    cues = []
    for start, _ in word_spans(text):
        piece = piece_at_character[start]
        roles.append(ROLES.index(piece.role))
        cues.append(UNLABELLED if "unsure" in piece.labels else CUES.index(piece.cue))
    return Sentence(text, roles, cues)


def _read_book(name: str) -> Book:
    entries = tomllib.loads((_BOOKS_FOLDER / f"{name}.toml").read_text(encoding="utf-8"))
    return {entry: text.replace("\n", "").split("|") for entry, text in entries.items()}


def _words_outside(books: Iterable[Book]) -> dict[str, list[str]]:
    """By script, words that no book has, commonest first. They come from the encoder's tokenizer.

    They teach the reader that a word which it does not know is part of what is described.
    """
    alternatives = [text for book in books for entry in book.values() for text in entry]
    without_syntax = re.sub(r"\{\w+\}|\[\S+ ", " ", " ".join(alternatives))
    book_words = set(re.findall(r"\w+", plain(without_syntax)))

    tokenizer = json.loads((model_folder(DEFAULT_MODEL) / "tokenizer.json").read_bytes())
    token_ids = tokenizer["model"]["vocab"]
    tokens = sorted(token_ids, key=token_ids.get)
    by_script = {}
    for script, pattern in _RANDOM_WORD_PATTERNS.items():
        words = [token.lstrip("▁") for token in tokens if re.fullmatch(pattern, token)]
        by_script[script] = [
            word
            for word in words
            if plain(word) not in book_words and _SIGNAL_CHARACTERS.isdisjoint(word)
        ]
    return by_script
