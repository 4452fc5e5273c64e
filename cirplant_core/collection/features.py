"""Where a composer's image features come from: an encoder, CIRR's pickles or an .npz file."""

import re
import threading
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from .. import images
from ..datasets import Dataset, Location
from ..encoders import Encoder, TextImageEncoder, open_encoder, open_text_image_encoder, unit
from ..errors import CirplantError, first_line, log
from ..index import VectorIndex
from ..progress import OnProgress
from ..storage.pickles import load_array
from .catalogue.catalogue import Catalogue, catalogue_key
from .closer_look import CloserLook
from .collection import Collection
from .folders.roots import Roots
from .indexing.indexer import Indexer

PICKLES = "pkl"
PAPER_ENCODER = "resnet152"
_PICKLE_FOLDER = "img_feat_res152"
_SPLIT_WORDS = re.compile(r"(^|[._-])(train|val|dev|test1?|all)(?=$|[._-])")
_AGREEMENT = 0.99


@dataclass(frozen=True)
class Features:
    """Image features from one source, which `name` reopens and `space` identifies."""

    name: str
    space: str
    index: VectorIndex
    encoder: Encoder | None = None
    path_of: Callable[[str], Path] | None = None  # An image's file, for composers that rerank.
    closer_look: CloserLook | None = None

    @property
    def from_file(self) -> bool:
        return self.space.startswith("npz:")

    @property
    def is_unit(self) -> bool:
        """Whether the vectors have length 1 already. A ResNet's do not."""
        if isinstance(self.encoder, TextImageEncoder) or not len(self.index):
            return True
        return self.index.derived(
            "is unit", lambda: np.allclose(np.linalg.norm(self.index.sample, axis=1), 1, atol=0.01)
        )


# An encoder, or what names one or a file of features. None is the collection's own encoder.
Source = Encoder | Location | None
# Kept with the snapshot that they were made for, so they follow the collection as it changes.
_OPENED: WeakKeyDictionary[VectorIndex, dict[str, Features]] = WeakKeyDictionary()
_OPENING = threading.Lock()


def has_pickles(dataset: Dataset | None) -> bool:
    return dataset is not None and (dataset.source / _PICKLE_FOLDER).is_dir()


def collection_features(
    collection: Collection, source: Source = None, progress: OnProgress | None = None
) -> Features:
    """Features of a collection's images, as it is now."""
    if source is None:
        own = collection.encoder
        return Features(
            own.name, own.space, collection.index, own, collection.path, collection.closer_look
        )
    collection.updater.wait()
    key = source.space if isinstance(source, Encoder) else str(source)
    if (features := _OPENED.get(collection.index, {}).get(key)) is None:
        with _OPENING:
            features = _OPENED.get(collection.index, {}).get(key) or _open(
                collection, source, progress
            )
            _OPENED.setdefault(collection.index, {})[key] = features
    return replace(features, path_of=collection.path)


def _open(
    collection: Collection, source: Encoder | Location, progress: OnProgress | None
) -> Features:
    if ready := _ready_made(source, collection.dataset):
        return replace(ready, index=ready.index.restricted(collection.ids))
    encoder = _encoder(source)
    return Features(encoder.name, encoder.space, collection.index_with(encoder, progress), encoder)


def _encoder(source: Encoder | Location) -> Encoder:
    return source if isinstance(source, Encoder) else open_encoder(str(source))


