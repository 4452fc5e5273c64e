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
from ..storage.files import content_hash
from .catalogue.catalogue import Catalogue, FileRecord, catalogue_key
from .catalogue.label_index import LabelSearch
from .closer_look import CloserLook
from .details import PhotoInfo, WhenAndWhere, photo_info
from .fingerprint import Fingerprint
from .folders.roots import Roots, located, printable
from .indexing.file_reader import FORBIDDEN
from .indexing.updater import IndexUpdater
from .thumbnails import thumbnail_of


class Collection:
    """Open one with `Collection.open`. Members that docs/python.md leaves out are internal."""

    def __init__(
        self, sources: Sequence[Path], dataset: Dataset | None, encoder: TextImageEncoder
    ) -> None:
        self.source, self.dataset, self.encoder = sources[0], dataset, encoder
        self.roots = Roots([dataset.image_root] if dataset else sources)
        self.root = self.roots.folders[0]
        self.locations = list(map(location_of, sources))
        self.location = self.locations[0]
        self.name = printable(str(dataset) if dataset else " + ".join(s.name for s in sources))
        self.key = catalogue_key(sources, dataset)
        self._catalogue = Catalogue(self.key)
        self.descriptions = self._catalogue.descriptions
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
        """Index what is new. With `wait=False` that goes on in the background."""
        sources = located(folder)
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

    def wait(self) -> None:
        """Return when indexing is done, and the text in the pictures has been read."""
        self.updater.wait()
        self.updater.texts.read()

    def refresh(self, progress: OnProgress | None = None) -> None:
        """Take in the files that came, went, moved or changed since the folders were last read."""
        self.updater.refresh(progress)
        self.updater.texts.read(progress)

    def close(self) -> None:
        """Stop indexing and watching, and let go of the catalogue."""
        self.updater.stop()
        self.closer_look.job.stop()
        self._catalogue.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def catch_up(self) -> None:
        self.updater.catch_up()

    @property
    def index(self) -> VectorIndex:
        return self.updater.index

    @property
    def progress(self) -> Progress | None:
        return self.updater.progress

    @property
    def failure(self) -> str | None:
        return self.updater.failure

    def __len__(self) -> int:
        return len(self.index)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self.index.stored_name(name) is not None

    @property
    def ids(self) -> list[str]:
        return list(self.index.names)

    @property
    def skipped(self) -> dict[str, str]:
        """Relative path -> why that file is not in the collection."""
        return self._catalogue.problems() | self.updater.indexer.unread

    def files_left_out(self) -> dict[str, tuple[str, str | None]]:
        """Relative path -> the kind of file that was left out, and any further reason."""
        forbidden = dict.fromkeys(self.updater.indexer.forbidden.copy(), (FORBIDDEN, None))
        return {
            **self._catalogue.left_out(),
            **forbidden,
            **self.updater.indexer.exclusions.reasons,
        }

    @property
    def left_out(self) -> dict[str, int]:
        """How many files of each kind were passed over, such as videos and deleted photos."""
        return dict(Counter(kind for kind, _ in self.files_left_out().values()))

    @property
    def newly_encoded(self) -> int:
        return self.updater.indexer.encoded

    @property
    def offline(self) -> list[Path]:
        """The folders whose drive is away. Their pictures are still found."""
        return sorted(self.updater.indexer.offline.values())

    def is_offline(self, name: str) -> bool:
        return self.updater.indexer.is_offline(name)

    def subset_around(self, name: str) -> list[str]:
        """Six look-alikes, this image included: the dataset's own if it has them."""
        name = self.entry(name).id
        own = self.dataset.subset_of.get(name, ()) if self.dataset else ()
        if own and all(member in self for member in own):
            return list(own)
        return subsets.around(self.index, name)

    def resolve(self, name: str) -> str | None:
        """The current id, given an id, a moved picture's old id, or a path in just one folder."""
        index = self.index
        if stored := index.stored_name(name):
            return stored
        if len(found := [p + name for p in self.roots.by_prefix if p + name in self]) == 1:
            return index.stored_name(found[0])
        former = self._catalogue.former_entry(name.encode(errors="replace").decode())
        return self.find(former.hash) if former and former.hash else None

    def resolve_folder(self, folder: str) -> str | None:
        """Today's name of a subfolder, which may have been renamed. None if it holds no picture."""
        if not folder or self._has_subfolder(folder):
            return folder
        for old in self._catalogue.former_ids_below(folder):
            now, rest = self.resolve(old) or "", old.removeprefix(folder)
            if now.endswith(rest):
                return now.removesuffix(rest)
        return None

    def _has_subfolder(self, folder: str) -> bool:
        span = span_below(self.index.names, folder)
        return bool(span.start < span.stop)

    def entry(self, name: str) -> FileRecord:
        catalogue, stored = self._catalogue, self.resolve(name)
        # For a moment after a file goes, the snapshot still has it.
        if not (entry := stored and (catalogue.entry(stored) or catalogue.former_entry(stored))):
            raise CirplantError(
                f"{name!r} is not an image of {self.name}. An id is the path below the folder, "
                "written with /, or the dataset's own id. With several folders it starts with the "
                "folder's name."
            )
        return entry

    def hash_of(self, name: str) -> str:
        return self.entry(name).hash or ""

    def path(self, name: str) -> Path:
        entry = self.entry(name)
        return self.roots.root_of(entry.id) / entry.path

    def file_name(self, name: str) -> str:
        """The id, ending as its file does. A dataset's has no ending, and an edit may be a JPEG."""
        suffix = self.path(name).suffix
        if name.endswith(suffix):
            return name
        return (name if self.dataset else os.path.splitext(name)[0]) + suffix

    def info(self, name: str) -> PhotoInfo:
        entry = self.entry(name)
        text = self._catalogue.texts.of(entry.hash or "")
        return photo_info(*self.descriptions.of(entry.id), text, offline=self.is_offline(entry.id))

    def labels(self, index: VectorIndex | None = None) -> LabelSearch:
        index = self.index if index is None else index
        return index.derived(LabelSearch, partial(self.descriptions.label_search, index))

    def when_and_where(self, index: VectorIndex | None = None) -> WhenAndWhere:
        index = self.index if index is None else index
        return index.derived(WhenAndWhere, partial(self.descriptions.of_all, index))

    def unchanged_bytes(self, name: str) -> bytes | None:
        """The file's bytes, or None if they have changed since it was indexed."""
        path = self.path(name)
        try:
            data = images.read_bytes(path)
        except (OSError, images.UnreadableImage):
            return None
        return data if content_hash(data) == self.hash_of(name) else None

    def find(self, digest: str, name: str | None = None) -> str | None:
        """The id of a file that now has exactly these bytes, preferring `name`."""
        names = [found for found in self._catalogue.ids_with(digest) if found in self.index]
        return name if name in names else min(names, key=self.is_offline, default=None)

    def fingerprint(self, name: str) -> Fingerprint | None:
        """What to store beside the id and the hash, so that `follow` survives an edit."""
        return self._identities.fingerprint(self.entry(name))

    def follow(self, digest: str, name: str, fingerprint: Fingerprint | None) -> str | None:
        """Today's id of the picture that once had this hash and id, or None if it has gone."""
        index, entry = self.index, self._catalogue.entry(name)
        if entry and entry.hash == digest and name in index:
            return name
        found = [n for n in self._identities.holders(digest, name, fingerprint) if n in index]
        own = self.roots.ids_for(name)
        return min(found, key=lambda n: (n not in own, self.is_offline(n)), default=None)

    def has_held(self, digest: str) -> bool:
        """Whether this picture is in the collection or ever was."""
        return self._identities.has_held(digest)

    def thumbnail(self, name: str) -> bytes:
        return thumbnail_of(self._catalogue, self.roots, self.entry(name))

    def index_with(self, encoder: Encoder, progress: OnProgress | None = None) -> VectorIndex:
        """The pictures in another encoder's space. Only those without a vector are encoded."""
        if encoder.space == self.encoder.space:
            return self.index
        index, own = self.updater.follow(encoder, progress), set(self.index.names)
        return index.only(np.array([name in own for name in index.names], bool))
