"""A second, slower pass over a collection's pictures, which may cover only some of them."""

import math
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from time import monotonic

from PIL import Image
from pydantic import BaseModel

from .. import images
from ..background import Background
from ..encoders.base import Lazy
from ..encoders.closer import CloserEncoder
from ..index import VectorIndex
from ..progress import Meter, OnProgress
from ..storage.files import content_hash, read_json, write_json
from .catalogue.catalogue import Catalogue
from .folders.roots import Roots
from .indexing.pack import read_pack
from .indexing.vector_reuse import OtherCollections

_BATCH = 4


class LearningState(BaseModel):
    """learnt.json. It is there once learning has begun."""

    finished: bool = False  # Once it has been, new pictures follow unasked.
    weights: dict[str, float] = {}  # Of the evidence, if the user's own pairs improved on ours.


class CloserLook:
    def __init__(self, catalogue: Catalogue, source: Path, roots: Roots) -> None:
        self._catalogue, self._source, self._roots = catalogue, source, roots
        self._record = catalogue.folder / "learnt.json"
        self.encoder = Lazy(CloserEncoder)
        self.job, self._lock = Background(), threading.Lock()
        self._unreadable: set[str] = set()
        self._snapshot: tuple[VectorIndex, int, VectorIndex] | None = None
        self._next_snapshot = 0.0

    @property
    def learnt(self) -> LearningState | None:
        return read_json(self._record, LearningState) if self._record.exists() else None

    def record(self, **changes: object) -> None:
        write_json(self._record, (self.learnt or LearningState()).model_dump() | changes)

    def index(self, pictures: VectorIndex) -> VectorIndex:
        """Those of the collection's present pictures that have been looked at."""
        encoder = self.encoder()
        space = encoder.space
        with self._lock:
            if self._snapshot is None:
                self._catalogue.forget_lost_vectors(space)
                if packed := read_pack(self._source, space):
                    self._catalogue.add_vectors(space, encoder.name, *packed)
            rows, began = self._catalogue.row_count(space), monotonic()
            made_for, rows_then, index = self._snapshot or (None, 0, pictures)
            if made_for is not pictures or (rows != rows_then and began >= self._next_snapshot):
                if made_for is not pictures:
                    self._unreadable = set()  # The files have changed, so they may be back.
                index = self._catalogue.snapshot(space)
                self._snapshot = pictures, rows, index
                # Snapshots grow dearer with the collection: keep them to 5% of the time.
                self._next_snapshot = began + 20 * (monotonic() - began)
            return index

    def missing(self, pictures: VectorIndex, among: Iterable[str] | None = None) -> list[str]:
        index = self.index(pictures)

        def lacking(names: Iterable[str]) -> list[str]:
            return [name for name in names if name not in index]

        names = (
            index.derived("missing", lambda: lacking(pictures.names))
            if among is None
            else lacking(among)
        )
        return (
            [name for name in names if name not in self._unreadable] if self._unreadable else names
        )

    def take(
        self, names: Sequence[str], progress: OnProgress | None = None, seconds: float = math.inf
    ) -> bool:
        """Look at these. False if time ran out first; what was done by then is kept."""
        if not names:
            return True
        encoder, deadline = self.encoder(), monotonic() + seconds
        meter = Meter("Looking closer", len(names), progress)
        read = partial(self._read, OtherCollections(self._catalogue, encoder.space))
        try:
            for start in range(0, len(names), _BATCH):
                if monotonic() > deadline:
                    return False
                batch = names[start : start + _BATCH]
                if new := dict(filter(None, map(read, batch))):
                    vectors = encoder.encode_images(list(new.values()))
                    self._catalogue.add_vectors(encoder.space, encoder.name, list(new), vectors)
                meter.advance(len(batch))
        finally:
            self._next_snapshot = 0.0
        return True

    def _read(self, others: OtherCollections, name: str) -> tuple[str, Image.Image] | None:
        """None if it needs no encoding, or can have none."""
        catalogue, encoder = self._catalogue, self.encoder()
        if (entry := catalogue.entry(name)) and (digest := entry.hash):
            path = self._roots.root_of(name) / entry.path
            if catalogue.has_vector(encoder.space, digest):
                return None
            if reusable := others.reusable(digest, path):
                catalogue.add_vectors(encoder.space, encoder.name, [digest], reusable.vector[None])
                return None
            with suppress(OSError, images.UnreadableImage):
                if content_hash(data := images.read_bytes(path)) == digest:
                    return digest, images.decode(data, images.WORKING_SIDE)
        self._unreadable.add(name)  # It has changed since it was indexed, or its drive is away.
        return None

    def cover(
        self, pictures: VectorIndex, progress: OnProgress | None = None, seconds: float = math.inf
    ) -> bool:
        """Look at every picture that still needs it, and from then on at new ones."""
        missing = self.missing(pictures)
        self.record()
        if finished := self.take(missing, progress, seconds):
            self.record(finished=True)
        return finished
