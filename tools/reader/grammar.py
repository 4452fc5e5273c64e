"""Sentences drawn from the phrase books, with a role and a cue for each word.

A label is a role or a cue of `language/cues.py`. Under "unsure" stand words at random, whose cues
are not known. Any other label, such as "plural" or "+1", is a note that nothing reads.
"""

import json
import random
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from cirplant_core.encoders.clip import DEFAULT_MODEL
from cirplant_core.language.cues import CUES, ROLES
from cirplant_core.language.tokens import plain, word_spans
from cirplant_core.storage.downloads import model_folder

_PHRASES = Path(__file__).parent / "phrases"
_SHARES = {"en": 66, "es": 5, "pt": 5, "fr": 5, "de": 5, "it": 2, "zh": 5, "ja": 5, "others": 2}
_SYNTAX = re.compile(r"\{(\w+)\}|\[(\S+) |(\])|([^{\[\]]+)")
_TYPO_RATE = 0.05
_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_COMMON_WORDS = 6000
UNLABELLED = -100  # What torch's loss passes over.


class Piece(NamedTuple):
    text: str
    labels: tuple[str, ...] = ()

    @property
    def role(self) -> str:
        return next((label for label in reversed(self.labels) if label in ROLES), ROLES[0])

    @property
    def cue(self) -> str:
        return next((label for label in reversed(self.labels) if label in CUES), "")


class Sentence(NamedTuple):
    text: str
    roles: list[int]
    cues: list[int]


def _book(name: str) -> dict[str, list[str]]:
    entries = tomllib.loads((_PHRASES / f"{name}.toml").read_text(encoding="utf-8"))
    return {key: value.replace("\n", "").split("|") for key, value in entries.items()}


def _any_words(books: dict[str, dict[str, list[str]]]) -> dict[str, list[str]]:
    """Words of many languages, commonest first, from the encoder's own tokenizer.

    They teach the reader that a word which it does not know is part of what is described.
    """
    tokenizer = json.loads((model_folder(DEFAULT_MODEL) / "tokenizer.json").read_bytes())
    vocabulary = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    written = " ".join(" ".join(each) for book in books.values() for each in book.values())
    written = re.sub(r"\{\w+\}|\[\S+ ", " ", written)
    taken = set(re.findall(r"\w+", plain(written)))
    signals = set("没沒无無不去删刪除同把换換的更很两兩一二三只在了和或")

    def matching(pattern: str) -> list[str]:
        words = (token.lstrip("▁") for token in vocabulary if re.fullmatch(pattern, token))
        return [word for word in words if plain(word) not in taken and signals.isdisjoint(word)]

    return {
        "word": matching("▁[a-zà-ÿ]{3,12}"),
        "han": matching("[\u4e00-\u9fff]{1,3}"),
        "cyrillic": matching("▁[а-я]{4,12}"),
        "kana": matching("[\u30a1-\u30fc]{2,6}"),
    }


class Grammar:
    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._books = {
            name: _book(name) if name == "en" else _book("shared") | _book(name) for name in _SHARES
        }
        self._words = _any_words(self._books)

    def _expand(
        self, book: dict[str, list[str]], entry: str, labels: tuple[str, ...] = ()
    ) -> Iterator[Piece]:
        rng = self._rng
        if words := self._words.get(entry):
            among = min(rng.choice([_COMMON_WORDS, len(words)]), len(words))
            yield Piece(words[rng.randrange(among)], labels)
            return
        for inner, label, closing, text in _SYNTAX.findall(rng.choice(book[entry])):
            if inner:
                yield from self._expand(book, inner, labels)
            elif text:
                yield Piece(re.sub(r"[a-zA-Zà-ÿ]{4,}", self._mistyped, text), labels)
            else:
                labels = labels[:-1] if closing else (*labels, label)

    def _mistyped(self, match: re.Match[str]) -> str:
        word, rng = match[0], self._rng
        # A slip in a short word too often makes another word.
        if rng.random() > _TYPO_RATE * min(len(word) - 3, 3):
            return word
        place = rng.randrange(1, len(word) - 1)
        head, here, tail = word[:place], word[place], word[place + 1 :]
        slips = [tail[0] + here + tail[1:], tail[0] + here + tail[1:], here + here + tail]
        slips += [tail, rng.choice(_LETTERS) + tail] if len(word) > 5 else []
        return head + rng.choice(slips)

    def sentence(self) -> Sentence:
        rng = self._rng
        book = self._books[rng.choices(list(_SHARES), list(_SHARES.values()))[0]]
        count = rng.choices([1, 2, 3, 4], [40, 42, 14, 4])[0]
        clauses = [list(self._expand(book, "clause")) for _ in range(count)]
        pieces = list(self._expand(book, "opening")) if rng.random() < 0.16 else []
        pieces = [Piece(piece.text, ("drop",)) for piece in pieces] + clauses[0]
        for clause in clauses[1:]:
            # With nothing but a space after "no red", the next word could as well be removed.
            is_open = pieces[-1].role != "change" or clause[0].role not in ("change", "drop")
            pieces += [*self._expand(book, "hard_join" if is_open else "join"), *clause]
        pieces += self._expand(book, "closing") if rng.random() < 0.14 else []
        text = "".join(piece.text for piece in pieces)
        owners = [piece for piece in pieces for _ in piece.text]
        words = [owners[start] for start, _ in word_spans(text)]
        roles = [ROLES.index(word.role) for word in words]
        cues = [UNLABELLED if "unsure" in w.labels else CUES.index(w.cue) for w in words]
        return Sentence(text, roles, cues)
