"""Walks through the sample, where the right answer is known: `python -m benchmarks.walks`.

Each turn changes one attribute, sometimes one changed before, and must keep the rest.
"""

import argparse
import random
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from cirplant_core import Collection
from cirplant_core.composers import open_composer
from cirplant_core.evaluation.simulated_dialogue import SimulatedDialogue
from cirplant_core.evaluation.simulated_user import Line, Talker, replay
from tools.sample.scenes import Scene, all_scenes
from tools.sample.sentences import sentence

from .common import Chaining, table

SCENES = all_scenes()
Walk = tuple[list[str], list[str]]  # Six pictures, and the five sentences between them.


def make_walk(rng: random.Random) -> Walk:
    names = [rng.choice(list(SCENES))]
    while len(names) < 6:
        here, attribute = SCENES[names[-1]], [rng.choice(Scene._fields)]
        options = [n for n, s in SCENES.items() if here.differences(s) == attribute]
        if options := [name for name in options if name not in names]:
            names.append(rng.choice(options))
    steps = pairwise(names)
    return names, [sentence(SCENES[before], SCENES[after], rng) for before, after in steps]


def closest(page: list[str], wanted: str) -> str:
    return min(page, key=lambda name: len(SCENES[name].differences(SCENES[wanted])))


def follow(walk: Walk, start: Callable[[str], Talker], *, pinned: bool) -> list[Sequence[bool]]:
    """For each turn: was the right picture first, and was it on the page?"""
    (first, *rest), sentences = walk
    talk, lines = start(first), list(map(Line, sentences, rest))
    if pinned:
        talk.pin(walk[0])
    pages = zip(rest, replay(talk, lines, closest), strict=True)
    return [(page[0] == wanted, wanted in page) for wanted, page in pages]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--walks", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--composer", help="one to measure in place of the default")
    options = parser.parse_args()
    rng, sample = random.Random(options.seed), Collection.open("sample")
    walks = [make_walk(rng) for _ in range(options.walks)]
    composer = open_composer(options.composer)
    talk = partial(SimulatedDialogue, composer.features_of(sample), composer)
    methods: dict[str, Callable[[str], Talker]] = {
        "last image + last sentence": partial(Chaining, sample),
        f"{composer.name}, memory off": partial(talk, memory=False),
        composer.name: talk,
    }
    rows = {}
    for name, start in methods.items():
        free, pinned = (
            100 * np.mean([follow(walk, start, pinned=pin) for walk in walks], axis=(0, 1))
            for pin in (False, True)
        )
        rows[name] = [f"{share:.1f}" for share in (*free, pinned[0])]
    print(table(["right picture, % of turns", "first", "in the top 12", "first, pinned"], rows))


if __name__ == "__main__":
    main()
