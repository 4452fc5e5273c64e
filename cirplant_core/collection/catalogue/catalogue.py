"""What is known about one collection: its files, thumbnails and vectors. All of it is a cache."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...datasets import Dataset, location_of
from ...errors import CirplantError, log
from ...index import FaissIndex, VectorIndex
from ...storage.database import CacheDatabase
from ...storage.files import cache, content_hash
from ..fingerprint import pixel_hash
from .departures import Departures
from .descriptions import LAST_CHARACTER, Description, Descriptions
from .drives import Drives
from .listing import MOST_PATCHED, Listings
from .matrix import STORED, MatrixFile
from .schema import MIGRATIONS
from .stamps import Stamps
from .texts import Texts, is_screenshot

_UNENCODED = (
    "SELECT id FROM files WHERE hash NOT NULL AND NOT EXISTS "
    "(SELECT 1 FROM vectors WHERE space = ? AND vectors.hash = files.hash)"
)


class Revision(NamedTuple):
    """Counts the writes to the list of files, so that a process can notice another's."""

    removals: int
    additions: int


class FileRecord(NamedTuple):
    """One file. A picture has a hash, an unreadable one a problem, and other files neither."""

    id: str
    path: str
    stamp: int
    hash: str | None = None
    problem: str | None = None
    left_out: str | None = None  # Why it is left out, such as "video".
    inode: str | None = None  # It tells files of one stamp apart, where the file system has it.


def catalogue_key(sources: Sequence[Path], dataset: Dataset | None) -> str:
    # The sample's key does not depend on where cirplant is installed.
    identity = [*map(location_of, sources), (dataset and dataset.split) or ""]
    return content_hash(os.fsencode("\0".join(identity)))[:16]


def empty_snapshot() -> VectorIndex:
    return VectorIndex([], np.zeros((0, 0), STORED))


