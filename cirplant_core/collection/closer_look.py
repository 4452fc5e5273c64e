"""A larger encoder's slower pass over a collection's pictures, which may cover only some."""

import math
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from time import monotonic

from PIL import Image
from pydantic import BaseModel

from .. import images
from ..background import Background
from ..encoders import open_text_image_encoder
from ..encoders.base import Lazy
from ..encoders.clip import LARGE_MODEL, LARGE_SPACE
from ..errors import CirplantError
from ..index import VectorIndex
from ..progress import Meter, OnProgress
from ..storage.files import cache, content_hash, read_json, write_json
from .catalogue.catalogue import Catalogue, catalogue_key
from .closer_look_upgrade import packed_with_regions, space_with_regions, stored_with_regions
from .folders.roots import Roots
from .indexing.pack import read_pack, spaces_in
from .indexing.vector_reuse import OtherCollections

_BATCH = 4
_FORMAT = 2
RECORD_NAME = "learnt.json"
Weights = dict[str, dict[str, float]]  # By the ranker's table, and then by term.


class LearningState(BaseModel):
    """learnt.json. It is there once learning has begun."""

    format: int = 1  # The first had a detector's regions, and weights for another kind of sum.
    finished: bool = False  # Once it has been, new pictures follow unasked.
    fitted: Weights = {}  # Where the person's own pairs improved on ours.


def large_model() -> str:
    return os.environ.get("CIRPLANT_LARGE_MODEL") or LARGE_MODEL


class CloserLook:
    def __init__(self, catalogue: Catalogue, source: Path, roots: Roots) -> None:
        self._catalogue, self._source, self._roots = catalogue, source, roots
        self._record = catalogue.folder / RECORD_NAME
        self.encoder = Lazy(lambda: open_text_image_encoder(large_model()))
        self.job, self._lock = Background(), threading.Lock()
        self.trouble: str | None = None  # Why the encoder could not be had.
        self._unreadable: set[str] = set()
        self._snapshot: tuple[VectorIndex, int, VectorIndex] | None = None
        self._next_snapshot = 0.0

    @property
    def learnt(self) -> LearningState | None:
        """A table's splits go by what was learnt of the whole, and a Space by what it came with."""
        records = [self._record]
        if self._source.is_file():
            whole = catalogue_key([self._source], None)
            records.append(cache() / "collections" / whole / RECORD_NAME)
        record = next(filter(Path.exists, records), None)
        return read_json(record, LearningState) if record else self._brought_along

    @cached_property
    def _brought_along(self) -> LearningState | None:
        if not (spaces := spaces_in(self._source)):
            return None
        if (self._source / RECORD_NAME).is_file():
            return read_json(self._source / RECORD_NAME, LearningState)
        is_packed = space_with_regions(LARGE_SPACE) in spaces
        return LearningState(format=_FORMAT, finished=True) if is_packed else None

    @property
    def is_finished(self) -> bool:
        return bool((learnt := self.learnt) and learnt.finished)

    def is_usable(self) -> bool:
        """Whether learning has begun, and its model is to be had. A search does not ask twice."""
        if self.trouble or not self.learnt:
            return False
        try:
            self.encoder()
        except CirplantError as error:
            self.trouble = str(error)
        return not self.trouble

    def start(self, work: Callable[[OnProgress], object]) -> None:
        self.job.start(work)

    def record(self, **changes: object) -> None:
        learnt = self.learnt or LearningState(format=_FORMAT)
        write_json(self._record, learnt.model_dump() | changes)

    def index(self, pictures: VectorIndex) -> VectorIndex:
        """Those of the collection's present pictures that have been looked at."""
        encoder = self.encoder()
        space = encoder.space
        with self._lock:
            if self._snapshot is None:
                self._take_in_stored(encoder.name, space)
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

    def _take_in_stored(self, model: str, space: str) -> None:
        catalogue, source = self._catalogue, self._source
        catalogue.forget_lost_vectors(space)
        if packed := read_pack(source, space) or packed_with_regions(source, space):
            catalogue.add_vectors(space, model, *packed)
        if (learnt := self.learnt) and learnt.format == 1:
            for packed in stored_with_regions(catalogue, space):
                catalogue.add_vectors(space, model, *packed)
            self.record(format=_FORMAT)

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
        missing, self.trouble = self.missing(pictures), None
        self.record()
        if finished := self.take(missing, progress, seconds):
            self.record(finished=True)
        return finished
