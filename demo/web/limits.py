"""How much a visitor may ask for. docs/hosting.md lists these."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from starlette.responses import JSONResponse, Response

from cirplant_core import CirplantError, images
from cirplant_core.dialogue import ChangedElsewhere
from cirplant_core.dialogue.dialogue import MAX_EXPIRING
from cirplant_core.errors import DatabaseUnavailable

MEGABYTE = 10**6
# A name may hold spaces, commas and full stops, so a path is taken to be as long as it could be.
_PATH = re.compile(
    r"""
    (?<![\w:/.…]) (?: / | [A-Za-z]:\\ | \\\\ ) \S   # The start of an absolute path,
    (?: .* [/\\] )?                                 # on to the line's last slash,
    .*? (?: \.\w+ (?=[;,.](?:\s|$)) | (?=:\s) | $ ) # and to a file's suffix, a colon or the end.
    """,
    re.MULTILINE | re.VERBOSE,
)


class Refusal(CirplantError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def refusal(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)


def without_paths(message: str) -> str:
    """Where the server keeps its files is not a stranger's business."""
    return _PATH.sub("…", message)


def status_of(error: CirplantError) -> int:
    if isinstance(error, DatabaseUnavailable):
        return 503
    if isinstance(error, ChangedElsewhere):
        return 409
    return error.status if isinstance(error, Refusal) else 400


@dataclass(frozen=True)
class Limits:
    upload_bytes: int = 50 * MEGABYTE
    pixels: int = images.MAX_PIXELS
    sentence: int = 10_000
    turns: int = 1000
    uploads: int = 1000  # In one dialogue.
    results: int = 600
    queue: int = 32
    per_visitor: int | None = None  # Dialogues, and also written pairs.
    drafts_per_minute: int | None = None  # Of all visitors together.
    stored: int = MAX_EXPIRING  # Of those that expire.
    lifetime: float | None = None  # In seconds, of a visitor's dialogues, stars and pairs.

    @property
    def is_for_the_owner(self) -> bool:
        """Only the owner's things are kept for good."""
        return self.lifetime is None

    def check_sentence(self, sentence: str) -> None:
        if len(sentence) > self.sentence:
            raise Refusal(413, f"A sentence may have {self.sentence} characters. Shorten it.")

    def check_steps(self, taken: int) -> None:
        """Before one more is taken. A turn is two steps: a sentence and a pick."""
        if taken >= 2 * self.turns:
            raise Refusal(429, f"A dialogue may have {self.turns} turns. Start a new one.")

    def check_uploads(self, held: int) -> None:
        """Before one more is added."""
        if held >= self.uploads:
            raise Refusal(429, f"A dialogue may have {self.uploads} uploads. Start a new one.")

    def check_upload_size(self, size: int) -> None:
        if size > self.upload_bytes:
            most = self.upload_bytes // MEGABYTE
            raise Refusal(413, f"The upload is over the limit of {most} MB. Use a smaller one.")


PRIVATE = Limits()
PUBLIC = Limits(
    upload_bytes=10 * MEGABYTE,
    pixels=50_000_000,
    sentence=300,
    turns=50,
    uploads=5,
    results=240,
    per_visitor=100,
    drafts_per_minute=120,
    lifetime=24 * 3600,
)


class Queue:
    """Lets two jobs run and a few wait. The rest are turned away at once."""

    def __init__(self, length: int) -> None:
        self._length, self._jobs = length, 0
        self._counting, self._running = threading.Lock(), threading.Semaphore(2)

    @property
    def is_idle(self) -> bool:
        return not self._jobs

    @contextmanager
    def turn(self) -> Iterator[None]:
        with self._counting:
            if self._jobs >= self._length:
                raise Refusal(503, "The queue is full. Try again in a few seconds.")
            self._jobs += 1
        try:
            with self._running:
                yield
        finally:
            with self._counting:
                self._jobs -= 1
