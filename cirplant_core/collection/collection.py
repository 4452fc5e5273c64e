"""Folders of pictures, or a dataset's, ready to be searched."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from .. import images, subsets
from ..datasets import Dataset, Location, find_dataset, location_of
from ..encoders import Encoder, TextImageEncoder, open_text_image_encoder
from ..errors import CirplantError
from ..index import VectorIndex, span_below
from ..progress import OnProgress, Progress
from ..storage import content_hash
from .catalogue.catalogue import Catalogue, FileRecord, catalogue_key
from .catalogue.label_index import LabelSearch
from .catalogue.stored_parts import StoredParts
from .closer_look import CloserLook
from .details import Description, PhotoInfo, WhenAndWhere, photo_info
from .fingerprint import Fingerprint
from .folders.exclusions import LeftOut
from .folders.roots import Roots, locate_folders, printable
from .indexing.file_reader import LEFT_OUT_FORBIDDEN
from .indexing.updater import IndexUpdater
from .thumbnails import thumbnail_of


class Collection:
    """The pictures of some folders or of a dataset. Open one with `Collection.open`.

    A picture is named by its id: its path below the folder, or the dataset's own id. A digest is
    the hash of a file's bytes. Members that docs/python.md leaves out are internal.
    """

    def __init__(
        self, sources: Sequence[Path], dataset: Dataset | None, encoder: TextImageEncoder
    ) -> None:
        self.source = sources[0]
        self.dataset = dataset
        self.encoder = encoder
        self.roots = Roots([dataset.image_root] if dataset else sources)
        self.root = self.roots.folders[0]
        self.locations = [location_of(source) for source in sources]
        self.location = self.locations[0]
        folder_names = " + ".join(source.name for source in sources)
        self.name = printable(str(dataset) if dataset else folder_names)
        self.key = catalogue_key(sources, dataset)

        self._catalogue = Catalogue(self.key)
        self.updater = IndexUpdater(self._catalogue, encoder, self.roots, dataset)
        self._identities = self.updater.indexer.identities
        self.closer_look = CloserLook(self._catalogue, self.source, self.roots)

    @classmethod
    def open(
        cls,
        folder: Location | Iterable[Location],
        *,
        split: str | None = None,
        model: Location | TextImageEncoder | None = None,
        images: Location | None = None,
        progress: OnProgress | None = None,
        wait: bool = True,
    ) -> "Collection":
        """Open a collection, and index what is new in it.

        Args:
            folder: A folder of pictures, several of them, or a dataset.
            split: Which split of a dataset to open.
            model: The encoder, or its name or folder. Without it, the default one.
            images: Where a dataset's images are, if not in their usual place.
            progress: Called with a `Progress` as indexing goes on.
            wait: With False it returns at once, and indexing goes on in the background.
        """
        sources = locate_folders(folder)
        dataset = find_dataset(sources[0], split, images) if len(sources) == 1 else None
        if dataset is None and (split or images):
            raise CirplantError(
                f"{sources[0]} is not a CIRR or FashionIQ folder, so --split and --images do not "
                "apply. Leave them out, or check that it has a captions folder."
            )
        # Some of FashionIQ's links are dead, so a few absent images are only reported.
        if dataset and not any(dataset.path(name).is_file() for name in dataset.images):
            dataset.require_images(dataset.images)
        encoder = model if isinstance(model, TextImageEncoder) else open_text_image_encoder(model)
        collection = cls(sources, dataset, encoder)
        collection.updater.start(progress, wait=wait)
        return collection

    def close(self) -> None:
        """Stop indexing and watching, and close the catalogue."""
        self.updater.stop()
        self.closer_look.job.stop()
        self._catalogue.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    # Indexing

    def wait(self) -> None:
        """Return when indexing is done, and the text in the pictures has been read."""
        self.updater.wait()
        self.updater.texts.read()

    def refresh(self, progress: OnProgress | None = None) -> None:
        """Take in the files that came, went, moved or changed since the folders were last read."""
        self.updater.refresh(progress)
        self.updater.texts.read(progress)

    def wait_for_parts(self, progress: OnProgress | None = None) -> None:
        """Return when every picture that can be read has its parts, if the model gives any.

        Indexing stores them with the vectors. Pictures that were indexed without them otherwise
        gain them in the background.
        """
        self.updater.wait()
        self.updater.parts.make(progress)

    def catch_up(self) -> None:
        """Take in what another process has indexed or removed."""
        self.updater.catch_up()

    @property
    def progress(self) -> Progress | None:
        """How far indexing has come, or None while there is none."""
        return self.updater.progress

    @property
    def parts_progress(self) -> Progress | None:
        """How far the making of missing parts has come, or None while there is none."""
        return self.updater.parts.progress

    @property
    def failure(self) -> str | None:
        """Why indexing last failed, or None."""
        return self.updater.failure

    @property
    def newly_encoded(self) -> int:
        """How many pictures were encoded since the collection was opened."""
        return self.updater.indexer.encoded

    @property
    def skipped(self) -> dict[str, str]:
        """By relative path, why a picture could not be read."""
        return self._catalogue.problems() | self.updater.indexer.reader.unread

    def files_left_out(self) -> dict[str, LeftOut]:
        """By relative path, why a file was passed over."""
        indexer = self.updater.indexer
        left_out = self._catalogue.left_out()
        for name in indexer.reader.forbidden.copy():  # The indexer may be changing it.
            left_out[name] = LeftOut(LEFT_OUT_FORBIDDEN, None)
        return left_out | indexer.exclusions.left_out

    @property
    def left_out(self) -> dict[str, int]:
        """How many files of each kind were passed over, such as videos and deleted photos."""
        return dict(Counter(why.kind for why in self.files_left_out().values()))

    @property
    def offline(self) -> list[Path]:
        """The folders whose drive is away. Their pictures are still found."""
        return sorted(self.updater.indexer.offline.values())

    # All the pictures

    @property
    def index(self) -> VectorIndex:
        """The current snapshot of the pictures' vectors. It never changes, but is replaced."""
        return self.updater.index

    def index_with(self, encoder: Encoder, progress: OnProgress | None = None) -> VectorIndex:
        """The pictures in another encoder's space. Only those without a vector are encoded."""
        if encoder.space == self.encoder.space:
            return self.index
        index = self.updater.index_in(encoder, progress)
        own_ids = set(self.index.names)
        return index.only(np.array([name in own_ids for name in index.names], bool))

    def parts_with(self, encoder: Encoder) -> StoredParts | None:
        """The pictures' parts in an encoder's space, or None if it gives none."""
        if encoder.space == self.encoder.space:
            return self.updater.indexer.parts
        return StoredParts.of(self._catalogue, encoder)

    def __len__(self) -> int:
        return len(self.index)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self.index.stored_name(name) is not None

    @property
    def ids(self) -> list[str]:
        return list(self.index.names)

    def labels(self, index: VectorIndex | None = None) -> LabelSearch:
        """The labels of a snapshot's pictures, by default the current one's."""
        if index is None:
            index = self.index
        return index.derived(LabelSearch, partial(self._catalogue.label_search, index))

    def when_and_where(self, index: VectorIndex | None = None) -> WhenAndWhere:
        """The dates and places of a snapshot's pictures, by default the current one's."""
        if index is None:
            index = self.index
        return index.derived(WhenAndWhere, partial(self._catalogue.when_and_where, index))

    # One picture

    def entry(self, name: str) -> FileRecord:
        """The catalogue's record of a picture. Raises CirplantError for an unknown id."""
        current_id = self.resolve(name)
        if current_id:
            # For a moment after a file goes, the snapshot still has it.
            entry = self._catalogue.entry(current_id) or self._catalogue.former_entry(current_id)
            if entry:
                return entry
        raise CirplantError(
            f"{name!r} is not an image of {self.name}. An id is the path below the folder, "
            "written with /, or the dataset's own id. With several folders it starts with the "
            "folder's name."
        )

    def hash_of(self, name: str) -> str:
        """The picture's digest."""
        return self.entry(name).hash or ""

    def path(self, name: str) -> Path:
        """Where the picture's file is."""
        entry = self.entry(name)
        return self.roots.path_of(entry.id, entry.path)

    def file_name(self, name: str) -> str:
        """The id, ending as its file does. A dataset's has no ending, and an edit may be a JPEG."""
        suffix = self.path(name).suffix
        if name.endswith(suffix):
            return name
        stem = name if self.dataset else os.path.splitext(name)[0]
        return stem + suffix

    def info(self, name: str) -> PhotoInfo:
        """The picture's date, place, camera, size, labels and text."""
        entry = self.entry(name)
        description = self._catalogue.description(entry.id)
        text = self._catalogue.text(entry.hash or "")
        return photo_info(description, text, offline=self.is_offline(entry.id))

    def description(self, name: str) -> Description:
        """The metadata and place of the picture with this current id. Empty for any other name."""
        return self._catalogue.description(name)

    def thumbnail(self, name: str) -> bytes:
        """A small JPEG of the picture."""
        return thumbnail_of(self._catalogue, self.roots, self.entry(name))

    def unchanged_bytes(self, name: str) -> bytes | None:
        """The file's bytes, or None if they cannot be read or have changed since it was indexed."""
        path = self.path(name)
        try:
            data = images.read_bytes(path)
        except (OSError, images.UnreadableImage):
            return None
        return data if content_hash(data) == self.hash_of(name) else None

    def is_offline(self, name: str) -> bool:
        return self.updater.indexer.is_offline(name)

    def subset_around(self, name: str) -> list[str]:
        """The ids of six look-alikes, this picture included: the dataset's own if it has them."""
        name = self.entry(name).id
        subset = self.dataset.subset_of.get(name, ()) if self.dataset else ()
        if subset and all(member in self for member in subset):
            return list(subset)
        return subsets.around(self.index, name)

    # Pictures that may have moved or been edited

    def resolve(self, name: str) -> str | None:
        """The current id, given an id, a moved picture's old id, or a path in just one folder."""
        index = self.index
        stored_name = index.stored_name(name)
        if stored_name:
            return stored_name
        prefixed = [prefix + name for prefix in self.roots.by_prefix if prefix + name in self]
        if len(prefixed) == 1:
            return index.stored_name(prefixed[0])
        # SQLite takes only valid UTF-8.
        former = self._catalogue.former_entry(name.encode(errors="replace").decode())
        return self.find(former.hash) if former and former.hash else None

    def resolve_folder(self, folder: str) -> str | None:
        """The current name of a subfolder, which may have been renamed. None if it is empty."""
        if not folder or self._has_subfolder(folder):
            return folder
        for old_id in self._catalogue.former_ids_below(folder):
            current_id = self.resolve(old_id) or ""
            path_below = old_id.removeprefix(folder)
            if current_id.endswith(path_below):
                return current_id.removesuffix(path_below)
        return None

    def _has_subfolder(self, folder: str) -> bool:
        span = span_below(self.index.names, folder)
        return bool(span.start < span.stop)

    def find(self, digest: str, name: str | None = None) -> str | None:
        """The id of a file that now has exactly these bytes: `name`, or else an online one."""
        copies = [copy for copy in self._catalogue.ids_with(digest) if copy in self.index]
        if name in copies:
            return name
        return min(copies, key=self.is_offline, default=None)

    def fingerprint(self, name: str) -> Fingerprint | None:
        """What to store beside the id and the digest, so that `follow` survives an edit."""
        return self._identities.fingerprint(self.entry(name))

    def follow(self, digest: str, name: str, fingerprint: Fingerprint | None) -> str | None:
        """The current id of the picture that once had this digest and id. None if it has gone."""
        index = self.index
        entry = self._catalogue.entry(name)
        if entry and entry.hash == digest and name in index:
            return name

        same_place = self.roots.ids_for(name)

        def preference(holder: str) -> tuple[bool, bool]:
            return holder not in same_place, self.is_offline(holder)

        holders = self._identities.holders(digest, name, fingerprint)
        return min((holder for holder in holders if holder in index), key=preference, default=None)

    def has_held(self, digest: str) -> bool:
        """Whether this picture is in the collection or ever was."""
        return self._identities.has_held(digest)
