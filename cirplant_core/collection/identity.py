"""The one rule for "is this still the same picture?".

A picture is known by its bytes, wherever they are, and after a change of metadata by its pixels.
A file with other pixels is the same picture only if it took that picture's place and `is_edit`
says so. The indexer records each such edit, so that it holds after the file has moved again.
"""

import posixpath
import threading
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress

import numpy as np
from cachetools import LRUCache

from ..encoders import unit
from ..errors import CirplantError
from .catalogue.catalogue import Catalogue, FileRecord
from .catalogue.edits import Edits
from .fingerprint import Fingerprint, capture_time, fingerprint_of, is_document, is_edit
from .folders.roots import Roots
from .folders.walk import is_raw
from .indexing.vector_reuse import OtherCollections
from .thumbnails import thumbnail_of

_SAME_PIXELS_COSINE = 0.9995


class Identities:
    def __init__(self, catalogue: Catalogue, space: str, roots: Roots) -> None:
        self._catalogue, self._space, self._roots = catalogue, space, roots
        self._edits, self._others = Edits(), OtherCollections(catalogue, space)
        self._made, self._lock = LRUCache[str, Fingerprint](4096), threading.Lock()

    def _thumbnail(self, entry: FileRecord) -> bytes | None:
        try:
            return thumbnail_of(self._catalogue, self._roots, entry)
        except CirplantError:
            return None

    def fingerprint(self, entry: FileRecord) -> Fingerprint | None:
        """None if the picture has no thumbnail yet, and its file cannot be read."""
        with self._lock:
            found = self._made.get(entry.hash or "")
        if not found:
            if not (thumbnail := self._thumbnail(entry)):
                return None
            found = fingerprint_of(thumbnail, None)
            with self._lock:
                self._made[entry.hash or ""] = found
        # The time is not cached, since a sidecar can change it while the bytes stay.
        taken = capture_time(self._catalogue.descriptions.of(entry.id)[0])
        return found.model_copy(update={"taken": taken})

    def has_held(self, digest: str) -> bool:
        versions = self._edits.versions(digest)
        return any(self._catalogue.has_vector(self._space, each) for each in versions)

    def holders(self, digest: str, name: str, fingerprint: Fingerprint | None) -> list[str]:
        """The files that now hold the picture with this hash and id, the least changed first."""
        catalogue = self._catalogue
        same_pixels = catalogue.hashes_with(fingerprint.pixels) if fingerprint else []
        versions = dict.fromkeys([*self._edits.versions(digest), *same_pixels])
        found = [each for version in versions for each in catalogue.ids_with(version)]
        left = [each for version in versions for each in catalogue.departures.ids_with(version)]
        # The indexer may be in the midst of a change, or may never have seen the earlier file.
        found = found or self._edited(digest, fingerprint, [*self._roots.ids_for(name), *left])
        # Until its next snapshot, the collection goes on showing a file that has just left.
        return found + [each for each in left if not catalogue.entry(each)]

    def _edited(self, digest: str, old: Fingerprint | None, names: Iterable[str]) -> list[str]:
        newcomers = [(name, e) for name in dict.fromkeys(names) for e in self._in_place_of(name)]
        if newcomers and (old := old or self._recalled(digest)):
            return [e.id for name, e in newcomers if self._is_edit(name, digest, old, e)]
        return [entry.id for _, entry in newcomers if self._has_same_vector(digest, entry)]

    def record_edits(self, arrived: Sequence[str], unread: Container[str]) -> None:
        """Find what became of each picture that left its id. `arrived` were just read."""
        catalogue = self._catalogue
        if not (waiting := catalogue.departures.waiting()):
            return
        just_read, by_file_name, edits, settled = set(arrived), defaultdict(list), set(), []
        for name in arrived:
            by_file_name[posixpath.basename(name)].append(name)
        for departure in waiting:
            name, digest, taken = departure
            if name in unread or ((now := catalogue.entry(name)) and now.problem):
                continue  # It may be half written.
            settled.append(departure)
            holders = catalogue.ids_with(digest)
            if name in holders or not just_read.isdisjoint(holders):
                continue  # It has only moved, whatever may have taken its place.
            moved = [] if holders else by_file_name[posixpath.basename(name)]
            newcomers = list(self._in_place_of(name, moved))
            if (newcomers or not holders) and (thumbnail := catalogue.thumbnail(digest)):
                old = fingerprint_of(thumbnail, taken)
                later = [e.hash for e in newcomers if self._is_edit(name, digest, old, e)]
                later += catalogue.hashes_with(old.pixels)
                edits |= {(digest, new) for new in later if new and new != digest}
        self._edits.add(edits)
        if settled:
            catalogue.departures.settle(settled)

    def _in_place_of(self, name: str, others: Iterable[str] = ()) -> Iterator[FileRecord]:
        """The pictures with this name, whatever their extension, and the `others`.

        One that was known under another name is left out, for it is a picture of its own, however
        alike. But a JPEG may well be made elsewhere and then moved beside its RAW file.
        """
        catalogue, stem = self._catalogue, posixpath.splitext(name)[0]
        beside = (n for n in catalogue.ids_starting(f"{stem}.") if posixpath.splitext(n)[0] == stem)
        for entry in filter(None, map(catalogue.entry, dict.fromkeys([name, *beside, *others]))):
            was_elsewhere = set(catalogue.departures.ids_with(entry.hash or "")) - {entry.id}
            if entry.hash and (not was_elsewhere or is_raw(name) != is_raw(entry.id)):
                yield entry

    def _is_edit(self, name: str, digest: str, old: Fingerprint, entry: FileRecord) -> bool:
        if not ((new := self.fingerprint(entry)) and (thumbnail := self._thumbnail(entry))):
            return False
        at_once = self._catalogue.descriptions.hashes_taken_at(new.taken) if new.taken else set()
        unique, developed = at_once <= {digest, entry.hash}, is_raw(name) != is_raw(entry.id)
        return is_edit(old, new, thumbnail, time_is_unique=unique, is_raw_and_jpeg=developed)

    def _recalled(self, digest: str) -> Fingerprint | None:
        """For a picture that was stored without a fingerprint: a catalogue may still know it."""
        for catalogue in [self._catalogue, *self._others.catalogues]:
            with suppress(CirplantError):  # Another collection's may be damaged.
                if thumbnail := catalogue.thumbnail(digest):
                    ids = catalogue.ids_with(digest)
                    times = [capture_time(catalogue.descriptions.of(name)[0]) for name in ids]
                    return fingerprint_of(thumbnail, next(iter(times), None))
        return None

    def _has_same_vector(self, digest: str, entry: FileRecord) -> bool:
        """Where only its vector is left of a picture, that still shows a change of metadata.

        It cannot tell documents of one layout apart.
        """
        new = self._catalogue.vector(self._space, entry.hash or "")
        if new is None or not (thumbnail := self._thumbnail(entry)) or is_document(thumbnail):
            return False
        for catalogue in [self._catalogue, *self._others.catalogues]:
            with suppress(CirplantError):
                if (old := catalogue.vector(self._space, digest)) is not None:
                    old, new = unit(np.stack([old, new]).astype(np.float32))
                    return bool(old @ new >= _SAME_PIXELS_COSINE)
        return False
