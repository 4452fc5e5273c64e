"""Keeps a collection's snapshot current: with its files, and with other processes' work."""

import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress

from ...background import Stopped, run_aside
from ...datasets import Dataset
from ...encoders import Encoder, TextImageEncoder
from ...errors import CirplantError, first_line, log
from ...index import VectorIndex
from ...progress import OnProgress, Progress
from ..catalogue.catalogue import Catalogue, empty_snapshot
from ..folders.roots import Roots
from ..folders.walk import Touched
from ..folders.watcher import Watcher
from .indexer import Indexer
from .text_reading import TextReading

_UNNOTICED_SECONDS = 0.1


class IndexUpdater:
    def __init__(
        self, catalogue: Catalogue, encoder: TextImageEncoder, roots: Roots, dataset: Dataset | None
    ) -> None:
        self._catalogue, self._space = catalogue, encoder.space
        self._roots, self._dataset = roots, dataset
        self.indexer = Indexer(catalogue, encoder, roots, dataset)
        self.texts = TextReading(catalogue, encoder, roots, is_on=not dataset)
        self._other_spaces: set[str] = set()
        self._caught_up_with, self._next_catch_up = catalogue.writes_by_others(), 0.0
        self._catching_up, self._indexing = threading.Lock(), threading.RLock()
        self._finished, self._stopping = threading.Event(), threading.Event()
        self._watcher: Watcher | None = None
        self.index = empty_snapshot()
        self.progress: Progress | None = Progress("Looking through the folder", 0, 0)
        self.failure: str | None = None

    @property
    def revision(self) -> str:
        """A value that changes whenever a page showing the collection should redraw."""
        offline, texts = len(self.indexer.offline), self._catalogue.texts.revision()
        return f"{self._catalogue.revision()} {self.index.fingerprint} {offline} {texts}"

    def start(self, report: OnProgress | None, *, wait: bool) -> None:
        self.indexer.check_mounted()
        if wait:
            self._index(report, None)
            self._finished.set()
            self.texts.read(report)
        else:
            run_aside(lambda: self._start_aside(report), self._stopping)

    def _start_aside(self, report: OnProgress | None) -> None:
        try:
            self._index(report, None)
            self.texts.read_aside()
        except Exception as error:  # Nobody can catch it on this thread; `wait` raises it.
            known = isinstance(error, CirplantError)
            self.failure = str(error) if known else f"Indexing stopped: {first_line(error)}."
            # Python shuts thread pools down at exit, which is no failure.
            if threading.main_thread().is_alive():
                log.error("%s", self.failure, exc_info=not known)
        finally:
            self._finished.set()

    def _index(self, report: OnProgress | None, touched: Touched | None) -> None:
        def publish(make: Callable[[VectorIndex], VectorIndex]) -> None:
            while True:  # Repeat if `catch_up` ran meanwhile, or its changes would be lost.
                (index := make(last := self.index)).prepare()
                with self._catching_up:
                    if self.index is last:
                        self.index = index
                        return

        def note(progress: Progress) -> None:
            if self._stopping.is_set():
                raise Stopped
            self.progress = progress
            if report:
                report(progress)

        with self._indexing, suppress(Stopped):
            try:
                self.indexer.run(publish, note, touched)
            finally:
                self.progress = None

    def wait(self) -> None:
        self._finished.wait()
        if self.failure:
            raise CirplantError(self.failure)

    def refresh(self, report: OnProgress | None, changed: Collection[str] = ("",)) -> None:
        self._finished.wait()
        self._index(report, Touched() if self._dataset or self.failure else Touched(changed))
        self.failure = None
        self.catch_up()

    def watch(self, then: Callable[[], object] = lambda: None) -> None:
        """From now on refresh as files change, and call `then`. A dataset's list is fixed."""

        def take_in(changed: Collection[str]) -> None:
            self.refresh(None, changed)
            if not self._stopping.is_set():
                self.texts.read_aside()
                then()

        if not (self._dataset or self._watcher):
            self._watcher = Watcher(self._roots, take_in)

    def stop(self) -> None:
        self._stopping.set()
        if self._watcher:
            self._watcher.stop()
        self._finished.wait()
        self.texts.stop()
        with self._indexing:  # Another thread's refresh ends after its batch.
            pass

    def catch_up(self) -> None:
        """Take in what another process has indexed or removed since we last looked."""
        with self._catching_up:
            writes, began = self._catalogue.writes_by_others(), time.monotonic()
            # A picture that has gone must go at once. New ones can wait, in a large collection.
            urgent = writes.removals != self._caught_up_with.removals
            if urgent or (writes != self._caught_up_with and began >= self._next_catch_up):
                self.index = self._catalogue.snapshot(self._space)
                self._caught_up_with = writes
                if (seconds := time.monotonic() - began) > _UNNOTICED_SECONDS:
                    self._next_catch_up = began + 20 * seconds

    def follow(self, encoder: Encoder, report: OnProgress | None) -> VectorIndex:
        """Encode the catalogue's pictures in another space, and return that space's index."""
        self.wait()
        is_new = encoder.space not in self._other_spaces
        # Through a catalogue of its own, so that `catch_up` notices the files that it finds gone.
        catalogue = Catalogue(self._catalogue.key)
        indexer = Indexer(catalogue, encoder, self._roots, self._dataset)
        self._other_spaces.add(encoder.space)
        if is_new or self._dataset:
            indexer.run(None, report)
        elif lacking := catalogue.unencoded(encoder.space):
            indexer.run(None, report, Touched(lacking))
        self.catch_up()
        return self._catalogue.snapshot(encoder.space)
