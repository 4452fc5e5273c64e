"""The plain methods that a dialogue is measured against, and how results are printed."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from unittest import mock

from cirplant_core import Collection, Hit
from cirplant_core.composers.blend import slerp
from cirplant_core.evaluation.simulated_user import PAGE, Talker

__all__ = ["PAGE", "Chaining", "Joining", "Talker", "scratch_home", "table"]


class Chaining:
    """The last image and the last sentence, interpolated 0.85 of the way to the sentence."""

    def __init__(self, photos: Collection, reference: str) -> None:
        self.photos, self.reference = photos, reference
        self.pins: list[str] | None = None

    def say(self, sentence: str, k: int) -> list[Hit]:
        index, (words,) = self.photos.index, self.photos.encoder.encode_texts([sentence])
        query = slerp(index.vectors([self.reference])[0], words, 0.85)
        return index.search(query, k, within=self.pins, without=[self.reference])

    def pick(self, id: str) -> None:
        self.reference = id

    def pin(self, ids: Iterable[str]) -> None:
        self.pins = list(ids)


class Joining(Chaining):
    """All the sentences joined, and no image."""

    said = ""

    def say(self, sentence: str, k: int) -> list[Hit]:
        self.said = f"{self.said} {sentence}".strip()
        (words,) = self.photos.encoder.encode_texts([self.said])
        return self.photos.index.search(words, k, within=self.pins, without=[self.reference])


@contextmanager
def scratch_home() -> Iterator[None]:
    """Keeps what a benchmark stores out of the user's own home."""
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        mock.patch.dict(os.environ, CIRPLANT_HOME=folder),
    ):
        yield


def table(header: Sequence[str], rows: Mapping[str, Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *([name, *cells] for name, cells in rows.items())]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
