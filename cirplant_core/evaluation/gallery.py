"""The pictures that pairs are ranked among: their dataset's, or a whole collection's."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from .. import images
from ..collection import Collection, Features
from ..collection.near_copies import original_of
from ..composers import Composer
from ..datasets import Dataset, Location, Pair
from ..errors import CirplantError, log
from ..progress import OnProgress
from ..search import Searcher
from ..storage import content_hash
from .ranked_pairs import features_for


@dataclass(frozen=True)
class Gallery:
    """Without a `collection`, the pairs are ranked among the dataset's own images."""

    dataset: Dataset  # Its pairs name their pictures by the gallery's ids.
    model: str | None = None
    collection: Collection | None = None

    @classmethod
    def in_folder(
        cls,
        dataset: Dataset,
        folder: Location | None,
        model: str | None,
        progress: OnProgress | None,
    ) -> "Gallery":
        """Rank among a folder's photos, or with None, in the exported dialogues' collection."""
        if folder is None:
            assert dataset.origin
            locations = dataset.origin.locations
            split = dataset.origin.split
        else:
            locations = [os.fspath(folder)]
            split = None
        hashes = _hashes(dataset)  # First, since a missing picture should not wait for indexing.
        collection = Collection.open(locations, split=split, model=model, progress=progress)
        ids = _ids_in(collection, dataset, hashes)
        pairs = [_with_ids(pair, ids) for pair in dataset.pairs]
        return cls(replace(dataset, pairs=pairs, galleries={}, dead_links={}), model, collection)

    def features(self, composer: Composer, progress: OnProgress | None = None) -> Features:
        """The features by which this composer ranks the gallery's pictures."""
        if self.collection is None:
            return features_for(self.dataset, composer, model=self.model, progress=progress)
        if composer.sees_parts:  # Or a score would depend on how many had been made so far.
            self.collection.wait_for_parts(progress)
        features = composer.features_of(self.collection, progress)
        # A copy of the reference would come first, and a copy of the target would tie with it.
        in_pairs = {name for pair in self.dataset.pairs for name in pair.pictures}
        copies = self.collection.index.copies_of(in_pairs) - in_pairs
        if not copies:
            return features
        kept = [name for name in features.index.names if name not in copies]
        return replace(features, index=features.index.restricted(kept))

    def count_pairs_with_filters(self) -> int:
        """How many sentences hold a date or a place that the app would take for a filter."""
        if self.collection is None:
            return 0
        searcher = Searcher(self.collection)
        filters = [searcher.parse(pair.sentence, pair.reference) for pair in self.dataset.pairs]
        return sum(found.where.has_date_or_place for found in filters)

    def path(self, name: str) -> Path:
        """The file of the picture with this id."""
        if self.collection is None:
            return self.dataset.path(name)
        return self.collection.path(name)


def _hashes(dataset: Dataset) -> dict[str, str | None]:
    """The content hash of each picture that a pair names, or None if it cannot be read."""
    stored = dataset.origin.hashes if dataset.origin else {}  # These still find a moved file.
    hashes: dict[str, str | None] = {}
    for name in dict.fromkeys(name for pair in dataset.pairs for name in pair.pictures):
        try:
            if name in stored:
                hashes[name] = stored[name]
            else:
                hashes[name] = content_hash(images.read_bytes(dataset.path(name)))
        except (OSError, images.UnreadableImage):
            hashes[name] = None
    return hashes


def _ids_in(
    collection: Collection, dataset: Dataset, hashes: dict[str, str | None]
) -> dict[str, str]:
    """Map the dataset's name for each picture to the collection's id."""
    ids = {}
    missing = []
    for name, digest in hashes.items():
        found = _find_picture(collection, dataset, name, digest)
        if found:
            ids[name] = found
        else:
            missing.append(name)
    if missing:
        raise CirplantError(
            f"{len(missing)} of the {len(hashes)} pictures of {dataset} are not in "
            f"{collection.name}, such as {missing[0]!r}. Copy them there, or give a --gallery "
            "that holds them."
        )
    return ids


def _find_picture(
    collection: Collection, dataset: Dataset, name: str, digest: str | None
) -> str | None:
    """Find a picture by its content, or else by its name, or else as a smaller copy."""
    same_content = collection.find(digest) if digest else None
    if same_content:
        file = dataset.path(name).resolve()
        for copy in sorted(collection.index.copies_of([same_content])):
            if collection.path(copy).resolve() == file:
                return copy
        return same_content
    # A name is trusted only in a dialogue's own collection, or where there is nothing else.
    if (dataset.origin or not digest) and name in collection:
        if digest:
            log.warning("%r has changed since the dialogue, and is scored as it is now.", name)
        return collection.entry(name).id
    try:
        return original_of(collection, images.read_bytes(dataset.path(name)), name)
    except (OSError, images.UnreadableImage):
        return None


def _with_ids(pair: Pair, ids: dict[str, str]) -> Pair:
    """The pair with its pictures renamed. Two copies of one picture become one."""
    targets = tuple(dict.fromkeys(ids[name] for name in pair.targets))
    if ids[pair.reference] in targets:
        raise CirplantError(
            f"The target of pair {pair.id} is a copy of its reference. Choose another target."
        )
    return replace(
        pair,
        reference=ids[pair.reference],
        target=targets[0] if targets else None,
        other_targets=targets[1:],
        members=tuple(dict.fromkeys(ids[name] for name in pair.members)),
        soft_targets={ids.get(name, name): worth for name, worth in pair.soft_targets.items()},
    )
