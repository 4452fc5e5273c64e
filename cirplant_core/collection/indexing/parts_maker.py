"""Makes the parts of pictures that have a vector and lack them, as in a library indexed before."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple

import numpy as np
from PIL import Image

from ... import images
from ...background import Job, Stopped, check_current_job
from ...encoders import Encoder
from ...index import VectorIndex
from ...progress import Meter, OnProgress, Progress
from ...storage import content_hash
from ..catalogue.catalogue import Catalogue, FileRecord
from ..folders.roots import Roots
from ..thumbnails import working_pixels
from .file_order import newest_first
from .indexer import READER_THREADS, Indexer
from .vector_reuse import OtherCollections

_STAGE = "Finding the parts of pictures"
_BATCH_SIZE = 8  # Small, since the end of the program waits for the batch under way.
_CHECKED_ON_REQUEST = 32_768
_POLL_SECONDS = 0.2


class _Picture(NamedTuple):
    """A file as a snapshot knows it. One that moves or changes becomes another."""

    id: str
    matrix_row: int


class PartsMaker:
    """It runs apart from indexing and gives way to it, and never changes a stored vector.

    Attributes:
        progress: That of the pass under way, or None.
    """

    def __init__(
        self,
        catalogue: Catalogue,
        encoder: Encoder,
        roots: Roots,
        indexer: Indexer,
        snapshot: Callable[[], VectorIndex],
        is_indexing: Callable[[], bool] = lambda: False,
    ) -> None:
        self._catalogue = catalogue
        self._encoder = encoder
        self._roots = roots
        self._indexer = indexer
        self._snapshot = snapshot
        self._is_indexing = is_indexing
        self._job = Job("Finding parts")
        self._batch_lock = threading.Lock()
        self._request_lock = threading.Lock()
        self._is_due = threading.Event()
        self._unreadable: set[_Picture] = set()
        self.progress: Progress | None = None

    def make(self, report: OnProgress | None = None) -> None:
        """Make all the parts that are missing or damaged, on this thread."""
        if self._indexer.parts is None:
            return
        with self._request_lock, suppress(Stopped):
            self._indexer.parts.forget_damaged(_CHECKED_ON_REQUEST)
            self._unreadable = set()
            self._run_pass(report, give_way=self._job.check)
        check_current_job()

    def make_in_background(self, *, after_seconds: float = 0) -> None:
        """Only the first pass is delayed, and a call with no delay ends its wait."""
        if self._indexer.parts is None or self._job.stopping.is_set():
            return
        if not after_seconds:
            self._is_due.set()
        self._job.start(partial(self._make_as_job, after_seconds), queue=True)

    def _make_as_job(self, after_seconds: float, job: Job) -> None:
        job.wait_for(self._is_due, after_seconds)
        self._is_due.set()
        self._give_way()
        self._run_pass(None, self._give_way)

    def _give_way(self) -> None:
        self._job.check()
        while self._is_indexing() or self._request_lock.locked():
            self._job.sleep(_POLL_SECONDS)

    def stop(self) -> None:
        self._job.stop(patiently=True)
        with self._request_lock:  # Another thread's pass ends after its batch.
            pass

    def _run_pass(self, report: OnProgress | None, give_way: Callable[[], None]) -> None:
        if not self._due():
            return
        self._indexer.import_packed_parts()
        others = OtherCollections(self._catalogue, self._encoder.space)
        with self._readers() as readers:
            due = self._due()
            entries = self._newest_first(due, readers)
            if not entries:
                return
            meter = Meter(_STAGE, len(entries), partial(self._report, report))
            for start in range(0, len(entries), _BATCH_SIZE):
                give_way()
                batch = entries[start : start + _BATCH_SIZE]
                with self._batch_lock:
                    unread = self._make_batch(batch, readers, others)
                self._unreadable.update(due[name] for name in unread if name in due)
                meter.advance(len(batch))

    @contextmanager
    def _readers(self) -> Iterator[Executor]:
        readers = ThreadPoolExecutor(READER_THREADS, "cirplant: Reading files")
        try:
            yield readers
        finally:
            self.progress = None
            readers.shutdown(cancel_futures=True)

    def _report(self, report: OnProgress | None, progress: Progress) -> None:
        check_current_job()
        self.progress = progress
        if report:
            report(progress)

    def _due(self) -> dict[str, _Picture]:
        """By id, the files that lack parts and are worth trying."""
        assert self._indexer.parts
        index = self._snapshot()
        due = {}
        for row in np.flatnonzero(self._indexer.parts.is_missing(index)).tolist():
            picture = _Picture(index.names[row], int(index.matrix_rows[row]))
            if self._indexer.is_offline(picture.id):
                self._unreadable.discard(picture)  # It is tried again when its drive is back.
            elif picture not in self._unreadable:
                due[picture.id] = picture
        return due

    def _newest_first(self, due: dict[str, _Picture], readers: Executor) -> list[FileRecord]:
        """One file for each picture."""
        entries = {}
        for name in due:
            check_current_job()
            entry = self._catalogue.entry(name)
            if entry and entry.hash:
                entries[entry.hash] = entry
        by_file = {entry.file: entry for entry in entries.values()}
        return [by_file[file] for file in newest_first(list(by_file), self._roots, readers)]

    def _make_batch(
        self, entries: Sequence[FileRecord], readers: Executor, others: OtherCollections
    ) -> list[str]:
        """Returns the ids of the files that could not be read."""
        parts = self._indexer.parts
        assert parts
        # Another thread or process may have made some since the pass began.
        digests = parts.lacking(entry.hash for entry in entries if entry.hash)
        records = others.borrow_parts(digests, parts.part_type)
        to_read = [digest for digest in digests if digest not in records]

        pixels_by_digest = {}
        unread = []
        for digest, pixels in zip(to_read, readers.map(self._pixels_of, to_read), strict=True):
            if pixels is None:
                unread += self._catalogue.ids_with(digest)
            else:
                pixels_by_digest[digest] = pixels
        if pixels_by_digest:
            check_current_job()
            encoded = self._encoder.encode_with_parts(list(pixels_by_digest.values()))
            assert encoded.parts is not None
            records.update(zip(pixels_by_digest, encoded.parts, strict=True))
        parts.add(records)
        return unread

    def _pixels_of(self, digest: str) -> Image.Image | None:
        """None if no copy of the picture can be read now."""
        for entry in self._catalogue.entries(self._catalogue.ids_with(digest)):
            if self._indexer.is_offline(entry.id):
                continue
            with suppress(OSError, MemoryError, images.UnreadableImage):
                data = images.read_bytes(self._roots.path_of(entry.id, entry.path))
                if content_hash(data) == digest:
                    return working_pixels(data)
        return None
