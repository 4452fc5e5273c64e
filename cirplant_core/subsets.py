"""Six look-alikes, their nine pairs and their loops."""

import random
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .errors import CirplantError
from .index import VectorIndex
from .progress import Meter, OnProgress

SIZE = 6
# A ring of six, and three branches from the first image.
NINE_PAIRS = (*((n, (n + 1) % SIZE) for n in range(SIZE)), (0, 2), (0, 3), (0, 4))
MAX_SHARED = 1  # Images that a mined subset may share with all the earlier ones.
_NEIGHBOURS = 60
_WALK = 20


class Thresholds(NamedTuple):
    duplicate: float  # At least this similar is the same shot.
    gap: float  # Each member is this much further from the seed than the last.


def thresholds(index: VectorIndex) -> Thresholds:
    """The paper's 0.94 and 0.002, rescaled from ResNet's spread of cosines to this space's.

    They are taken as shares (12% and 0.4%) of the distance between two unrelated images, which
    for ResNet features is about 0.5.
    """

    def measure() -> Thresholds:
        unrelated = 1 - float(np.sum(index.sample.mean(axis=0) ** 2))
        return Thresholds(1 - max(0.12 * unrelated, 1e-4), 0.004 * unrelated)

    return index.derived("thresholds", measure)


def _mine(
    index: VectorIndex, seed: str, limits: Thresholds, used: Collection[str] = ()
) -> list[str]:
    """The seed and up to five neighbours with no near-duplicates among them."""
    vector = index.vectors([seed])[0]
    hits = index.search(vector, _NEIGHBOURS, without=[seed])
    chosen, kept, last, shared = [seed], [vector], np.inf, 0
    for hit in [hit for hit in hits if hit.score < limits.duplicate][:_WALK]:
        other = index.vectors([hit.id])[0]
        if last - hit.score < limits.gap or np.max(np.stack(kept) @ other) >= limits.duplicate:
            continue
        if hit.id in used and (shared := shared + 1) > MAX_SHARED:
            continue
        chosen.append(hit.id)
        kept.append(other)
        last = hit.score
        if len(chosen) == SIZE:
            break
    return chosen


def around(index: VectorIndex, seed: str) -> list[str]:
    """Always six. Where the paper would discard the seed, the rules give way one at a time."""
    if len(index) < SIZE:
        raise CirplantError(
            f"A subset needs {SIZE} images and this collection has {len(index)}. Add more."
        )
    strict = thresholds(index)
    for limits in (strict, strict._replace(gap=0), Thresholds(1 - 1e-3, 0)):
        if len(chosen := _mine(index, seed, limits)) == SIZE:
            return chosen
    rest = index.search(index.vectors([seed])[0], SIZE - len(chosen), without=chosen)
    return chosen + [hit.id for hit in rest]


def mine_all(
    index: VectorIndex, *, seed: int = 0, progress: OnProgress | None = None
) -> Iterator[list[str]]:
    names = list(index.names)
    random.Random(seed).shuffle(names)
    used: set[str] = set()
    meter = Meter("Mining subsets", len(names), progress)
    for name in names:
        if name not in used and len(six := _mine(index, name, thresholds(index), used)) == SIZE:
            used.update(six)
            yield six
        meter.advance()


def longest_loop(edges: Iterable[tuple[str, str]]) -> list[str]:
    """The images along the longest closed path of pairs, or none if no path closes."""
    onward: dict[str, list[str]] = {}
    for reference, target in dict.fromkeys(edges):
        onward.setdefault(reference, []).append(target)

    def loops(path: Sequence[str]) -> Iterator[list[str]]:
        for following in onward.get(path[-1], []):
            if following == path[0]:
                yield list(path)
            elif following not in path and len(path) < SIZE:
                yield from loops([*path, following])

    return max((loop for start in onward for loop in loops([start])), key=len, default=[])
