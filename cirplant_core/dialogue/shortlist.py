"""The pictures that a person has starred, and a zip of them to take away."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import IO, NamedTuple, cast

from .. import images
from ..collection import Collection
from ..collection.roots import printable
from ..collection.walk import DEVELOPED, is_raw, raw_files_beside
from .pictures import picture_of
from .store import Visitor, dialogue_store

NOTES_NAME = "left-out.txt"


class Starred(NamedTuple):
    ids: list[str]
    missing: dict[str, str]  # Hash -> last id, of those that have gone. They return if it does.


class _Outlet(io.RawIOBase):
    """Collects what zipfile writes, so that it can be sent on one picture at a time."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._pieces.append(bytes(data))
        return len(data)

    def drain(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)


class Shortlist:
    """A star follows the picture's bytes through a rename, and its name through an edit."""

    def __init__(self, collection: Collection, owner: Visitor) -> None:
        self._collection, self._owner, self._store = collection, owner, dialogue_store()

    def add(self, name: str) -> None:
        self._store.star(self._owner, self._collection.key, picture_of(self._collection, name))

    def remove(self, name: str) -> None:
        self._store.unstar(self._owner, [self._collection.hash_of(name)])

    def forget_missing(self) -> None:
        self._store.unstar(self._owner, list(self.listing().missing))

    def listing(self) -> Starred:
        starred, collection = Starred([], {}), self._collection
        for digest, key, name in self._store.stars(self._owner):
            found = collection.find(digest, name)
            if not found and key == collection.key and not collection.progress:
                if found := self._successor(name):
                    self.add(found)
                    self._store.unstar(self._owner, [digest])
                else:
                    starred.missing[digest] = name
            # Servers with different paths would take each star from one another at every look.
            elif found and (name != found or (key != collection.key and not self._store.is_shared)):
                self._store.rename_star(self._owner, digest, collection.key, found)
            if found and found not in starred.ids:
                starred.ids.append(found)
        return starred

    def _successor(self, name: str) -> str | None:
        """The same file after an edit, or the JPEG that now stands for a RAW file."""
        stem, suffixes = name.rpartition(".")[0], (*DEVELOPED, *map(str.upper, DEVELOPED))
        names = [name, *(stem + suffix for suffix in suffixes if is_raw(name))]
        return next((each for each in names if each in self._collection), None)

    def _files(self, name: str, *, originals: bool) -> dict[str, bytes]:
        """By their names in the zip. Empty if the picture cannot be read."""
        collection = self._collection
        if name not in collection or (data := collection.unchanged_bytes(name)) is None:
            return {}
        place, path = PurePosixPath(name), collection.path(name)
        if not originals:
            jpeg = images.web_copy_of_bytes(data)
            return {f"{name.removesuffix('.jpg')}.jpg": jpeg}
        suffix = path.suffix if collection.dataset else ""
        files = {name.removesuffix(suffix) + suffix: data}
        with suppress(OSError):
            for raw in raw_files_beside(path):
                files[str(place.with_name(printable(raw.name)))] = raw.read_bytes()
        return files

    def archive(self, *, originals: bool) -> Iterator[bytes]:
        """A zip, piece by piece. Without `originals` it has web copies, which hold no metadata."""
        names, missing = self.listing()
        notes, outlet = [f"{name} has gone." for name in missing.values()], _Outlet()
        with zipfile.ZipFile(cast(IO[bytes], outlet), "w") as archive:
            for name in names:
                if not (files := self._files(name, originals=originals)):
                    away = self._collection.is_offline(name)
                    notes.append(f"{name} {'is offline' if away else 'has changed or gone'}.")
                for member, data in files.items():
                    # A dataset's id can be any path, and a zip's must stay inside its folder.
                    parts = (part for part in member.split("/") if part not in ("", ".."))
                    archive.writestr("/".join(parts), data)
                yield outlet.drain()
            if notes:
                archive.writestr(NOTES_NAME, "\n".join(notes) + "\n")
        yield outlet.drain()
