"""The sample's subsets and pairs, in CIRR's layout."""

import random
from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

from cirplant_core.datasets import Pair, cirr_files
from cirplant_core.storage import write_json
from cirplant_core.subsets import NINE_PAIRS, SIZE

from .scenes import SEED, Scene, all_scenes, split_of
from .sentences import describe, notes, sentence

SUBSETS = {"val": 60, "train": 240}
# Each subset varies mostly in two attributes. They take turns, so that training meets every change.
_VARIED = list(combinations(Scene._fields, 2))


def _grow_subset(
    scenes: dict[str, Scene], varied: tuple[str, str], uses: Counter[str], rng: random.Random
) -> list[str]:
    """Six scenes that differ little, and mostly in `varied`. The least used are preferred."""
    first = min(scenes, key=lambda name: (uses[name], rng.random()))
    six = [first]

    def cost(name: str) -> float:
        differences = []
        for member in six:
            differences += scenes[name].differences(scenes[member])
        distance = sum(0.7 if attribute in varied else 1.4 for attribute in differences) / len(six)
        return distance + 0.15 * uses[name] + 0.5 * rng.random()

    while len(six) < SIZE:
        others = [name for name in scenes if name not in six]
        six.append(min(others, key=cost))
    return six


def _subsets(scenes: dict[str, Scene], count: int, rng: random.Random) -> Iterator[list[str]]:
    """So many different subsets, in which all the scenes take part."""
    uses: Counter[str] = Counter()
    made: set[frozenset[str]] = set()
    while len(made) < count:
        varied = _VARIED[len(made) % len(_VARIED)]
        six = _grow_subset(scenes, varied, uses, rng)
        uses.update(six)
        if frozenset(six) not in made:
            made.add(frozenset(six))
            yield six


def _pairs(
    scenes: dict[str, Scene], six: list[str], subset: int, split: str, rng: random.Random
) -> Iterator[Pair]:
    members = tuple(rng.sample(six, SIZE))
    for number, (start, end) in enumerate(NINE_PAIRS):
        reference = six[start]
        target = six[end]
        yield Pair(
            id=10 * subset + number,
            reference=reference,
            sentence=sentence(scenes[reference], scenes[target], rng),
            target=target,
            members=members,
            subset=subset,
            notes=notes(scenes[reference], scenes[target]) if split == "val" else {},
        )


def write_annotations(folder: Path) -> None:
    rng = random.Random(SEED)
    every_scene = all_scenes()
    subset = 0
    for split, count in SUBSETS.items():
        scenes = {name: scene for name, scene in every_scene.items() if split_of(name) == split}
        pairs: list[Pair] = []
        for six in _subsets(scenes, count, rng):
            subset += 1
            pairs.extend(_pairs(scenes, six, subset, split, rng))
        paths = {name: f"{split}/{name}.webp" for name in scenes}
        for file, content in cirr_files(pairs, paths, split).items():
            write_json(folder / file, content)

    described = {
        name: {**scene._asdict(), "description": describe(scene)}
        for name, scene in every_scene.items()
    }
    write_json(folder / "scenes.json", described)
