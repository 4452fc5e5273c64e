"""Reads the text in screenshots, documents and signs, once their vectors are in."""

import threading
from contextlib import suppress

import numpy as np
from PIL import Image

from ... import images
from ...background import Stopped, run_aside
from ...encoders import TextImageEncoder, picture_text
from ...errors import CirplantError, first_line, log
from ...progress import Meter, OnProgress, Progress
from ...storage.files import content_hash
from ..catalogue.catalogue import Catalogue
from ..folders.roots import Roots

_SCREENED_AT_ONCE = 16_384
_ENGINE_TURN = threading.Lock()  # All collections share one engine.


class TextReading:
    """It runs apart from indexing, so that a new photo never waits behind a thousand receipts."""

    def __init__(
        self, catalogue: Catalogue, encoder: TextImageEncoder, roots: Roots, *, is_on: bool
    ) -> None:
        self._catalogue, self._encoder, self._roots = catalogue, encoder, roots
        self.is_on = is_on and encoder.tells_documents
        self.progress: Progress | None = None
        self._reading, self._queued = threading.Lock(), threading.Lock()
        self._stopping = threading.Event()

    @property
    def is_behind(self) -> bool:
        return self._reading.locked() or self._queued.locked()

    def read(self, report: OnProgress | None = None) -> None:
        with self._reading:
            self._read_all(report)

    def read_aside(self) -> None:
        def when_free() -> None:
            with self._reading, suppress(CirplantError):  # The next pass takes up what is left.
                self._queued.release()
                self._read_all(None)

        if self.is_on and self._queued.acquire(blocking=False):
            run_aside(when_free, self._stopping)

    def stop(self) -> None:
        self._stopping.set()
        with self._reading:
            pass

    def _read_all(self, report: OnProgress | None) -> None:
        def note(progress: Progress) -> None:
            if self._stopping.is_set() or not self.is_on:
                raise Stopped
            self.progress = progress
            if report:
                report(progress)

        if not self.is_on or self._stopping.is_set():
            return
        self._screen_new_vectors()
        if not (unread := self._catalogue.texts.unread()):
            return
        try:
            meter = Meter("Reading text", len(unread), note)
            for digest in unread:
                if (text := self._text_of(digest)) is not None:
                    self._catalogue.texts.store(digest, text)
                meter.advance()
        except Stopped:
            pass
        finally:
            self.progress = None

    def _screen_new_vectors(self) -> None:
        catalogue, space = self._catalogue, self._encoder.space
        done, count = catalogue.texts.screened(space), catalogue.row_count(space)
        for start in range(done, count, _SCREENED_AT_ONCE):
            vectors = catalogue.all_vectors(space)[start : start + _SCREENED_AT_ONCE]
            rows = start + np.flatnonzero(picture_text.shows_text(self._encoder, vectors))
            catalogue.texts.expect(space, rows.tolist(), start + len(vectors))

    def _text_of(self, digest: str) -> str | None:
        """None if it cannot be read now, so that it is tried again."""
        for entry in filter(None, map(self._catalogue.entry, self._catalogue.ids_with(digest))):
            with suppress(OSError, MemoryError, images.UnreadableImage):
                data = images.read_bytes(self._roots.root_of(entry.id) / entry.path)
                if content_hash(data) == digest:
                    return _recognised(images.decode(data, picture_text.READING_SIDE), entry.id)
        return None


def _recognised(picture: Image.Image, name: str) -> str | None:
    try:
        with _ENGINE_TURN:
            return picture_text.text_in(picture)
    except Exception as error:  # The engine wraps its libraries' errors in types of its own.
        log.warning("The text in %s could not be read: %s", name, first_line(error))
        return None
