"""Between a collection's ids, which change when files move, and the pictures that are stored."""

from collections.abc import Iterable

from ..collection import Collection
from ..errors import CirplantError
from ..storage.files import database_url
from .history import History
from .picture import Picture


def picture_of(collection: Collection, name: str) -> Picture:
    entry = collection.entry(name)
    return Picture(id=entry.id, hash=entry.hash or "", fingerprint=collection.fingerprint(entry.id))


def current_id(collection: Collection, picture: Picture | None) -> str | None:
    """The picture's id today, or None if it is an upload or is gone."""
    if not (picture and picture.id):
        return None
    return collection.follow(picture.hash, picture.id, picture.fingerprint)


def current_ids(collection: Collection, pictures: Iterable[Picture | None]) -> list[str]:
    """Each id once: a deleted file's place may have been taken by its copy."""
    return list(dict.fromkeys(filter(None, (current_id(collection, each) for each in pictures))))


def is_about(collection: Collection, history: History) -> bool:
    """A folder that was moved, or that another server has elsewhere, is known by its pictures."""
    if history.collection == collection.key:
        return True
    held = [*(step.reference for step in history.steps), *history.goal.pins]
    held += [chip.picture for chip in history.goal.rejected]
    pictures = [picture for picture in held if picture and picture.id]
    if current_ids(collection, pictures):
        return True
    # Servers with one database must go on with each other's dialogues before the pictures can tell.
    return bool(database_url()) and (not pictures or collection.progress is not None)


def file_bytes(collection: Collection, name: str) -> bytes:
    if (data := collection.unchanged_bytes(name)) is None:
        raise CirplantError(f"{name!r} has changed or gone since it was indexed. Pick another.")
    return data
