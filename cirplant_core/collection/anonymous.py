"""A collection as strangers may see it: file and folder names tell dates, places and people."""

import re
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NoReturn, TypeVar, cast
from weakref import WeakKeyDictionary

import numpy as np

from ..encoders import Encoder
from ..errors import CirplantError
from ..index import VectorIndex
from ..progress import OnProgress
from .catalogue.catalogue import FileRecord
from .catalogue.stored_parts import StoredParts
from .closer_look import CloserLook
from .collection import Collection
from .details import PhotoInfo
from .features import Features, Source, collection_features
from .fingerprint import Fingerprint
from .folders.exclusions import LeftOut

T = TypeVar("T")
ANONYMOUS_NAME = "Photos"
_HASH = re.compile(r"[0-9a-f]{32}")


def anonymous_view(collection: Collection) -> Collection:
    """The same pictures under ids that say nothing. A dataset's ids are public, so they stay."""
    if collection.dataset or isinstance(collection, AnonymousCollection):
        return collection
    return AnonymousCollection(collection)


def id_of_missing(collection: Collection, digest: str, stored_id: str | None) -> str:
    """What to call a stored picture that has gone. Its stored id may be its file's name."""
    return digest if isinstance(collection, AnonymousCollection) else stored_id or ""


@dataclass(frozen=True)
class _Snapshot:
    """One snapshot's vectors, under both kinds of id."""

    index: VectorIndex  # By hash, each once.
    named_rows: np.ndarray  # For each of its rows, the row of a file in the named snapshot.


