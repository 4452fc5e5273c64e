"""A dataset's own subsets and sentences, less whatever an open study is asking about."""

from collections.abc import Callable, Sequence
from pathlib import PurePosixPath
from typing import TypedDict

from cirplant_core import Collection, Dialogue
from cirplant_core.datasets import SAMPLE, Pair, sample_folder
from cirplant_core.storage import read_json
from cirplant_core.subsets import longest_loop

from .tiles import Tile, tile

IsSecret = Callable[[Pair], bool]  # Whether an open study is asking about a pair.

# Scenes of the sample, by their descriptions, and sentences to try on each.
_EXAMPLE_SENTENCES = {
    "one red mug on marble in daylight": ("make it blue", "three of them", "on grass"),
    "three yellow doughnuts on grass in daylight": ("in purple", "at night"),
    "one green bottle on grass in daylight": ("a vase instead of the bottle", "on marble"),
}


class Example(TypedDict):
    """A picture of the sample to start from."""

    picture: Tile
    sentences: Sequence[str]


class Showcase(TypedDict):
    """The pair of the sample on which CIRPLANT is first shown."""

    pair: int  # Its id.
    members: list[Tile]  # Its six, the reference first.


class SubsetCard(TypedDict):
    """A subset in the list of them."""

    id: int | None
    pairs: int  # How many were written for it.
    for_training: bool
    members: list[Tile]  # The subset opens on the first, so that one is a reference of some pair.


class Edge(TypedDict):
    """A pair, as an arrow from one pinned picture to another."""

    id: int
    reference: str
    target: str
    sentence: str


class SubsetView(TypedDict):
    """The pairs among the pinned pictures."""

    withheld: bool  # Whether an open study is asking about it, which leaves no edges.
    for_training: bool
    edges: list[Edge]
    loop: Sequence[str]  # The ids on the longest way round, along the edges.


def showable_pairs(
    collection: Collection, pairs: Sequence[Pair], is_secret: IsSecret
) -> list[Pair]:
    """Those whose pictures are all here, and whose subset no open study is asking about."""
    dataset = collection.dataset
    assert dataset is not None
    showable = []
    for pair in pairs:
        if not all(name in collection for name in (pair.reference, *pair.members)):
            continue
        related = [pair] if pair.subset is None else dataset.subsets[pair.subset]
        if not any(is_secret(each) for each in related):
            showable.append(pair)
    return showable


def pairs_for_reference(talk: Dialogue, is_secret: IsSecret) -> list[Pair]:
    """The pairs that were written for the current reference; while pinned, for these six."""
    dataset = talk.collection.dataset
    assert dataset is not None
    pairs = dataset.by_reference.get(talk.reference or "", [])
    pins = set(talk.pinned)
    if pins:
        pairs = [pair for pair in pairs if set(pair.members) == pins]
    return showable_pairs(talk.collection, pairs, is_secret)


def subset_card(collection: Collection, pairs: Sequence[Pair]) -> SubsetCard:
    """The card of the subset that these pairs were written for."""
    first = pairs[0]
    references = {pair.reference for pair in pairs}
    references_first = sorted(first.members, key=lambda name: name not in references)
    return SubsetCard(
        id=first.subset,
        pairs=len(pairs),
        for_training=_is_for_training(collection, first),
        members=[tile(collection, name) for name in references_first if name in collection],
    )


def subset_view(
    collection: Collection, pins: Sequence[str], is_secret: IsSecret
) -> SubsetView | None:
    """None unless the pinned pictures are one of the dataset's subsets."""
    pairs = _pairs_of_subset(collection, set(pins))
    if not pairs:
        return None
    edges = [
        Edge(id=pair.id, reference=pair.reference, target=pair.target, sentence=pair.sentence)
        for pair in showable_pairs(collection, pairs, is_secret)
        if pair.target
    ]
    return SubsetView(
        withheld=any(is_secret(pair) for pair in pairs),
        for_training=_is_for_training(collection, pairs[0]),
        edges=edges,
        loop=longest_loop((edge["reference"], edge["target"]) for edge in edges),
    )


def _pairs_of_subset(collection: Collection, members: set[str]) -> Sequence[Pair]:
    subsets = collection.dataset.subsets.values() if collection.dataset else ()
    for pairs in subsets:
        if set(pairs[0].members) == members:
            return pairs
    return []


def _is_for_training(collection: Collection, pair: Pair) -> bool:
    dataset = collection.dataset
    assert dataset is not None
    # The sample is served with both of its splits, each in a folder of its name.
    split = dataset.split or PurePosixPath(dataset.images[pair.reference]).parts[0]
    return split == "train"


def sample_showcase(collection: Collection, is_secret: IsSecret) -> Showcase | None:
    """The sample's first pair that nothing was trained on, whichever composer gets it right."""
    assert collection.dataset is not None
    for pair in sorted(collection.dataset.pairs, key=lambda pair: pair.id):
        if not _is_for_training(collection, pair) and showable_pairs(collection, [pair], is_secret):
            names = dict.fromkeys([pair.reference, *pair.members])
            return Showcase(pair=pair.id, members=[tile(collection, name) for name in names])
    return None


def sample_examples(collection: Collection) -> list[Example]:
    """Starting pictures with sentences to try. Only the sample has them."""
    if collection.location != SAMPLE:
        return []
    scenes = read_json(sample_folder() / "scenes.json")
    ids = {scene["description"]: name for name, scene in scenes.items()}
    return [
        Example(picture=tile(collection, ids[description]), sentences=sentences)
        for description, sentences in _EXAMPLE_SENTENCES.items()
        if ids[description] in collection
    ]
