"""Keeps a collection's snapshot current: with its files, and with other processes' work."""

import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress

from ...background import Job, Stopped, run_aside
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
_RETRY_SECONDS = 2.0
_LONGEST_RETRY_SECONDS = 300


def _explained(error: Exception) -> str:
    known = isinstance(error, CirplantError)
    return str(error) if known else f"Indexing stopped: {first_line(error)}."


def _log(error: Exception) -> None:
    # Python shuts thread pools down at exit, which is no failure.
    if threading.main_thread().is_alive():
        log.error("%s", _explained(error), exc_info=not isinstance(error, CirplantError))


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
        self._retrying: Job | None = None
        self._has_indexed = False  # Whether any pass has got to its end.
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
            self.failure = _explained(error)
            _log(error)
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
                self._has_indexed = True
            finally:
                self.progress = None

    def wait(self) -> None:
        self._finished.wait()
        if self.failure and not self._has_indexed:
            raise CirplantError(self.failure)

    def refresh(self, report: OnProgress | None, changed: Collection[str] = ("",)) -> None:
        self._finished.wait()
        with self._indexing:  # So that no other thread's success hides this one's failure.
            try:
                self._index(report, self._to_look_at(changed))
            except Exception as error:
                self.failure = _explained(error)
                raise
            self.failure = None
        self.catch_up()

    def _to_look_at(self, changed: Collection[str]) -> Touched | None:
        """After a failure anything may have been missed, so it is as at the start."""
        if self.failure:
            return None
        return Touched() if self._dataset else Touched(changed)

    def watch(self, then: Callable[[], object] = lambda: None) -> None:
        """From now on refresh as files change or after a failure, and call `then`."""

        def take_in(changed: Collection[str]) -> None:
            earlier = self.failure
            try:
                self.refresh(None, changed)
                if not self._stopping.is_set():
                    self.texts.read_aside()
                    then()
            except Exception as error:  # Nobody can catch it on this thread, which must go on.
                if _explained(error) != earlier:
                    _log(error)

        if self._retrying:
            return
        self._retrying = run_aside(lambda: self._retry_failures(take_in), self._stopping)
        if not self._dataset:  # A dataset's list of files is fixed.
            self._watcher = Watcher(self._roots, take_in)

    def _retry_failures(self, take_in: Callable[[Collection[str]], None]) -> None:
        """No event tells that a disk has room again. Trying takes at most a tenth of the time."""
        pause = _RETRY_SECONDS
        while not self._stopping.wait(pause):
            began = time.monotonic()
            if self.failure:
                take_in(())
            spent = time.monotonic() - began if self.failure else 0
            pause = min(max(_RETRY_SECONDS, 10 * spent), _LONGEST_RETRY_SECONDS)

    def stop(self) -> None:
        self._stopping.set()
        if self._watcher:
            self._watcher.stop()
        if self._retrying:
            self._retrying.wait()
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
