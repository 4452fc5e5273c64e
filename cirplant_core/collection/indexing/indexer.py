"""Brings a catalogue up to date with the files, encoding only pixels that it has not seen."""

import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from ...datasets import Dataset, locate
from ...encoders import Encoder
from ...errors import CirplantError
from ...images.metadata.sidecars import SIDECAR_SUFFIXES, sidecar_stem
from ...index import VectorIndex
from ...progress import Meter, OnProgress
from ..catalogue.catalogue import Catalogue, FileRecord
from ..catalogue.descriptions import Description
from ..catalogue.listing import MOST_PATCHED
from ..catalogue.stamps import UNVERIFIED
from ..folders.exclusions import Exclusions
from ..folders.roots import Roots
from ..folders.walk import File, Folder, Touched, dataset_files, folder_files, is_developed
from ..identity import Identities
from .file_order import newest_first
from .file_reader import FileReader, Read
from .moves import SharedStamps, follow_moves
from .pack import read_pack
from .vector_reuse import OtherCollections

_BATCH = 16
_DESCRIBED_AT_ONCE = 500
_ANSWERS_EARLY_FROM = 20_000  # Pictures. A smaller collection is looked through in a moment.
_READERS = min(4, os.cpu_count() or 1)  # Each may hold a decoded 200 MP photo.
# Makes the next snapshot from the last one.
Publish = Callable[[Callable[[VectorIndex], VectorIndex]], None]


