"""The one rule for "is this still the same picture?".

A picture is known by its bytes, wherever they are, and after a change of metadata by its pixels.
A file with other pixels is the same picture only if it took that picture's place and `is_edit`
says so. The indexer records each such edit, so that it holds after the file has moved again.
"""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sqlalchemy import Column, MetaData, Table, insert, select

from ..encoders import unit
from ..errors import CirplantError
from ..storage import home_folder
from ..storage.database import TEXT, Database, create_tables
from .catalogue.catalogue import Catalogue, Departure, FileRecord
from .fingerprint import Fingerprint, capture_time, fingerprint_of, is_document, is_edit
from .folders.exclusions import is_raw
from .folders.roots import Roots
from .indexing.vector_reuse import OtherCollections
from .thumbnails import thumbnail_of

_SAME_PIXELS_COSINE = 0.9995

_edits = Table(
    "edits",
    MetaData(),
    Column("old", TEXT, primary_key=True),
    Column("new", TEXT, primary_key=True),
)
_MIGRATIONS = [create_tables(_edits)]


class Edit(NamedTuple):
    """The digests of a picture before and after it was edited."""

    old: str
    new: str


@lru_cache(maxsize=4)
def _open_edits(path: Path) -> Database:
    return Database(path, _MIGRATIONS)


class EditLog:
    """The edits of all collections. They cannot be rebuilt, so they are not in the cache."""

    def __init__(self) -> None:
        self._path = home_folder() / "edits.sqlite"  # The first edit creates it.

    def add(self, edits: Collection[Edit]) -> None:
        if not edits:
            return
        database = _open_edits(self._path)
        with database.transaction():
            for edit in edits:
                statement = insert(_edits).values(old=edit.old, new=edit.new)
                database.write(statement.prefix_with("OR IGNORE"))

    def versions(self, digest: str) -> list[str]:
        """This digest, then those of its later versions."""
        versions = [digest]
        if self._path.exists():
            database = _open_edits(self._path)
            for old in versions:  # The list grows as it is read.
                rows = database.rows(select(_edits.c.new).where(_edits.c.old == old))
                versions += [new for (new,) in rows if new not in versions]
        return versions


