"""What is to go into a Space, and the copies that it gets of a collection's pictures."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cirplant_core import CirplantError, Collection, Study, images
from cirplant_core.collection import ANONYMOUS_NAME, LEARNING_STATE_NAME, pack_parts, write_pack
from cirplant_core.composers import CIRPLANT, DEFAULT, Composer, uses_shipped_checkpoint
from cirplant_core.datasets import SAMPLE, Dataset, cirr_files
from cirplant_core.progress import Meter, OnProgress
from cirplant_core.storage import content_hash, database_url, make_folder, write_json
from cirplant_core.study import StudyRegistry, with_whole_subsets

from .hub_limits import shard_paths

FEATURES_NAME = "features.npz"
_DATASET_TITLE = "Picture pairs"  # Not "CIRR", whose layout a person's own pairs may have too.


@dataclass
class Contents:
    """What the user asked to have in a Space."""

    collection: Collection
    composer: Composer | None = None
    study: Study | None = None
    store: str | None = None  # Where the study's answers are to be kept.
    private_data: str | None = None  # The private dataset that holds the pictures and the study.
    composer_is_default: bool = True  # Otherwise it is offered second.
    dates_and_places: bool = False  # Whether each photo's name, date, town and labels go too.
    overflow: str | None = None  # It becomes `private_data` if the Space would be too large.
    uses_database: bool = False
    chosen_title: str | None = None

    @property
    def keeps_names(self) -> bool:
        """File and folder names tell dates, places and people, so they go only where those do."""
        return self.dates_and_places or self.collection.dataset is not None

    @property
    def title(self) -> str:
        """What the card and the page call the pictures. Never the name of their folder or file."""
        if self.chosen_title:
            return self.chosen_title
        if self.collection.location == SAMPLE:
            return self.collection.name
        dataset = self.collection.dataset
        if dataset is None:
            return ANONYMOUS_NAME
        return f"{_DATASET_TITLE} ({dataset.split})" if dataset.split else _DATASET_TITLE

    @property
    def has_shipped_cirplant(self) -> bool:
        """Whether the composer is the CIRPLANT that comes with the sample, and so with the app."""
        is_cirplant = self.composer is not None and self.composer.name == CIRPLANT
        return is_cirplant and uses_shipped_checkpoint(self.collection.location)

    @property
    def has_closer_look(self) -> bool:
        """Only the default composer uses it, and the Space must then load a large model."""
        if self.composer is not None and self.composer.name != DEFAULT:
            return False
        return self.collection.location != SAMPLE and self.collection.closer_look.is_finished

    @property
    def packs_study(self) -> bool:
        """Whether the study goes into the files. One in a database is read from there."""
        return self.study is not None and not database_url()


class _Copy(NamedTuple):
    original: str  # The picture's id here.
    id: str  # Its id on the Space.
    path: str  # Within the Space's folder of pictures.


def copy_collection(contents: Contents, folder: Path, progress: OnProgress | None) -> int:
    """Write web-sized copies, their vectors and parts, and any annotations. Returns how many."""
    collection = contents.collection
    names = collection.ids
    if not names:
        raise CirplantError(f"{collection.name} has no pictures to publish. Check the folder.")
    if collection.dataset:
        copies = _lay_out_dataset(collection.dataset, names, folder)
    elif contents.keeps_names:
        copies = _named_copies(names)
    else:
        copies = _anonymous_copies(collection)

    hashes = []
    meter = Meter("Copying images", len(copies), progress)
    for copy in copies:
        xmp = _published_metadata(collection, copy.original) if contents.dates_and_places else b""
        jpeg = images.web_copy(collection.path(copy.original), xmp=xmp)
        file = folder / copy.path
        make_folder(file.parent)
        file.write_bytes(jpeg)
        hashes.append(content_hash(jpeg))
        meter.advance()
    _write_vectors(contents, copies, hashes, folder, progress)
    originals = [copy.original for copy in copies]
    pack_parts(collection, dict(zip(hashes, originals, strict=True)), folder, progress)
    return len(copies)


def _lay_out_dataset(dataset: Dataset, names: Sequence[str], folder: Path) -> list[_Copy]:
    """Write the annotations in CIRR's layout, without the pairs that an open study keeps secret."""
    numbered = shard_paths([f"{number:06}.jpg" for number in range(len(names))])
    paths = dict(zip(names, numbered, strict=True))
    secret_ids = with_whole_subsets(dataset.pairs, StudyRegistry().secrets())
    pairs = []
    for pair in dataset.pairs:
        pictures = [name for name in (pair.reference, pair.target, *pair.members) if name]
        if pair.id not in secret_ids and all(name in paths for name in pictures):
            pairs.append(pair)
    for file, content in cirr_files(pairs, paths, dataset.split or "val").items():
        write_json(folder / file, content)
    return [_Copy(name, id=name, path=f"img_raw/{path}") for name, path in paths.items()]


def _named_copies(names: Sequence[str]) -> list[_Copy]:
    """A JPEG keeps its name. Any other gains ".jpg", as often as it takes to be unique."""
    taken = set(names)
    jpeg_names = []
    for name in names:
        jpeg_name = name
        if not name.lower().endswith((".jpg", ".jpeg")):
            while jpeg_name in taken:
                jpeg_name += ".jpg"
            taken.add(jpeg_name)
        jpeg_names.append(jpeg_name)
    paths = shard_paths(jpeg_names)
    return [_Copy(name, id=path, path=path) for name, path in zip(names, paths, strict=True)]


def _anonymous_copies(collection: Collection) -> list[_Copy]:
    """One copy of each different picture, named by its hash."""
    name_by_hash = {collection.hash_of(name): name for name in collection.ids}
    hashes = sorted(name_by_hash)  # The order of the real names would tell something too.
    paths = shard_paths([f"{digest}.jpg" for digest in hashes])
    return [
        _Copy(name_by_hash[digest], id=path, path=path)
        for digest, path in zip(hashes, paths, strict=True)
    ]


def _published_metadata(collection: Collection, name: str) -> bytes:
    """XMP with the date, the labels and the town's position, but never the photo's own."""
    description = collection.description(name)
    metadata = description.metadata
    town = description.place
    published = images.Metadata(metadata.taken, metadata.precision, labels=metadata.labels)
    if town:
        published = published._replace(latitude=town.latitude, longitude=town.longitude)
    return images.xmp_of(published)


def _write_vectors(
    contents: Contents,
    copies: Sequence[_Copy],
    hashes: list[str],
    folder: Path,
    progress: OnProgress | None,
) -> None:
    """File the originals' vectors under the copies' hashes, so that the Space encodes nothing."""
    collection = contents.collection
    names = [copy.original for copy in copies]
    vectors_by_space = {collection.encoder.space: collection.index.vectors(names)}
    if contents.composer:
        features = contents.composer.features_of(collection)
        vectors = features.index.vectors(names)
        if features.from_file:
            ids = [copy.id for copy in copies]
            np.savez(folder / FEATURES_NAME, names=ids, features=vectors, source=features.name)
        else:
            vectors_by_space[features.space] = vectors
    if contents.has_closer_look:
        look = collection.closer_look
        look.cover(collection.index, progress)
        vectors_by_space[look.encoder().space] = look.index(collection.index).vectors(names)
        write_json(folder / LEARNING_STATE_NAME, look.learnt and look.learnt.model_dump())
    write_pack(folder, {space: (hashes, vectors) for space, vectors in vectors_by_space.items()})