class Catalogue:
    """Vectors are appended to one file per space and count only once SQLite names their rows.

    A kill between the two leaves unnamed bytes at the end, which the next writer overwrites.
    """

    def __init__(self, key: str) -> None:
        self.key, self.folder = key, cache() / "collections" / key
        self._database = CacheDatabase(self.folder / "catalogue.sqlite", MIGRATIONS)
        # What is deleted here is of pictures that their owner deleted or hid.
        self._database.run("PRAGMA secure_delete = 1")
        self.descriptions = Descriptions(self._database)
        self.departures = Departures(self._database, self.descriptions)
        self.texts = Texts(self._database, self.descriptions.labels)
        self.drives, self.stamps = Drives(self._database), Stamps(self._database)
        self._listings = Listings(self._database)
        self._faiss_indexes: dict[str, FaissIndex] = {}
        self._own_writes = Revision(0, 0)

    def close(self) -> None:
        self._database.close("This collection was closed. Open it again.")
        self._faiss_indexes.clear()

    def revision(self) -> int:
        return int(self._database.value("SELECT removals + additions FROM revision"))

    def writes_by_others(self) -> Revision:
        with self._database.exclusive():
            ((removals, additions),) = self._database.run(
                "SELECT removals, additions FROM revision"
            )
            return Revision(
                removals - self._own_writes.removals, additions - self._own_writes.additions
            )

    def _count_write(self, removals: int = 0, additions: int = 0) -> None:
        query = "UPDATE revision SET removals = removals + ?, additions = additions + ?"
        self._database.run(query, removals, additions)
        own = self._own_writes
        self._own_writes = Revision(own.removals + removals, own.additions + additions)

    def unencoded(self, space: str, among: Collection[str] | None = None) -> list[str]:
        """The pictures that have no vector in this space."""
        if among is None:
            return [name for (name,) in self._database.run(_UNENCODED, space)]
        return [name for (name,) in self._database.run_among(among, _UNENCODED, space)]

    def count_of_other_files(self) -> int:
        """Those that are no pictures, or could not be read as one."""
        return int(self._database.value("SELECT count(*) FROM files WHERE hash IS NULL"))

    def problems(self) -> dict[str, str]:
        query = "SELECT id, problem FROM files WHERE problem NOT NULL AND left_out IS NULL"
        return dict(self._database.run(query))

    def left_out(self) -> dict[str, tuple[str, str | None]]:
        query = "SELECT id, left_out, problem FROM files WHERE left_out NOT NULL"
        return {name: (kind, problem) for name, kind, problem in self._database.run(query)}

    def entry(self, name: str) -> FileRecord | None:
        found = self._database.run("SELECT * FROM files WHERE id = ?", name)
        return FileRecord(name, os.fsdecode(found[0][1]), *found[0][2:]) if found else None

    def former_entry(self, name: str) -> FileRecord | None:
        found = self._database.run("SELECT path, hash FROM former WHERE id = ?", name)
        return FileRecord(name, os.fsdecode(found[0][0]), 0, found[0][1]) if found else None

    def former_ids_below(self, folder: str) -> list[str]:
        """A few of them, which is enough to tell where the folder went."""
        query = "SELECT id FROM former WHERE id > ? AND id < ? LIMIT 20"
        return [name for (name,) in self._database.run(query, f"{folder}/", f"{folder}0")]

    def ids_with(self, digest: str) -> list[str]:
        found = self._database.run("SELECT id FROM files WHERE hash = ? ORDER BY id", digest)
        return [name for (name,) in found]

    def ids_starting(self, start: str) -> list[str]:
        query = "SELECT id FROM files WHERE id BETWEEN ? AND ? AND hash NOT NULL"
        return [name for (name,) in self._database.run(query, start, start + LAST_CHARACTER)]

    def hashes_with(self, pixels: str) -> list[str]:
        found = self._database.run("SELECT hash FROM pixels WHERE pixels = ?", pixels)
        return [digest for (digest,) in found]

    def has_vector(self, space: str, digest: str) -> bool:
        query = "SELECT 1 FROM vectors WHERE space = ? AND hash = ?"
        return bool(self._database.value(query, space, digest))

    def vector(self, space: str, digest: str) -> np.ndarray | None:
        query = "SELECT row FROM vectors WHERE space = ? AND hash = ?"
        if (row := self._database.value(query, space, digest)) is None:
            return None
        matrix, rows = self._matrix(space)
        return np.array(matrix.mapped(rows)[row])

    def is_unchecked(self, digest: str) -> bool:
        return bool(self._database.value("SELECT 1 FROM unchecked WHERE hash = ?", digest))

    def mark_checked(self, hashes: Sequence[str], misread: Sequence[str]) -> None:
        """Record a check of colours. Misread pictures lose their thumbnail and all vectors."""
        run_many = self._database.run_many
        with self._database.transaction():
            spaces = [space for (space,) in self._database.run("SELECT space FROM spaces")]
            stale = [(space, digest) for space in spaces for digest in misread]
            run_many("DELETE FROM vectors WHERE space = ? AND hash = ?", stale)
            run_many("DELETE FROM thumbnails WHERE hash = ?", [(digest,) for digest in misread])
            run_many("DELETE FROM unchecked WHERE hash = ?", [(digest,) for digest in hashes])

    def thumbnail(self, digest: str) -> bytes | None:
        jpeg: bytes | None = self._database.value(
            "SELECT jpeg FROM thumbnails WHERE hash = ?", digest
        )
        return jpeg

    def add_thumbnails(self, thumbnails: Mapping[str, bytes]) -> None:
        with self._database.transaction():
            query = "INSERT OR IGNORE INTO thumbnails VALUES (?, ?)"
            self._database.run_many(query, list(thumbnails.items()))
            rows = [(pixel_hash(jpeg), digest) for digest, jpeg in thumbnails.items()]
            self._database.run_many("INSERT OR IGNORE INTO pixels VALUES (?, ?)", rows)

    def add_files(
        self, entries: Sequence[FileRecord], described: Mapping[str, Description]
    ) -> None:
        rows = [(entry.id, os.fsencode(entry.path), *entry[2:]) for entry in entries]
        with self._database.transaction():
            self._database.run_many(f"INSERT OR REPLACE INTO files VALUES (?{', ?' * 6})", rows)
            self.descriptions.expect(e.id for e in entries if e.hash and e.id not in described)
            self.descriptions.store(described)
            self.texts.expect_of(name for name in described if is_screenshot(name, described[name]))
            self._count_write(additions=1)

    def remove_files(self, names: Sequence[str]) -> None:
        with self._database.transaction():
            self.departures.add(names)
            self._database.run_many("DELETE FROM files WHERE id = ?", [(name,) for name in names])
            self.descriptions.drop(names)
            self._count_write(removals=1)

    def add_vectors(
        self, space: str, model: str, hashes: Sequence[str], vectors: np.ndarray
    ) -> None:
        database, width = self._database, vectors.shape[1]
        stored = vectors.astype(STORED)
        if not (np.isfinite(stored).all() and stored.any(axis=1).all()):
            raise CirplantError(f"{model} gave vectors of zeros or NaN. Fetch it again.")
        with database.transaction():
            new = {h: place for place, h in enumerate(hashes) if not self.has_vector(space, h)}
            database.run("INSERT OR IGNORE INTO spaces VALUES (?, ?, ?, 0)", space, model, width)
            matrix, first = self._matrix(space)
            if matrix.width != width:
                raise CirplantError(
                    f"{model} now gives vectors {width} wide, and those stored under its name are "
                    f"{matrix.width} wide. Give the changed model a new version."
                )
            matrix.write(first, stored[list(new.values())])
            rows = [(space, digest, row) for row, digest in enumerate(new, first)]
            database.run_many("INSERT INTO vectors VALUES (?, ?, ?)", rows)
            database.run("UPDATE spaces SET rows = ? WHERE space = ?", first + len(new), space)

    def row_count(self, space: str) -> int:
        return self._matrix(space)[1]

    def all_vectors(self, space: str) -> np.ndarray:
        matrix, rows = self._matrix(space)
        return matrix.mapped(rows)

    def _matrix(self, space: str) -> tuple[MatrixFile, int]:
        """A space's file, and how many of its rows count."""
        found = self._database.run("SELECT width, rows FROM spaces WHERE space = ?", space)
        width, rows = found[0] if found else (0, 0)
        return MatrixFile(self.folder / f"{space}.f16", width), rows

    def forget_lost_vectors(self, space: str) -> None:
        """Forget vectors that were damaged on disk, so that the indexer encodes them again."""
        matrix, rows = self._matrix(space)
        if not (lost := set(matrix.lost_rows(rows))):
            return
        with self._database.transaction():
            stored = self._database.run("SELECT hash, row FROM vectors WHERE space = ?", space)
            damaged = [(space, digest) for digest, row in stored if row in lost]
            self._database.run_many("DELETE FROM vectors WHERE space = ? AND hash = ?", damaged)
            matrix.fill(lost)
        if damaged:
            log.warning("%d stored vectors were damaged, and are made again.", len(damaged))

    def patched(self, space: str, index: VectorIndex, names: Collection[str]) -> VectorIndex:
        """A new snapshot made from an earlier one by updating only these files."""
        if not len(index) or len(names) > MOST_PATCHED:
            return self.snapshot(space)
        rows = self._listings.rows_of(space, names)
        return index.patched(self.all_vectors(space), names, rows)

    def snapshot(self, space: str) -> VectorIndex:
        names, rows, changed = self._listings.of(space)
        if not names:
            return empty_snapshot()
        saved = FaissIndex(self.folder / f"{space}.faiss")
        faiss_index = self._faiss_indexes.setdefault(space, saved)
        index = VectorIndex(names, self.all_vectors(space), rows, faiss_index, is_sorted=True)
        return self.patched(space, index, changed) if changed else index