class Identities:
    """Follows one collection's pictures through moves and edits."""

    def __init__(self, catalogue: Catalogue, space: str, roots: Roots) -> None:
        self._catalogue = catalogue
        self._space = space
        self._roots = roots
        self._edits = EditLog()
        self._others = OtherCollections(catalogue, space)

    def fingerprint(self, entry: FileRecord) -> Fingerprint | None:
        """None if the picture has no thumbnail yet, and its file cannot be read."""
        thumbnail = self._thumbnail(entry)
        return self._fingerprint(entry, thumbnail) if thumbnail else None

    def has_held(self, digest: str) -> bool:
        """Whether this picture, or a later version of it, is or ever was in the collection."""
        return any(
            self._catalogue.has_vector(self._space, version)
            # Such a picture was in the catalogue, and may have lost its vector for that reason.
            or self._catalogue.predates_colour_management(version)
            for version in self._edits.versions(digest)
        )

    def holders(self, digest: str, name: str, fingerprint: Fingerprint | None) -> list[str]:
        """The files that now hold the picture with this hash and id, the least changed first."""
        versions = self._edits.versions(digest)
        if fingerprint:
            versions += self._catalogue.hashes_with_pixels(fingerprint.pixels)
        holders = []
        former_ids = []
        for version in dict.fromkeys(versions):
            holders += self._catalogue.ids_with(version)
            former_ids += self._catalogue.former_ids_with(version)

        if not holders:
            # The indexer may be in the midst of a change, or may never have seen the earlier file.
            old_ids = [*self._roots.ids_for(name), *former_ids]
            holders = self._unrecorded_edits(digest, fingerprint, old_ids)
        # Until its next snapshot, the collection goes on showing a file that has just left.
        just_left = [old_id for old_id in former_ids if not self._catalogue.entry(old_id)]
        return holders + just_left

    def _unrecorded_edits(
        self, digest: str, fingerprint: Fingerprint | None, old_ids: Iterable[str]
    ) -> list[str]:
        """The files that stand where a picture once did, and are edits of it."""
        successors = {old_id: self._successors(old_id) for old_id in dict.fromkeys(old_ids)}
        if not any(successors.values()):
            return []
        fingerprint = fingerprint or self._recall_fingerprint(digest)
        edits = []
        for old_id, entries in successors.items():
            for entry in entries:
                if fingerprint:
                    is_same = self._is_edit(old_id, digest, fingerprint, entry)
                else:
                    is_same = self._has_same_vector(digest, entry)
                if is_same:
                    edits.append(entry.id)
        return edits

    def record_edits(self, arrived: Sequence[str], unread: Container[str]) -> None:
        """Find what became of each picture that left its id.

        `arrived` has the ids of the files that were just read, and `unread` of those that failed.
        """
        departures = self._catalogue.departures()
        if not departures:
            return
        arrived_ids = set(arrived)
        arrived_by_file_name = defaultdict(list)
        for name in arrived:
            arrived_by_file_name[posixpath.basename(name)].append(name)

        edits: set[Edit] = set()
        settled = []
        for departure in departures:
            in_its_place = self._catalogue.entry(departure.id)
            if departure.id in unread or (in_its_place and in_its_place.problem):
                continue  # It may be half written.
            settled.append(departure)
            namesakes = arrived_by_file_name[posixpath.basename(departure.id)]
            for version in self._later_versions(departure, arrived_ids, namesakes):
                edits.add(Edit(departure.hash, version))
        self._edits.add(edits)
        if settled:
            self._catalogue.remove_departures(settled)

    def _later_versions(
        self, departure: Departure, arrived: set[str], namesakes: Sequence[str]
    ) -> set[str]:
        """The digests of a departed picture's edits. `namesakes` arrived under its file name."""
        copies = self._catalogue.ids_with(departure.hash)
        if departure.id in copies or not arrived.isdisjoint(copies):
            return set()  # It has only moved, whatever may have taken its place.
        # If no copy is left, it may have been both moved and edited.
        successors = self._successors(departure.id, () if copies else namesakes)
        if copies and not successors:
            return set()
        thumbnail = self._catalogue.thumbnail(departure.hash)
        if not thumbnail:
            return set()

        old = fingerprint_of(thumbnail, departure.taken)
        versions = set()
        for entry in successors:
            if entry.hash and self._is_edit(departure.id, departure.hash, old, entry):
                versions.add(entry.hash)
        # After `_is_edit`, which may have made the thumbnails that this finds.
        versions.update(self._catalogue.hashes_with_pixels(old.pixels))
        return versions - {departure.hash}

    def _successors(self, old_id: str, other_ids: Iterable[str] = ()) -> list[FileRecord]:
        """The pictures that have this id, whatever their extension, or one of the `other_ids`.

        One that was known under another name is left out, for it is a picture of its own, however
        alike. But a JPEG may well be made elsewhere and then moved beside its RAW file.
        """
        stem = posixpath.splitext(old_id)[0]
        similar_ids = self._catalogue.ids_starting(f"{stem}.")
        same_stem = [name for name in similar_ids if posixpath.splitext(name)[0] == stem]

        successors = []
        for entry in self._catalogue.entries(dict.fromkeys([old_id, *same_stem, *other_ids])):
            if not entry.hash:
                continue
            was_elsewhere = set(self._catalogue.former_ids_with(entry.hash)) - {entry.id}
            if not was_elsewhere or is_raw(old_id) != is_raw(entry.id):
                successors.append(entry)
        return successors

    def _is_edit(self, old_id: str, old_digest: str, old: Fingerprint, entry: FileRecord) -> bool:
        thumbnail = self._thumbnail(entry)
        if not thumbnail:
            return False
        new = self._fingerprint(entry, thumbnail)
        taken_at_once = self._catalogue.hashes_taken_at(new.taken) if new.taken else set()
        return is_edit(
            old,
            new,
            thumbnail,
            time_is_unique=taken_at_once <= {old_digest, entry.hash},
            is_raw_and_jpeg=is_raw(old_id) != is_raw(entry.id),
        )

    def _thumbnail(self, entry: FileRecord) -> bytes | None:
        try:
            return thumbnail_of(self._catalogue, self._roots, entry)
        except CirplantError:
            return None

    def _fingerprint(self, entry: FileRecord, thumbnail: bytes) -> Fingerprint:
        metadata = self._catalogue.description(entry.id).metadata
        return fingerprint_of(thumbnail, capture_time(metadata))

    def _recall_fingerprint(self, digest: str) -> Fingerprint | None:
        """For a picture that was stored without a fingerprint: a catalogue may still know it."""
        for catalogue in [self._catalogue, *self._others.catalogues]:
            with suppress(CirplantError):  # Another collection's may be damaged.
                thumbnail = catalogue.thumbnail(digest)
                if thumbnail:
                    ids = catalogue.ids_with(digest)
                    taken = capture_time(catalogue.description(ids[0]).metadata) if ids else None
                    return fingerprint_of(thumbnail, taken)
        return None

    def _has_same_vector(self, old_digest: str, entry: FileRecord) -> bool:
        """Where only its vector is left of a picture, that still shows a change of metadata.

        It cannot tell documents of one layout apart, so it never says yes of a document.
        """
        new = self._catalogue.vector(self._space, entry.hash or "")
        if new is None:
            return False
        thumbnail = self._thumbnail(entry)
        if not thumbnail or is_document(thumbnail):
            return False
        for catalogue in [self._catalogue, *self._others.catalogues]:
            with suppress(CirplantError):
                old = catalogue.vector(self._space, old_digest)
                if old is not None:
                    return bool(np.dot(unit(old), unit(new)) >= _SAME_PIXELS_COSINE)
        return False
