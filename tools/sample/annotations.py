"""The sample's subsets and pairs, in CIRR's layout."""

import random
from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

from cirplant_core.datasets import Pair, cirr
from cirplant_core.storage.files import write_json
from cirplant_core.subsets import NINE_PAIRS, SIZE

from .scenes import SEED, Scene, all_scenes, split_of
from .sentences import describe, notes, sentence

SUBSETS = {"val": 60, "train": 240}
# Each subset varies mostly in two attributes. They take turns, so that training meets every change.
_VARIED = list(combinations(Scene._fields, 2))


def _subsets(scenes: dict[str, Scene], count: int, rng: random.Random) -> Iterator[list[str]]:
    """Tight groups, grown from the least used pictures so that all of them take part."""
    uses: Counter[str] = Counter()
    made: set[frozenset[str]] = set()
    while len(made) < count:
        six = [min(scenes, key=lambda name: (uses[name], rng.random()))]
        varied = _VARIED[len(made) % len(_VARIED)]

        def cost(name: str, six: list[str] = six, varied: tuple[str, str] = varied) -> float:
            changes = [each for other in six for each in scenes[name].differences(scenes[other])]
            apart = sum(0.7 if each in varied else 1.4 for each in changes) / len(six)
            return apart + 0.15 * uses[name] + 0.5 * rng.random()

        while len(six) < SIZE:
            six.append(min((name for name in scenes if name not in six), key=cost))
        uses.update(six)
        if frozenset(six) not in made:
            made.add(frozenset(six))
            yield six


def write_annotations(folder: Path) -> None:
    rng, every = random.Random(SEED), all_scenes()
    subset = 0
    for split, count in SUBSETS.items():
        scenes = {name: scene for name, scene in every.items() if split_of(name) == split}
        pairs = []
        for six in _subsets(scenes, count, rng):
            subset += 1
            members = tuple(rng.sample(six, SIZE))
            for number, (start, end) in enumerate(NINE_PAIRS):
                before, after = scenes[six[start]], scenes[six[end]]
                pairs.append(
                    Pair(
                        id=10 * subset + number,
                        reference=six[start],
                        sentence=sentence(before, after, rng),
                        target=six[end],
                        members=members,
                        subset=subset,
                        notes=notes(before, after) if split == "val" else {},
                    )
                )
        paths = {name: f"{split}/{name}.webp" for name in scenes}
        for name, value in cirr.layout(pairs, paths, split).items():
            write_json(folder / name, value)
    described = {name: s._asdict() | {"description": describe(s)} for name, s in every.items()}
    write_json(folder / "scenes.json", described)
