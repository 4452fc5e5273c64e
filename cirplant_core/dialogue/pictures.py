"""The pictures that a dialogue is about: a collection's, or a dataset's that has only features."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from ..collection import Collection, Features, collection_features
from ..collection.anonymous import AnonymousCollection, id_of_missing
from ..collection.near_copies import stacks
from .picture import Picture
from .picture_ids import current_id, file_bytes, picture_of


class Pictures(ABC):
    """What is not abstract holds for pictures that never change."""

    @abstractmethod
    def picture(self, name: str) -> Picture: ...

    @abstractmethod
    def id_of(self, picture: Picture | None) -> str | None:
        """Today's id, or None for an upload or a picture that has gone."""

    def ids(self, pictures: Iterable[Picture | None]) -> list[str]:
        """Each id once: a deleted file's place may have been taken by its copy."""
        return list(dict.fromkeys(filter(None, map(self.id_of, pictures))))

    def id_of_missing(self, picture: Picture) -> str:
        """What to call one that has gone. Never show `picture.id`: it may be a hidden name."""
        return picture.id or ""

    def has_folders(self) -> bool:
        return True

    def catch_up(self) -> None:  # noqa: B027
        """Take in what other processes have indexed."""

    def is_indexing(self) -> bool:
        return False

    def is_unsettled(self) -> bool:
        """Whether more dates, places or labels are yet to come."""
        return False

    def revision(self) -> str:
        """Changes when dates, places or labels do."""
        return ""

    def file(self, name: str) -> bytes:
        raise KeyError(name)

    def folder(self, name: str) -> str:
        """Today's name of a subfolder."""
        return name

    def stacks(self, names: Sequence[str]) -> list[list[str]]:
        return [[name] for name in names]

    def own_features(self, ranked_by: Features) -> Features:
        """Those in which the suggestions' phrases have a meaning."""
        return ranked_by


class FixedPictures(Pictures):
    """Their files never move or change, so a name can serve as a hash."""

    def picture(self, name: str) -> Picture:
        return Picture(id=name, hash=name)

    def id_of(self, picture: Picture | None) -> str | None:
        return picture.id if picture else None


class CollectionPictures(Pictures):
    def __init__(self, collection: Collection) -> None:
        self._collection = collection

    def picture(self, name: str) -> Picture:
        return picture_of(self._collection, name)

    def id_of(self, picture: Picture | None) -> str | None:
        return current_id(self._collection, picture)

    def id_of_missing(self, picture: Picture) -> str:
        return id_of_missing(self._collection, picture.hash, picture.id)

    def has_folders(self) -> bool:
        return not isinstance(self._collection, AnonymousCollection)

    def catch_up(self) -> None:
        self._collection.catch_up()

    def is_indexing(self) -> bool:
        return self._collection.progress is not None

    def is_unsettled(self) -> bool:
        return self.is_indexing() or bool(self._collection.updater.texts.is_behind)

    def revision(self) -> str:
        return self._collection.updater.revision

    def file(self, name: str) -> bytes:
        return file_bytes(self._collection, name)

    def folder(self, name: str) -> str:
        return self._collection.resolve_folder(name) or name

    def stacks(self, names: Sequence[str]) -> list[list[str]]:
        return stacks(self._collection, names)

    def own_features(self, ranked_by: Features) -> Features:
        is_own = ranked_by.encoder is self._collection.encoder
        return ranked_by if is_own else collection_features(self._collection)


def pictures_of(searched: Collection | Features) -> Pictures:
    return CollectionPictures(searched) if isinstance(searched, Collection) else FixedPictures()
