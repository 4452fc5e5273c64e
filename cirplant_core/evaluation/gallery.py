"""The pictures that pairs are ranked among: their dataset's, or a whole collection's."""

import os
from contextlib import suppress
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
from ..storage.files import content_hash
from .ranked_pairs import features_for


@dataclass(frozen=True)
class Gallery:
    dataset: Dataset  # Its pairs name their pictures by the gallery's ids.
    model: str | None = None
    collection: Collection | None = None

    @classmethod
    def in_folder(
        cls, dataset: Dataset, folder: Location | None, model: str | None, progress: OnProgress
    ) -> "Gallery":
        """Rank among a folder's photos, or with none, in the exported dialogues' collection."""
        split = None
        if folder is None:
            assert dataset.origin
            locations, split = dataset.origin.locations, dataset.origin.split
        else:
            locations = [os.fspath(folder)]
        hashes = _hashes(dataset)  # First, since a missing picture should not wait for indexing.
        collection = Collection.open(locations, split=split, model=model, progress=progress)
        ids = _ids_in(collection, dataset, hashes)
        pairs = [_renamed(pair, ids) for pair in dataset.pairs]
        return cls(replace(dataset, pairs=pairs, galleries={}, dead_links={}), model, collection)

    def features(self, composer: Composer, progress: OnProgress | None = None) -> Features:
        if self.collection is None:
            return features_for(self.dataset, composer, model=self.model, progress=progress)
        features = composer.features_of(self.collection, progress)
        # A copy of the reference would come first, and a copy of the target would tie with it.
        named = {name for pair in self.dataset.pairs for name in pair.pictures}
        if copies := self.collection.index.copies_of(named) - named:
            kept = [name for name in features.index.names if name not in copies]
            return replace(features, index=features.index.restricted(kept))
        return features

    def filtering_pairs(self) -> int:
        """How many sentences hold a date or a place that the app would take for a filter."""
        if self.collection is None:
            return 0
        read = Searcher(self.collection).filters_in
        said = (read(pair.sentence, pair.reference) for pair in self.dataset.pairs)
        return sum(each.where.has_date_or_place for each in said)

    def path(self, name: str) -> Path:
        return (self.dataset if self.collection is None else self.collection).path(name)


def _hashes(dataset: Dataset) -> dict[str, str]:
    """Each picture's content hash. An export's stored hashes still find a moved file."""
    known = dataset.origin.hashes if dataset.origin else {}
    names = dict.fromkeys(name for pair in dataset.pairs for name in pair.pictures)
    hashes = {name: known[name] for name in names if name in known}
    for name in names.keys() - known.keys():
        with suppress(OSError, images.UnreadableImage):
            hashes[name] = content_hash(images.read_bytes(dataset.path(name)))
    return dict.fromkeys(names, "") | hashes


def _ids_in(collection: Collection, dataset: Dataset, hashes: dict[str, str]) -> dict[str, str]:
    """Find the pairs' pictures by content or as smaller copies, or by name if unreadable."""
    ids = {}
    for name, digest in hashes.items():
        if found := digest and collection.find(digest):
            copies = sorted(collection.index.copies_of([found]))
            own = dataset.path(name).resolve()
            ids[name] = next((c for c in copies if collection.path(c).resolve() == own), found)
        elif (dataset.origin or not digest) and name in collection:
            ids[name] = collection.entry(name).id
            if digest:
                log.warning("%r has changed since the dialogue, and is scored as it is now.", name)
        else:
            with suppress(OSError, images.UnreadableImage):
                if found := original_of(collection, images.read_bytes(dataset.path(name)), name):
                    ids[name] = found
    if outside := [name for name in hashes if name not in ids]:
        raise CirplantError(
            f"{len(outside)} of the {len(hashes)} pictures of {dataset} are not in "
            f"{collection.name}, such as {outside[0]!r}. Copy them there, or give a --gallery "
            "that holds them."
        )
    return ids


def _renamed(pair: Pair, ids: dict[str, str]) -> Pair:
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