def dataset_features(
    dataset: Dataset,
    source: Source = None,
    *,
    model: str | None = None,
    progress: OnProgress | None = None,
) -> Features:
    """Features of all of a split's images. Those from files need neither images nor a model."""
    if source and (ready := _ready_made(source, dataset)):
        names = sorted(dataset.images)
        if missing := [name for name in names if name not in ready.index]:
            raise CirplantError(
                f"{source} has no feature for {len(missing)} images of {dataset}, such as "
                f"{missing[0]!r}. Give the features of this split."
            )
        return replace(
            ready, index=VectorIndex(names, ready.index.vectors(names)), path_of=dataset.path
        )
    dataset.require_images(dataset.images)
    encoder = _encoder(source) if source else open_text_image_encoder(model)
    catalogue = Catalogue(catalogue_key([dataset.source], dataset))
    roots = Roots([dataset.image_root])
    Indexer(catalogue, encoder, roots, dataset).run(None, progress)
    unread = {name: why or kind for name, (kind, why) in catalogue.left_out().items()}
    for name, reason in (catalogue.problems() | unread).items():
        raise CirplantError(f"The image {name!r} of {dataset} has no feature: {reason}.")
    index = catalogue.snapshot(encoder.space)
    look = CloserLook(catalogue, dataset.source, roots)
    return Features(encoder.name, encoder.space, index, encoder, dataset.path, look)


def _ready_made(named: Encoder | Location, dataset: Dataset | None) -> Features | None:
    if isinstance(named, Encoder):
        return None
    source = str(named)
    if source.lower().endswith(".npz"):
        return _read_npz(Path(source).expanduser())
    if source not in (PICKLES, PAPER_ENCODER):
        return None
    if dataset and has_pickles(dataset):
        return _read_pickles(dataset)
    if source == PICKLES:
        raise CirplantError(f"There is no {_PICKLE_FOLDER} folder in the dataset. Unpack it there.")
    return None


def _read_npz(path: Path) -> Features:
    try:
        with np.load(path, allow_pickle=False) as file:
            names = file["names"].astype(str).tolist()
            matrix = file["features"].astype(np.float32)
            label = str(file["source"]) if "source" in file else _SPLIT_WORDS.sub("", path.stem)
    except (OSError, KeyError, ValueError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise CirplantError(
            f"Cannot read features from {path}: {first_line(error)}. Save them with "
            "numpy.savez(path, names=<strings>, features=<one row each>)."
        ) from error
    if matrix.ndim != 2 or len(matrix) != len(names) or len(set(names)) != len(names):
        raise CirplantError(f"{path} needs distinct names and one row of features for each.")
    return Features(label, f"npz:{label}", _checked_index(names, matrix, path))


def _read_pickles(dataset: Dataset) -> Features:
    folder, names, rows = dataset.source / _PICKLE_FOLDER, sorted(dataset.images), []
    for name in names:
        path = dataset.companion(folder, name, ".pkl")
        rows.append(load_array(path).ravel())
        if rows[-1].shape != rows[0].shape:
            raise CirplantError(f"{path} differs in length from the others. Fetch it again.")
    index = _checked_index(names, np.stack(rows), folder)
    space = open_encoder(PAPER_ENCODER).space
    return Features(PAPER_ENCODER, space, index, _matching_encoder(dataset, index))


def _checked_index(names: list[str], matrix: np.ndarray, where: Path) -> VectorIndex:
    usable = np.isfinite(matrix).all(axis=1) & matrix.any(axis=1)
    if not usable.all():
        raise CirplantError(
            f"In {where} the feature of {names[int(usable.argmin())]!r} is all zeros or not a "
            "number, which stands for a missing one. Extract it again."
        )
    return VectorIndex(names, matrix)


def _matching_encoder(dataset: Dataset, index: VectorIndex) -> Encoder | None:
    """Our ResNet-152 for encoding uploads, provided that it reproduces the dataset's pickles."""
    names = [name for name in index.names[:8] if dataset.path(name).is_file()]
    if not names:
        return None
    encoder = open_encoder(PAPER_ENCODER)
    try:
        ours = encoder.encode_images(
            [images.load(dataset.path(n), images.WORKING_SIDE) for n in names]
        )
    except CirplantError as error:
        log.warning("Our extraction could not be compared with the dataset's features. %s", error)
        return None
    theirs = index.vectors(names)
    agreement = (unit(ours) * unit(theirs)).sum(axis=1).min() if ours.shape == theirs.shape else 0
    if agreement < _AGREEMENT:
        log.warning(
            "Our ResNet-152 disagrees with the dataset's features (cosine %.3f). The dataset's are "
            "used; on other images this checkpoint will do worse than published.",
            agreement,
        )
        return None
    return encoder