class Indexer:
    def __init__(
        self, catalogue: Catalogue, encoder: Encoder, roots: Roots, dataset: Dataset | None
    ) -> None:
        self._catalogue, self._encoder = catalogue, encoder
        self._roots, self._dataset = roots, dataset
        self.exclusions = Exclusions(lambda name: e.stamp if (e := catalogue.entry(name)) else None)
        self._reader = FileReader(catalogue, encoder.space, roots, is_dataset=bool(dataset))
        self.forbidden, self.unread = self._reader.forbidden, self._reader.unread
        self.identities = Identities(catalogue, encoder.space, roots)
        self.offline: dict[str, Path] = {}  # By their prefix, the folders whose drive is away.
        self.encoded = 0
        self._unpublished: set[str] = set()  # Files that were written since the last snapshot.

    def check_mounted(self) -> None:
        """Refuse a missing folder, unless it is one of several and was indexed before."""
        self.offline = self._catalogue.drives.absent(self._roots)
        if "" in self.offline:
            raise CirplantError(
                f"{self._roots.folders[0]} is empty or cannot be read, but used to hold pictures, "
                "so its drive may not be mounted. Mount it, or put pictures in it. Nothing was "
                "erased."
            )
        for prefix, root in self._roots.by_prefix.items():
            if prefix and prefix not in self.offline:
                locate(root)

    def run(
        self, publish: Publish | None, progress: OnProgress | None, touched: Touched | None = None
    ) -> None:
        """`publish` gets a new snapshot now and then, and the whole one at the end.

        With `touched`, one has been published before, and another is only if anything changed.
        """
        catalogue, space = self._catalogue, self._encoder.space

        def republish() -> None:
            if publish:
                publish(lambda last: catalogue.patched(space, last, self._unpublished))
            self._unpublished = set()

        if touched is None:
            catalogue.forget_lost_vectors(space)
        broken, was_offline = catalogue.problems(), self.offline
        pending = self._compare(touched or Touched(), None if touched else publish)
        if self._index_stored_labels(progress):
            republish()
        with ThreadPoolExecutor(_READERS) as readers:
            outdated = [n for n in catalogue.descriptions.outdated() if not self.is_offline(n)]
            pending = sorted({*pending, *self._describe(outdated, readers, progress)})
            self._encode(pending, readers, progress, republish)
            # Whether a RAW file stands for its shot depends on whether the JPEG could be read.
            flipped = broken.keys() ^ catalogue.problems().keys()
            if not self._dataset and (shots := list(filter(is_developed, flipped))):
                self._encode(self._compare(Touched(shots), None), readers, progress, republish)
        self.identities.record_edits([file[0] for file in pending], self.unread)
        if self._unpublished or (touched and was_offline != self.offline):
            republish()
        catalogue.descriptions.labels.erase_remnants()
        if len(pending) > MOST_PATCHED:
            catalogue.snapshot(space)  # That stores the listing, which spares the next start.

    def is_offline(self, name: str) -> bool:
        return name.startswith(tuple(self.offline))

    def _walk(self, touched: Touched) -> Iterator[tuple[Folder | None, list[File]]]:
        self._reader.forget_failures(touched)
        self.exclusions.start_walk(touched.has_file)
        if self._dataset:
            yield None, list(dataset_files(self._dataset, self.unread))
            return
        broken = self._catalogue.problems()
        for prefix, root in self._roots.by_prefix.items():
            if prefix not in self.offline and os.path.exists(root):
                yield from folder_files(
                    self._roots, prefix, touched, broken, self.forbidden, self.exclusions
                )

    def _compare(self, touched: Touched, publish: Publish | None) -> list[File]:
        """Forget files that went or changed, publish the rest, and list those to read."""
        catalogue, space = self._catalogue, self._encoder.space
        self.offline = catalogue.drives.absent(self._roots)
        revision = catalogue.revision()
        stored = catalogue.snapshot(space) if touched.is_all else None
        if publish and stored and len(stored) >= _ANSWERS_EARLY_FROM:
            early = stored.only(catalogue.stamps.in_unchanged_folders(stored, self._roots))
            publish(lambda last: early)
        stamps = catalogue.stamps.of_files(touched)
        is_whole = (
            stored is not None and len(stamps) - len(stored) == catalogue.count_of_other_files()
        )
        among = None if touched.is_all else stamps
        unencoded = set() if is_whole else set(catalogue.unencoded(space, among))
        shared = SharedStamps(stamps, catalogue.stamps.of_folders(touched), catalogue, self._reader)
        pending, changed, folders = [], [], {}
        for folder, files in self._walk(touched):
            if folder and files:
                folders[folder] = folder.path
            for file in files:
                stamp = stamps.pop(file[0], None)
                if stamp != file[2] or file[0] in unencoded:
                    pending.append(file)
                    if stamp not in (None, UNVERIFIED, file[2]):
                        changed.append(file[0])
                elif shared.may_be_swapped(file, folder):
                    pending.append(file)
        # A drive may have been pulled meanwhile.
        self.offline = self.offline | catalogue.drives.absent(self._roots)
        catalogue.drives.note(
            self._roots, {each.start[:-1]: file for each, file in folders.items()}
        )
        gone = {name: stamp for name, stamp in stamps.items() if not self.is_offline(name)}
        if gone:
            moved = follow_moves(gone, pending, catalogue, self._reader)
            self._add(list(moved.values()), {})
            pending = [file for file in pending if file[0] not in moved]
        if stale := {*gone, *changed}:
            self._unpublished |= stale
            catalogue.remove_files(list(stale))
        catalogue.stamps.note_folders(folders, touched)
        altered = [*stale, *(file[0] for file in pending)]
        if sidecars := [name for name in altered if name.lower().endswith(SIDECAR_SUFFIXES)]:
            split = (name.rpartition("/") for name in sidecars)
            catalogue.descriptions.outdate({a + b + sidecar_stem(c) for a, b, c in split})
        if publish:
            publish(
                lambda last: (
                    stored
                    if stored and catalogue.revision() == revision
                    else catalogue.snapshot(space)
                )
            )
            self._unpublished -= stale
        return pending

    def _index_stored_labels(self, progress: OnProgress | None) -> bool:
        """Whether there were any. It needs no file, so it serves an unplugged drive too."""
        descriptions = self._catalogue.descriptions
        if not (names := descriptions.unindexed()):
            return False
        meter = Meter("Indexing labels", len(names), progress)
        for start in range(0, len(names), _DESCRIBED_AT_ONCE):
            batch = names[start : start + _DESCRIBED_AT_ONCE]
            descriptions.index(batch)
            self._unpublished.update(batch)
            meter.advance(len(batch))
        return True

    def _describe(
        self, names: list[str], readers: Executor, progress: OnProgress | None
    ) -> list[File]:
        """Read the metadata from headers alone. Returns the files that need encoding again."""
        if not names:
            return []
        meter, misread = Meter("Reading dates, places and labels", len(names), progress), []
        for start in range(0, len(names), _DESCRIBED_AT_ONCE):
            batch = names[start : start + _DESCRIBED_AT_ONCE]
            entries = list(filter(None, map(self._catalogue.entry, batch)))
            self._reader.drop_misread_vectors(entries)
            described = list(zip(entries, readers.map(self._reader.describe, entries), strict=True))
            # Checked afterwards, so that a drive pulled meanwhile leaves its files to be done.
            read = {entry: found for entry, found in described if self._reader.is_there(entry)}
            self._add([], {entry.id: found for entry, found in read.items()})
            has_vector = partial(self._catalogue.has_vector, self._encoder.space)
            misread += [entry[:3] for entry in read if entry.hash and not has_vector(entry.hash)]
            meter.advance(len(batch))
        return misread

    def _encode(
        self,
        pending: list[File],
        readers: Executor,
        progress: OnProgress | None,
        republish: Callable[[], None],
    ) -> None:
        if not pending:
            return
        catalogue, space = self._catalogue, self._encoder.space
        for folder in [self._dataset.source] if self._dataset else self._roots.folders:
            if packed := read_pack(folder, space):
                catalogue.add_vectors(space, self._encoder.name, *packed)
        meter, due = Meter("Indexing", len(pending), progress), 0.0
        if len(pending) > _BATCH and not self._dataset:
            pending = newest_first(pending, self._roots, readers)
        read = partial(self._reader.read, OtherCollections(catalogue, space))
        for start in range(0, len(pending), _BATCH):
            files = pending[start : start + _BATCH]
            self._store(list(filter(None, readers.map(read, files))))
            if (began := time.monotonic()) >= due and start + _BATCH < len(pending):
                republish()
                # A snapshot is slow in a large collection, so spend only 5% of the time on them.
                due = time.monotonic() + max(1, 20 * (time.monotonic() - began))
            meter.advance(len(files))
        # Retry these one at a time, since parallel readers may have used up the memory.
        for file in pending:
            if self._reader.take_for_retry(file[0]) and (second_try := read(file)):
                self._store([second_try])

    def _store(self, batch: list[Read]) -> None:
        catalogue, encoder = self._catalogue, self._encoder
        pictures = [(each.entry.hash, each) for each in batch if each.entry.hash]
        vectors = {digest: each.vector for digest, each in pictures if each.vector is not None}
        if new := {digest: each.pixels for digest, each in pictures if each.pixels}:
            vectors.update(zip(new, encoder.encode_images(list(new.values())), strict=True))
            self.encoded += len(new)
        if vectors:
            matrix = np.stack(list(vectors.values()))
            catalogue.add_vectors(encoder.space, encoder.name, list(vectors), matrix)
            catalogue.add_thumbnails({h: each.thumbnail for h, each in pictures if each.thumbnail})
        described = {each.entry.id: each.description for each in batch if each.description}
        # Last, so that a kill leaves no file without its vector.
        self._add([each.entry for each in batch], described)

    def _add(self, entries: list[FileRecord], described: dict[str, Description]) -> None:
        if not (entries or described):
            return
        self._unpublished.update(described, (entry.id for entry in entries))
        # A file with an unchanged stamp may turn out to hold another picture than it did.
        replaced = [
            entry.id
            for entry in entries
            if (old := self._catalogue.entry(entry.id)) and old.hash != entry.hash
        ]
        if replaced:
            self._catalogue.remove_files(replaced)
        self._catalogue.add_files(entries, described)
