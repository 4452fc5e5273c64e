"""Where a composer's image features come from: an encoder, CIRR's pickles or an .npz file."""

import re
import threading
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from .. import images
from ..datasets import Dataset, Location
from ..encoders import Encoder, TextImageEncoder, open_encoder, open_text_image_encoder, unit
from ..errors import CirplantError, first_line, log
from ..index import VectorIndex
from ..progress import OnProgress
from ..storage import load_array
from .catalogue.catalogue import Catalogue, catalogue_key
from .catalogue.stored_parts import StoredParts
from .closer_look import CloserLook
from .collection import Collection
from .folders.roots import Roots
from .indexing.indexer import Indexer
from .indexing.parts_maker import PartsMaker
from .indexing.parts_pack import write_parts_pack

PICKLES = "pkl"
PAPER_ENCODER = "resnet152"
_PICKLE_FOLDER = "img_feat_res152"
# What is left out of a file's name, so that the files of all splits name the same source.
_SPLIT_WORDS = re.compile(r"(^|[._-])(train|val|dev|test1?|all)(?=$|[._-])")
_LEAST_AGREEMENT = 0.99  # The cosine between our ResNet's features and the dataset's.


@dataclass(frozen=True)
class Features:
    """Image features from one source.

    `name` reopens the source, and `space` identifies its vectors. `encoder` can encode other
    images alike, and is None for features from a file that we cannot reproduce.
    """

    name: str
    space: str
    index: VectorIndex
    encoder: Encoder | None = None
    path_of: Callable[[str], Path] | None = None  # An image's file, for composers that rerank.
    closer_look: CloserLook | None = None
    parts: StoredParts | None = None  # They are read by the rows of `index`, or of a part of it.

    @property
    def from_file(self) -> bool:
        return self.space.startswith("npz:")

    @property
    def is_unit(self) -> bool:
        """Whether the vectors have length 1 already. A ResNet's do not."""
        if isinstance(self.encoder, TextImageEncoder) or not len(self.index):
            return True
        return self.index.derived("is unit", self._sample_is_unit)

    def _sample_is_unit(self) -> bool:
        lengths = np.linalg.norm(self.index.sample, axis=1)
        return bool(np.allclose(lengths, 1, atol=0.01))


# An encoder, or what names one or a file of features. None is the collection's own encoder.
Source = Encoder | Location | None

# Loaded features are kept with the collection's snapshot, so they follow it as it changes.
_opened: WeakKeyDictionary[VectorIndex, dict[str, Features]] = WeakKeyDictionary()
_opening_lock = threading.Lock()


def has_pickles(dataset: Dataset | None) -> bool:
    """Whether a dataset has the ResNet-152 features that CIRR publishes."""
    return dataset is not None and (dataset.source / _PICKLE_FOLDER).is_dir()


def collection_features(
    collection: Collection, source: Source = None, progress: OnProgress | None = None
) -> Features:
    """Features of a collection's images, as it is now."""
    if source is None:
        encoder = collection.encoder
        return Features(
            name=encoder.name,
            space=encoder.space,
            index=collection.index,
            encoder=encoder,
            path_of=collection.path,
            closer_look=collection.closer_look,
            parts=collection.parts_with(encoder),
        )

    collection.updater.wait()
    key = source.space if isinstance(source, Encoder) else str(source)
    features = _already_opened(collection, key)
    if features is None:
        with _opening_lock:
            # Another thread may have opened them while this one waited.
            features = _already_opened(collection, key) or _open(collection, source, progress)
            _opened.setdefault(collection.index, {})[key] = features
    return replace(features, path_of=collection.path)


def pack_parts(
    collection: Collection,
    ids_by_hash: Mapping[str, str],
    folder: Path,
    progress: OnProgress | None = None,
) -> None:
    """Pack some pictures' parts in a folder, under the hashes of their files there.

    Any that are missing are made first. With a model that gives none, nothing is written.
    """
    collection.wait_for_parts(progress)
    features = collection_features(collection)
    parts = features.parts
    if parts:
        index = features.index.restricted(list(ids_by_hash.values()))
        read = partial(parts.read, index)
        write_parts_pack(folder, features.space, list(ids_by_hash), parts.part_type, read)


def _already_opened(collection: Collection, key: str) -> Features | None:
    return _opened.get(collection.index, {}).get(key)


