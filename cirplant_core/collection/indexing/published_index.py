"""The snapshot of a collection that its searches see."""

import threading
import time
from collections.abc import Collection
from dataclasses import dataclass

from ...index import VectorIndex
from ..catalogue.catalogue import Catalogue, empty_snapshot

_UNNOTICED_SECONDS = 0.1


@dataclass(frozen=True)
class SnapshotAtRevision:
    index: VectorIndex
    revision: int  # The catalogue's, read just before the snapshot was made.


class PublishedIndex:
    """Holds the current snapshot in `index`. Snapshots never change, so readers need no lock.

    The indexer replaces it with its own changes, and `catch_up` with those of other processes. The
    indexer makes each new snapshot outside the lock, since that can be slow. If `catch_up` ran
    meanwhile it makes it again, or those changes would be lost.
    """

    def __init__(self, catalogue: Catalogue, space: str) -> None:
        self._catalogue = catalogue
        self._space = space
        self._lock = threading.Lock()
        self._writes_seen = catalogue.writes_by_others()
        self._next_catch_up = 0.0
        self.index = empty_snapshot()

    def replace(self, index: VectorIndex) -> None:
        index.prepare()
        with self._lock:
            self.index = index

    def patch(self, names: Collection[str]) -> None:
        """Take in what the catalogue now says of these files."""
        while True:
            old = self.index
            new = self._catalogue.patched(self._space, old, names)
            if self._swap(old, new):
                return

    def reload(self, earlier: SnapshotAtRevision | None) -> None:
        """Take in the whole catalogue. An `earlier` snapshot serves if no file changed since."""
        while True:
            old = self.index
            if earlier and earlier.revision == self._catalogue.revision():
                new = earlier.index
            else:
                new = self._catalogue.snapshot(self._space)
            if self._swap(old, new):
                return

    def _swap(self, old: VectorIndex, new: VectorIndex) -> bool:
        """Publish `new`, provided that `old` is still the current snapshot."""
        new.prepare()
        with self._lock:
            if self.index is not old:
                return False
            self.index = new
            return True

    def catch_up(self) -> None:
        """Take in what another process has indexed or removed since the last call."""
        with self._lock:
            writes = self._catalogue.writes_by_others()
            if writes == self._writes_seen:
                return
            # A picture that has gone must go at once. New ones can wait, in a large collection.
            began = time.monotonic()
            if writes.removals == self._writes_seen.removals and began < self._next_catch_up:
                return
            self.index = self._catalogue.snapshot(self._space)
            self._writes_seen = writes
            seconds = time.monotonic() - began
            if seconds > _UNNOTICED_SECONDS:
                self._next_catch_up = began + 20 * seconds