class AnonymousCollection(Collection):
    """A picture's id is the hash of its bytes. There are no folders, and copies count once.

    So an id is the same on every server and after a restart or a move, with no key to keep. Stored
    dialogues know their pictures by hash too, so they open with either kind of id. A file's name is
    not accepted as an id, or strangers could test their guesses.

    It wraps the real collection, called `named`, and has no catalogue of its own. So a method that
    it inherits by mistake fails, and leaks nothing.
    """

    def __init__(self, named: Collection) -> None:
        self._named = named
        self._snapshots: WeakKeyDictionary[VectorIndex, _Snapshot] = WeakKeyDictionary()
        self._lock = threading.Lock()
        self.name = ANONYMOUS_NAME
        self.dataset = None
        self.key = named.key
        self.encoder = named.encoder
        self.updater = named.updater
        self.closer_look = cast(CloserLook, _AnonymousCloserLook(self, named))
        # These find checkpoints and files. Like `path`, they are for the server and never shown.
        self.location = named.location
        self.locations = named.locations
        self.roots = named.roots

    def _read_hashes(self, names: Sequence[str]) -> np.ndarray:
        catalogue = self._named._catalogue
        hashes = []
        for name in names:
            entry = catalogue.entry(name) or catalogue.former_entry(name)
            hashes.append(entry.hash if entry and entry.hash else "")
        return np.array(hashes, "S32")

    def _hashes(self, named: VectorIndex) -> np.ndarray:
        """Each row's hash. It is blank for a file that left after the snapshot was made."""
        return named.column("hashes", self._read_hashes)()

    def _snapshot(self, named: VectorIndex) -> _Snapshot:
        with self._lock:
            if named not in self._snapshots:
                hashes, rows = np.unique(self._hashes(named), return_index=True)
                is_known = hashes != b""
                ids = [digest.decode() for digest in hashes[is_known].tolist()]
                rows = rows[is_known]
                self._snapshots[named] = _Snapshot(named.renamed(rows, ids), rows)
            return self._snapshots[named]

    def by_hash(self, named: VectorIndex) -> VectorIndex:
        """Any snapshot of the collection's vectors, under our ids."""
        return self._snapshot(named).index

    def ids_of_files(self, named: VectorIndex, files: Iterable[str]) -> list[str]:
        """Our ids for those of the files that this snapshot has."""
        rows = named.rows(file for file in files if file in named)
        return [digest.decode() for digest in self._hashes(named)[rows].tolist() if digest]

    def _id_of(self, file: str | None) -> str | None:
        found = self.ids_of_files(self._named.index, [file] if file else [])
        return found[0] if found else None

    def file_of(self, name: str) -> str | None:
        """The real id of a file that holds this picture, by preference one that is online."""
        named = self._named.index
        snapshot = self._snapshot(named)
        if name in snapshot.index:
            (row,) = snapshot.index.rows([name])
            file = named.names[snapshot.named_rows[row]]
            if self._named.is_offline(file):
                return self._named.find(name) or file
            return file
        # A page may still hold the id that a picture had before it was edited.
        return self._named.follow(name, "", None) if _HASH.fullmatch(name) else None

    def _delegate(self, method: Callable[[str], T], name: str) -> T:
        """Call one of the real collection's methods, whose errors would name the file."""
        file = self.file_of(name)
        if file is None:
            raise CirplantError(
                f"{name!r} is not an image of {ANONYMOUS_NAME}. Take an id from a search."
            )
        try:
            return method(file)
        except CirplantError:
            raise CirplantError(f"The picture {name} is offline, or has changed or gone.") from None

    @property
    def index(self) -> VectorIndex:
        return self.by_hash(self._named.index)

    def index_with(self, encoder: Encoder, progress: OnProgress | None = None) -> VectorIndex:
        return self.by_hash(self._named.index_with(encoder, progress))

    def parts_with(self, encoder: Encoder) -> StoredParts | None:
        return self._named.parts_with(encoder)

    def features(self, source: Source, progress: OnProgress | None) -> Features:
        """Features under our ids. They come from the real collection, whose ids a file lists."""
        features = collection_features(self._named, source, progress)
        return replace(
            features,
            index=self.by_hash(features.index),
            path_of=self.path,
            closer_look=self.closer_look if features.closer_look else None,
        )

    def close(self) -> None:
        self._named.close()

    @property
    def skipped(self) -> dict[str, str]:
        return {}

    def files_left_out(self) -> dict[str, LeftOut]:
        return {}

    @property
    def offline(self) -> list[Path]:
        return [Path("A folder")] if self._named.offline else []

    def is_offline(self, name: str) -> bool:
        file = self.file_of(name)
        return file is not None and self._named.is_offline(file)

    def resolve(self, name: str) -> str | None:
        return name if name in self.index else self._id_of(self.file_of(name))

    def resolve_folder(self, folder: str) -> str | None:
        return None if folder else ""

    def entry(self, name: str) -> FileRecord:
        entry = self._delegate(self._named.entry, name)
        current_id = self.resolve(name) or name
        return entry._replace(id=current_id, path=current_id)

    def path(self, name: str) -> Path:
        return self._delegate(self._named.path, name)

    def info(self, name: str) -> PhotoInfo:
        """For telling copies and bursts. Whoever shows it must check that they may."""
        return self._delegate(self._named.info, name)

    def labels(self, index: VectorIndex | None = None) -> NoReturn:
        raise CirplantError("Labels are off here.")

    def when_and_where(self, index: VectorIndex | None = None) -> NoReturn:
        raise CirplantError("Dates and places are off here.")

    def description(self, name: str) -> NoReturn:
        raise CirplantError("Dates and places are off here.")

    def unchanged_bytes(self, name: str) -> bytes | None:
        return self._delegate(self._named.unchanged_bytes, name)

    def thumbnail(self, name: str) -> bytes:
        return self._delegate(self._named.thumbnail, name)

    def fingerprint(self, name: str) -> Fingerprint | None:
        return self._delegate(self._named.fingerprint, name)

    def find(self, digest: str, name: str | None = None) -> str | None:
        return digest if digest in self.index else None

    def follow(self, digest: str, name: str, fingerprint: Fingerprint | None) -> str | None:
        """`name` comes from what was stored, and may be either kind of id."""
        return self.find(digest) or self._id_of(self._named.follow(digest, name, fingerprint))

    def has_held(self, digest: str) -> bool:
        return self._named.has_held(digest)


class _AnonymousCloserLook:
    """The real closer look, with ids translated in the three methods that a search calls."""

    def __init__(self, collection: AnonymousCollection, named: Collection) -> None:
        self._collection = collection
        self._named = named
        self._look = named.closer_look

    def __getattr__(self, name: str) -> Any:
        return getattr(self._look, name)

    def index(self, pictures: VectorIndex) -> VectorIndex:
        return self._collection.by_hash(self._look.index(self._named.index))

    def missing(self, pictures: VectorIndex, among: Iterable[str] | None = None) -> list[str]:
        named = self._named.index
        among_files = None if among is None else self._files(among)
        files = self._look.missing(named, among_files)

        def translated() -> list[str]:
            return list(dict.fromkeys(self._collection.ids_of_files(named, files)))

        if among is not None:
            return translated()
        # Every search asks, and most of a large collection may be missing.
        return self.index(pictures).derived(("missing", len(files)), translated)

    def take(self, names: Sequence[str], progress: OnProgress | None = None) -> bool:
        return self._look.take(self._files(names), progress)

    def _files(self, names: Iterable[str]) -> list[str]:
        files = [self._collection.file_of(name) for name in names]
        return [file for file in files if file]
