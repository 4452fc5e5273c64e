"""The pictures that a person has starred, and a zip of them to take away."""

import io
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO, NamedTuple, cast

from .. import images
from ..collection import Collection
from ..collection.anonymous import id_of_missing
from ..collection.folders.roots import printable
from ..collection.folders.walk import is_raw, raw_files_beside
from .archives import NOTES_NAME, MemberNames, member
from .picture_ids import current_id, picture_of
from .store import Star, Visitor, dialogue_store


class Starred(NamedTuple):
    ids: list[str]
    missing: dict[str, str]  # Hash -> last id, of those that have gone. They return if it does.
    edited: dict[str, list[str]]  # A picture's hash -> those that it had when it was starred.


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


class _File(NamedTuple):
    name: str
    data: bytes
    modified: float | None = None


class Shortlist:
    """A star is on a picture, and so on its copies too. Reading the list never changes it."""

    def __init__(self, collection: Collection, owner: Visitor) -> None:
        self._collection, self._owner, self._store = collection, owner, dialogue_store()

    def add(self, name: str) -> None:
        star = Star(picture_of(self._collection, name), self._collection.key)
        self._store.star(self._owner, star, self._stars_on(name))

    def remove(self, name: str) -> None:
        self._store.unstar(self._owner, self._stars_on(name))

    def forget_missing(self) -> None:
        self._store.unstar(self._owner, list(self.listing().missing))

    def _stars_on(self, name: str) -> list[str]:
        """The hashes that they are stored under, which may be those of earlier versions."""
        digest, known = self._collection.hash_of(name), self._edited_by_owner()
        if (edited := known.get(self._owner.token)) is None:
            edited = self.listing().edited
        return [digest, *edited.get(digest, ())]

    def _edited_by_owner(self) -> dict[str, dict[str, list[str]]]:
        """Kept until a file changes, so that one star does not cost a look at all the others."""
        return self._collection.index.derived(Shortlist, dict)

    def listing(self) -> Starred:
        """Stars on pictures that this collection never had are another's, and are left alone."""
        collection, ids, missing = self._collection, dict[str, None](), {}
        known, edited = self._edited_by_owner(), dict[str, list[str]]()
        for picture, key in self._store.stars(self._owner):
            if found := current_id(collection, picture):
                if (digest := collection.hash_of(found)) != picture.hash:
                    edited.setdefault(digest, []).append(picture.hash)
                if collection.is_offline(found):  # A copy may be at hand.
                    found = collection.find(digest) or found
                ids[found] = None
            elif not collection.progress and (
                key == collection.key or collection.has_held(picture.hash)
            ):
                missing[picture.hash] = id_of_missing(collection, picture.hash, picture.id)
        if self._owner.lifetime is None:  # Visitors are many, and may star only a few.
            known[self._owner.token] = edited
        return Starred(list(ids), missing, edited)

    def _files(self, name: str, *, originals: bool) -> Iterator[_File | str]:
        """What the zip gets for this picture, and a note on each file that it cannot get."""
        collection = self._collection
        if name not in collection or (data := collection.unchanged_bytes(name)) is None:
            away = collection.is_offline(name)
            yield f"{name} {'is offline' if away else 'has changed or gone'}."
            return
        if not originals:  # Nor does it get its file's date, which tells when it was taken.
            yield _File(f"{name.removesuffix('.jpg')}.jpg", images.web_copy_of_bytes(data))
            return
        path = collection.path(name)
        name = collection.file_name(name)
        try:
            yield _File(name, data, path.stat().st_mtime)
            for raw in raw_files_beside(path):
                name = str(PurePosixPath(name).with_name(printable(raw.name)))
                yield _File(name, raw.read_bytes(), raw.stat().st_mtime)
        except OSError as error:
            yield f"{name} could not be read: {error.strerror}."

    def archive(self, *, originals: bool) -> Iterator[bytes]:
        """A zip, piece by piece. Without `originals` it has web copies, which hold no metadata."""
        names, missing, _ = self.listing()
        notes = [f"{name} has gone." for name in missing.values()]
        outlet, members, written = _Outlet(), MemberNames(), set[str]()
        with zipfile.ZipFile(cast(IO[bytes], outlet), "w") as archive:
            for name in names:
                for file in self._files(name, originals=originals):
                    if isinstance(file, str):
                        notes.append(file)
                    # A JPEG and a HEIC can share one RAW file.
                    elif not (is_raw(file.name) and file.name in written):
                        written.add(file.name)
                        archive.writestr(member(members.add(file.name), file.modified), file.data)
                yield outlet.drain()
            if notes:
                archive.writestr(member(NOTES_NAME), "\n".join(notes) + "\n")
        yield outlet.drain()