def _open(
    collection: Collection, source: Encoder | Location, progress: OnProgress | None
) -> Features:
    from_files = _read_from_files(source, collection.dataset)
    if from_files:
        return replace(from_files, index=from_files.index.restricted(collection.ids))
    encoder = _as_encoder(source)
    index = collection.index_with(encoder, progress)
    return Features(
        encoder.name, encoder.space, index, encoder, parts=collection.parts_with(encoder)
    )


def _as_encoder(source: Encoder | Location) -> Encoder:
    return source if isinstance(source, Encoder) else open_encoder(str(source))


def dataset_features(
    dataset: Dataset,
    source: Source = None,
    *,
    model: str | None = None,
    progress: OnProgress | None = None,
) -> Features:
    """Features of all of a split's images. Those from files need neither images nor a model.

    Without a `source`, they are made by the text and image encoder `model`.
    """
    from_files = _read_from_files(source, dataset) if source else None
    if from_files:
        names = sorted(dataset.images)
        missing = [name for name in names if name not in from_files.index]
        if missing:
            raise CirplantError(
                f"{source} has no feature for {len(missing)} images of {dataset}, such as "
                f"{missing[0]!r}. Give the features of this split."
            )
        index = VectorIndex(names, from_files.index.vectors(names))
        return replace(from_files, index=index, path_of=dataset.path)

    dataset.require_images(dataset.images)
    encoder = _as_encoder(source) if source else open_text_image_encoder(model)
    return _encode_dataset(dataset, encoder, progress)


def _encode_dataset(dataset: Dataset, encoder: Encoder, progress: OnProgress | None) -> Features:
    catalogue = Catalogue(catalogue_key([dataset.source], dataset))
    roots = Roots([dataset.image_root])
    indexer = Indexer(catalogue, encoder, roots, dataset)
    indexer.run(progress)

    failures = catalogue.problems()
    for name, left_out in catalogue.left_out().items():
        failures[name] = left_out.reason or left_out.kind
    if failures:
        name = next(iter(failures))
        raise CirplantError(f"The image {name!r} of {dataset} has no feature: {failures[name]}.")

    index = catalogue.snapshot(encoder.space)
    # A score must not depend on how far a background job has come.
    PartsMaker(catalogue, encoder, roots, indexer, lambda: index).make(progress)
    if indexer.parts and indexer.parts.is_missing(index).any():
        name = index.names[int(indexer.parts.is_missing(index).argmax())]
        raise CirplantError(f"The image {name!r} of {dataset} cannot be read. Check its file.")
    return Features(
        name=encoder.name,
        space=encoder.space,
        index=index,
        encoder=encoder,
        path_of=dataset.path,
        closer_look=CloserLook(catalogue, dataset.source, roots),
        parts=indexer.parts,
    )


def _read_from_files(source: Encoder | Location, dataset: Dataset | None) -> Features | None:
    """None if the source is an encoder, or names one whose features are not on disk."""
    if isinstance(source, Encoder):
        return None
    name = str(source)
    if name.lower().endswith(".npz"):
        return _read_npz(Path(name).expanduser())
    if name not in (PICKLES, PAPER_ENCODER):
        return None
    if dataset and has_pickles(dataset):
        return _read_pickles(dataset)
    if name == PICKLES:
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
    folder = dataset.source / _PICKLE_FOLDER
    names = sorted(dataset.images)
    rows = []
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
        name = names[int(usable.argmin())]
        raise CirplantError(
            f"In {where} the feature of {name!r} is all zeros or not a number, which stands for "
            "a missing one. Extract it again."
        )
    return VectorIndex(names, matrix)


def _matching_encoder(dataset: Dataset, index: VectorIndex) -> Encoder | None:
    """Our ResNet-152 for encoding uploads, provided that it reproduces the dataset's pickles."""
    names = [name for name in index.names[:8] if dataset.path(name).is_file()]
    if not names:
        return None
    encoder = open_encoder(PAPER_ENCODER)
    try:
        pictures = [images.load(dataset.path(name), images.WORKING_SIDE) for name in names]
        ours = encoder.encode_images(pictures)
    except CirplantError as error:
        log.warning("Our extraction could not be compared with the dataset's features. %s", error)
        return None
    theirs = index.vectors(names)
    agreement = 0.0
    if ours.shape == theirs.shape:
        cosines = (unit(ours) * unit(theirs)).sum(axis=1)
        agreement = cosines.min()
    if agreement < _LEAST_AGREEMENT:
        log.warning(
            "Our ResNet-152 disagrees with the dataset's features (cosine %.3f). The dataset's are "
            "used; on other images this checkpoint will do worse than published.",
            agreement,
        )
        return None
    return encoder
