"""The phrases that may be suggested, and their vectors, which are encoded once for each encoder."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache, lru_cache, partial
from pathlib import Path
from time import monotonic, sleep
from typing import Any, NamedTuple

import numpy as np

from ...background import Background
from ...encoders import TextImageEncoder, unit
from ...encoders.phrase_store import stored_vectors
from ...language.words import stems
from ...progress import Meter, OnProgress

SHIPPED = Path(__file__).parent
_SAME_MEANING = 0.65  # A cosine, once what all phrases have in common is taken out.
_PATIENCE_SECONDS = 10  # For the first caller alone. Stored vectors load well within it.
_BATCH = 16  # So few that a search need not wait long for the encoder.


class Phrase(NamedTuple):
    text: str
    prompt: str
    group: str
    is_common: bool
    shows_people: bool
    forms: tuple[frozenset[str], ...]  # The stems of each way to say it.


@cache
def phrases() -> list[Phrase]:
    def read(name: str, group: dict[str, Any], tier: str, entry: str) -> Phrase:
        text, *others = entry.split("/")
        forms = tuple(frozenset(stems(way)) for way in (text, *others))
        prompt, shows_people = group["prompt"].format(text), group.get("shows_people", False)
        return Phrase(text, prompt, name, tier == "common", shows_people, forms)

    return [
        read(name, group, tier, entry)
        for name, group in tomllib.loads((SHIPPED / "phrases.toml").read_text("utf-8")).items()
        for tier in ("common", "rarer")
        for entry in re.split(r",\s+", group.get(tier, ""))
        if entry
    ]


@cache
def _numbers() -> dict[str, int]:
    """Each phrase's place in `phrases()`."""
    return {phrase.text: number for number, phrase in enumerate(phrases())}


@cache
def stems_of_groups(*groups: str) -> frozenset[str]:
    forms = (form for phrase in phrases() if phrase.group in groups for form in phrase.forms)
    return frozenset[str]().union(*forms)


def known(texts: Iterable[str]) -> list[str]:
    """A stored dialogue may name a phrase that has since left the list."""
    return [text for text in texts if text in _numbers()]


def numbered(texts: Iterable[str]) -> list[int]:
    return [_numbers()[text] for text in known(texts)]


def prompts() -> list[str]:
    return [f"{phrase.text}|{phrase.prompt}" for phrase in phrases()]


def encoded(encoder: TextImageEncoder, progress: OnProgress | None = None) -> np.ndarray:
    """A phrase alone and in its prompt err in different ways, so its vector is the mean of both."""
    texts = [text for phrase in phrases() for text in (phrase.text, phrase.prompt)]
    meter, batches = Meter("Reading the phrases", len(texts), progress), []
    for start in range(0, len(texts), _BATCH):
        batches.append(encoder.encode_texts(texts[start : start + _BATCH]))
        meter.advance(len(batches[-1]))
    vectors = np.concatenate(batches)
    return unit(vectors[::2] + vectors[1::2])


class Meanings:
    """The phrases in one encoder's space."""

    def __init__(self, vectors: np.ndarray) -> None:
        self.uncentred, self.vectors = vectors, vectors - vectors.mean(axis=0)
        directions = unit(self.vectors)
        self.alike = directions @ directions.T > _SAME_MEANING


class _Loader:
    def __init__(self, encoder: TextImageEncoder) -> None:
        self._encoder, self._job = encoder, Background()
        self._meanings: Meanings | None = None

    def _load(self, progress: OnProgress | None = None) -> Meanings:
        encode = partial(encoded, self._encoder, progress)
        self._meanings = Meanings(stored_vectors(self._encoder, prompts(), SHIPPED, encode))
        return self._meanings

    def get(self) -> Meanings:
        return self._meanings or self._load()

    def is_ready_within(self, seconds: float) -> bool:
        if not (self._meanings or self._job.progress or self._job.failure):
            self._job.start(self._load)
            deadline = monotonic() + seconds
            while self._job.progress and monotonic() < deadline:
                sleep(0.005)
        return self._meanings is not None


_loader = lru_cache(maxsize=4)(_Loader)


def meanings_in(encoder: TextImageEncoder) -> Meanings:
    return _loader(encoder).get()


def is_ready(encoder: TextImageEncoder) -> bool:
    """Another encoder than the default may need a minute, once. This starts it on that."""
    return _loader(encoder).is_ready_within(_PATIENCE_SECONDS)
