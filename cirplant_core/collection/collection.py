"""A folder of pictures, or a dataset's, ready to be searched."""

import threading
from pathlib import Path

from .. import images, subsets
from ..datasets import Dataset, Location, find_dataset, locate, location_of
from ..encoders import Encoder, TextImageEncoder, open_text_image_encoder
from ..errors import CirplantError, first_line, log
from ..index import VectorIndex
from ..progress import OnProgress, Progress
from .catalogue import Catalogue, Entry
from .indexer import Indexer


class Collection:
    """Open one with `Collection.open`. Members that docs/python.md leaves out are internal."""

    def __init__(self, source: Path, dataset: Dataset | None, encoder: TextImageEncoder) -> None:
        self.source, self.dataset, self.encoder = source, dataset, encoder
        self.root = dataset.image_root if dataset else source
        self.location = location_of(source)
        self.name = str(dataset) if dataset else source.name
        self._catalogue = Catalogue(source, dataset)
        self.key = self._catalogue.key
        self._indexer = self._indexer_for(encoder)
        self._other_spaces: dict[str, VectorIndex] = {}
        self._other_spaces_lock = threading.Lock()
        self._finished = threading.Event()
        self.index = self._catalogue.snapshot(encoder.space, [])
        self.progress: Progress | None = Progress("Looking through the folder", 0, 0)
        self.failure: str | None = None

    @classmethod
    def open(
        cls,
        folder: Location,
        *,
        split: str | None = None,
        model: Location | TextImageEncoder | None = None,
        images: Location | None = None,
        progress: OnProgress | None = None,
        wait: bool = True,
    ) -> "Collection":
        """Index what is new. With `wait=False` that goes on in the background."""
        source = locate(folder)
        dataset = find_dataset(source, split, images)
        if dataset is None and (split or images):
            raise CirplantError(
                f"{source} is not a CIRR or FashionIQ folder, so --split and --images do not "
                "apply. Leave them out, or check that it has a captions folder."
            )
        # Some of FashionIQ's links are dead, so a few absent images are only reported.
        if dataset and not any(dataset.path(name).is_file() for name in dataset.images):
            dataset.require_images(dataset.images)
        encoder = model if isinstance(model, TextImageEncoder) else open_text_image_encoder(model)
        collection = cls(source, dataset, encoder)
        collection._indexer.check_mounted()
        if wait:
            collection._index(progress)
        else:
            threading.Thread(target=collection._index_aside, args=[progress], daemon=True).start()
        return collection

    def _indexer_for(self, encoder: Encoder) -> Indexer:
        return Indexer(self._catalogue, encoder, self.source, self.dataset)

    def _index(self, report: OnProgress | None) -> None:
        def publish(index: VectorIndex) -> None:
            index.prepare()
            self.index = index

        def note(progress: Progress) -> None:
            self.progress = progress
            if report:
                report(progress)

        self._indexer.run(publish, note)
        self.progress = None
        self._finished.set()

    def _index_aside(self, report: OnProgress | None) -> None:
        try:
            self._index(report)
        except Exception as error:  # Nobody can catch it on this thread; `wait` raises it.
            known = isinstance(error, CirplantError)
            self.failure = str(error) if known else f"Indexing stopped: {first_line(error)}."
            log.error("%s", self.failure, exc_info=not known)
            self.progress = None
            self._finished.set()

    def wait(self) -> None:
        """Return when indexing is done."""
        self._finished.wait()
        if self.failure:
            raise CirplantError(self.failure)

    def __len__(self) -> int:
        return len(self.index)

    def __contains__(self, name: object) -> bool:
        return name in self.index

    @property
    def ids(self) -> list[str]:
        return list(self.index.names)

    @property
    def skipped(self) -> dict[str, str]:
        """Relative path -> why that file is not in the collection."""
        return self._catalogue.problems() | self._indexer.unread

    @property
    def left_out(self) -> dict[str, int]:
        """How many RAW, video and forbidden files were passed over."""
        return dict(+self._indexer.left_out)

    @property
    def newly_encoded(self) -> int:
        return self._indexer.encoded

    def subset_around(self, name: str) -> list[str]:
        """Six look-alikes, this image included: the dataset's own if it has them."""
        self.entry(name)
        own = self.dataset.subset_of.get(name, ()) if self.dataset else ()
        if own and all(member in self for member in own):
            return list(own)
        return subsets.around(self.index, name)

    def entry(self, name: str) -> Entry:
        if name not in self or not (entry := self._catalogue.entry(name)):
            raise CirplantError(
                f"{name!r} is not an image of {self.name}. An id is the path below the folder, "
                "written with /, or the dataset's own id."
            )
        return entry

    def hash_of(self, name: str) -> str:
        return self.entry(name).hash or ""

    def path(self, name: str) -> Path:
        return self.root / self.entry(name).path

    def find(self, digest: str, name: str | None = None) -> str | None:
        """The id under which these pixels are now: `name` itself if it still holds them."""
        names = [found for found in self._catalogue.ids_with(digest) if found in self]
        return name if name in names else next(iter(names), None)

    def thumbnail(self, name: str) -> bytes:
        digest = self.hash_of(name)
        if (jpeg := self._catalogue.thumbnail(digest)) is None:
            jpeg = images.web_copy(self.path(name), images.THUMBNAIL_SIDE)
            self._catalogue.add_thumbnails({digest: jpeg})
        return jpeg

    def index_with(self, encoder: Encoder, progress: OnProgress | None = None) -> VectorIndex:
        """The pictures in another encoder's space, encoded on first use and kept."""
        if encoder.space == self.encoder.space:
            return self.index
        with self._other_spaces_lock:
            if encoder.space not in self._other_spaces:
                self.wait()
                self._indexer_for(encoder).run(lambda index: None, progress)
                self._other_spaces[encoder.space] = self._catalogue.snapshot(encoder.space)
        return self._other_spaces[encoder.space]


def below(index: VectorIndex, folder: str) -> VectorIndex:
    """The part of an index that lies in a subfolder."""
    prefix = folder.strip("/") + "/"

    def restrict() -> VectorIndex:
        return index.restricted([name for name in index.names if name.startswith(prefix)])

    return index.derived(("below", prefix), restrict) if folder else index
