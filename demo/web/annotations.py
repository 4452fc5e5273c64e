"""A dataset's own subsets and sentences, less whatever an open study is asking about."""

from collections.abc import Callable, Sequence
from pathlib import PurePosixPath
from typing import Any

from cirplant_core import Collection, Dialogue
from cirplant_core.datasets import SAMPLE, Pair, sample_folder
from cirplant_core.storage.files import read_json
from cirplant_core.subsets import longest_loop

from .tiles import tile

Hidden = Callable[[Pair], bool]
_EXAMPLES = (
    ("one red mug on marble in daylight", ("make it blue", "three of them", "on grass")),
    ("three yellow doughnuts on grass in daylight", ("in purple", "at night")),
    ("one green bottle on grass in daylight", ("a vase instead of the bottle", "on marble")),
)


def usable(collection: Collection, pairs: Sequence[Pair], hidden: Hidden) -> list[Pair]:
    dataset = collection.dataset
    assert dataset is not None

    def withheld(pair: Pair) -> bool:
        return any(map(hidden, [pair] if pair.subset is None else dataset.subsets[pair.subset]))

    return [
        pair
        for pair in pairs
        if all(name in collection for name in (pair.reference, *pair.members))
        and not withheld(pair)
    ]


def offers(talk: Dialogue, hidden: Hidden) -> list[Pair]:
    """The sentences that were written for the current reference; while pinned, for these six."""
    dataset, pins = talk.collection.dataset, set(talk.pinned)
    pairs = dataset.by_reference.get(talk.reference or "", []) if dataset else []
    return usable(talk.collection, [p for p in pairs if not pins or pins == {*p.members}], hidden)


def _is_for_training(collection: Collection, pair: Pair) -> bool:
    """The sample is served with both of its splits, each in a folder of its name."""
    dataset = collection.dataset
    assert dataset is not None
    return (dataset.split or PurePosixPath(dataset.images[pair.reference]).parts[0]) == "train"


def subset_card(collection: Collection, pairs: Sequence[Pair]) -> dict[str, Any]:
    """The first member is one that a sentence was written for, since the subset opens on it."""
    references = {pair.reference for pair in pairs}
    members = sorted(pairs[0].members, key=lambda name: name not in references)
    return {
        "id": pairs[0].subset,
        "pairs": len(pairs),
        "for_training": _is_for_training(collection, pairs[0]),
        "members": [tile(collection, name) for name in members if name in collection],
    }


def subset_view(collection: Collection, pins: Sequence[str], hidden: Hidden) -> Any:
    """The pairs among the pinned pictures, if those are one of the dataset's subsets."""
    subsets = collection.dataset.subsets.values() if collection.dataset else ()
    pairs = next((each for each in subsets if {*each[0].members} == {*pins}), None)
    if pairs is None:
        return None
    edges = [pair for pair in usable(collection, pairs, hidden) if pair.target]
    return {
        "withheld": any(map(hidden, pairs)),
        "for_training": _is_for_training(collection, pairs[0]),
        "edges": [
            {"id": p.id, "reference": p.reference, "target": p.target, "sentence": p.sentence}
            for p in edges
        ],
        "loop": longest_loop((pair.reference, pair.target or "") for pair in edges),
    }


def examples(collection: Collection) -> list[tuple[str, Sequence[str]]]:
    """Starting pictures of the sample, each with sentences to try."""
    if collection.location != SAMPLE:
        return []
    scenes = read_json(sample_folder() / "scenes.json")
    named = {scene["description"]: name for name, scene in scenes.items()}
    return [(named[start], said) for start, said in _EXAMPLES if named[start] in collection]
