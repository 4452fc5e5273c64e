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
from .archives import NOTES_NAME, MemberNames, zip_member
from .pictures import current_id, picture_of
from .store import Star, Visitor, dialogue_store


class Starred(NamedTuple):
    """One owner's stars in a collection, oldest first."""

    ids: list[str]
    missing: dict[str, str]  # Hash -> last id, of those that have gone. They return if it does.
    edited: dict[str, list[str]]  # A picture's hash -> those that it had when it was starred.


class _ZipBuffer(io.RawIOBase):
    """Collects what zipfile writes, so that it can be sent on one picture at a time."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._pieces.append(bytes(data))
        return len(data)

    def drain(self) -> bytes:
        data = b"".join(self._pieces)
        self._pieces.clear()
        return data


class _File(NamedTuple):
    name: str
    data: bytes
    modified: float | None = None


class Shortlist:
    """The pictures that one owner has starred. Its methods take a picture by its id.

    A star is on a picture, and so on its copies too. Reading the list never changes it.
    """

    def __init__(self, collection: Collection, owner: Visitor) -> None:
        self._collection = collection
        self._owner = owner
        self._store = dialogue_store()

    def add(self, name: str) -> None:
        star = Star(picture_of(self._collection, name), self._collection.key)
        self._store.star(self._owner, star, self._stars_on(name))

    def remove(self, name: str) -> None:
        self._store.unstar(self._owner, self._stars_on(name))

    def forget_missing(self) -> None:
        self._store.unstar(self._owner, list(self.listing().missing))

    def _stars_on(self, name: str) -> list[str]:
        """The hashes that a picture's stars are stored under, which an edit does not change."""
        digest = self._collection.hash_of(name)
        edited = self._edited_by_owner().get(self._owner.token)
        if edited is None:
            edited = self.listing().edited
        return [digest, *edited.get(digest, ())]

    def _edited_by_owner(self) -> dict[str, dict[str, list[str]]]:
        """Kept until a file changes, so that one star does not cost a look at all the others."""
        return self._collection.index.derived(Shortlist, dict)

    def listing(self) -> Starred:
        """Return the starred pictures, less those that only some other collection has had."""
        collection = self._collection
        # Taken first, so that a file which changes meanwhile discards what is put in it.
        edited_by_owner = self._edited_by_owner()
        ids: dict[str, None] = {}
        missing: dict[str, str] = {}
        edited: dict[str, list[str]] = {}
        for star in self._store.stars(self._owner):
            picture = star.picture
            name = current_id(collection, picture)
            if name:
                digest = collection.hash_of(name)
                if digest != picture.hash:
                    edited.setdefault(digest, []).append(picture.hash)
                if collection.is_offline(name):  # A copy may be at hand.
                    name = collection.find(digest) or name
                ids[name] = None
            elif not collection.progress and (
                star.collection == collection.key or collection.has_held(picture.hash)
            ):
                missing[picture.hash] = id_of_missing(collection, picture.hash, picture.id)
        if self._owner.lifetime is None:  # Visitors are many, and may star only a few.
            edited_by_owner[self._owner.token] = edited
        return Starred(list(ids), missing, edited)

    def _files(self, name: str, *, originals: bool) -> Iterator[_File | str]:
        """What the zip gets for this picture, and a note on each file that it cannot get."""
        collection = self._collection
        data = collection.unchanged_bytes(name) if name in collection else None
        if data is None:
            reason = "is offline" if collection.is_offline(name) else "has changed or gone"
            yield f"{name} {reason}."
            return
        if not originals:  # A web copy gets no date, which would tell when it was taken.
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
        starred = self.listing()
        notes = [f"{name} has gone." for name in starred.missing.values()]
        buffer = _ZipBuffer()
        member_names = MemberNames()
        written: set[str] = set()
        with zipfile.ZipFile(cast(IO[bytes], buffer), "w") as archive:
            for name in starred.ids:
                for file in self._files(name, originals=originals):
                    if isinstance(file, str):
                        notes.append(file)
                    # A JPEG and a HEIC can share one RAW file.
                    elif not (is_raw(file.name) and file.name in written):
                        written.add(file.name)
                        member = zip_member(member_names.add(file.name), file.modified)
                        archive.writestr(member, file.data)
                yield buffer.drain()
            if notes:
                archive.writestr(zip_member(NOTES_NAME), "\n".join(notes) + "\n")
        yield buffer.drain()
