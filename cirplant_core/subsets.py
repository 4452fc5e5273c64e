"""Subsets, as CIRR's paper makes them: six look-alike images, their nine pairs and their loops."""

import random
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .errors import CirplantError
from .index import VectorIndex
from .progress import Meter, OnProgress

SIZE = 6
# Each pair is the places, in the subset, of its reference and its target.
_RING = ((0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (5, 0))
_BRANCHES = ((0, 2), (0, 3), (0, 4))
NINE_PAIRS = _RING + _BRANCHES
MAX_SHARED = 1  # Images that a mined subset may share with all the earlier ones.

_NEIGHBOURS = 60  # The seed's nearest images, its duplicates among them.
_MOST_CANDIDATES = 20  # Of those neighbours that are no duplicates.


class Thresholds(NamedTuple):
    """The limits, in cosine similarity, on the members of a subset."""

    duplicate: float  # At least this similar is the same shot.
    gap: float  # Each member is this much further from the seed than the last.


def thresholds(index: VectorIndex) -> Thresholds:
    """Return the paper's 0.94 and 0.002, rescaled from ResNet's spread of cosines to this space's.

    They are taken as shares (12% and 0.4%) of the distance between two unrelated images, which
    for ResNet features is about 0.5.
    """
    unrelated_distance = 1 - float(np.sum(index.sample.mean(axis=0) ** 2))
    return Thresholds(
        duplicate=1 - max(0.12 * unrelated_distance, 1e-4),
        gap=0.004 * unrelated_distance,
    )


def _mine(
    index: VectorIndex, seed: str, limits: Thresholds, used: Collection[str] = ()
) -> list[str]:
    """Return the seed and up to five neighbours, with no near-duplicates among them.

    `used` holds the images of earlier subsets.
    """
    seed_vector = index.vectors([seed])[0]
    neighbours = index.search(seed_vector, _NEIGHBOURS, without=[seed])
    candidates = [hit for hit in neighbours if hit.score < limits.duplicate]
    members = [seed]
    member_vectors = [seed_vector]
    last_score = np.inf
    shared = 0
    for hit in candidates[:_MOST_CANDIDATES]:
        if last_score - hit.score < limits.gap:
            continue
        vector = index.vectors([hit.id])[0]
        if np.max(np.stack(member_vectors) @ vector) >= limits.duplicate:
            continue
        if hit.id in used:
            shared += 1
            if shared > MAX_SHARED:
                continue
        members.append(hit.id)
        member_vectors.append(vector)
        last_score = hit.score
        if len(members) == SIZE:
            break
    return members


def around(index: VectorIndex, seed: str) -> list[str]:
    """Return the image `seed` and five look-alikes.

    Where the paper would discard the seed, the rules give way one at a time until there are six.
    """
    if len(index) < SIZE:
        raise CirplantError(
            f"A subset needs {SIZE} images and this collection has {len(index)}. Add more."
        )
    strict = thresholds(index)
    without_gap = strict._replace(gap=0)
    without_copies_only = Thresholds(duplicate=1 - 1e-3, gap=0)
    for limits in (strict, without_gap, without_copies_only):
        members = _mine(index, seed, limits)
        if len(members) == SIZE:
            return members
    nearest = index.search(index.vectors([seed])[0], SIZE - len(members), without=members)
    return members + [hit.id for hit in nearest]


def mine_all(
    index: VectorIndex, *, seed: int = 0, progress: OnProgress | None = None
) -> Iterator[list[str]]:
    """Yield every subset that can be mined, from images in the random order that `seed` gives."""
    names = list(index.names)
    random.Random(seed).shuffle(names)
    meter = Meter("Mining subsets", len(names), progress)
    if not names:
        return
    limits = thresholds(index)
    used: set[str] = set()
    for name in names:
        if name not in used:
            members = _mine(index, name, limits, used)
            if len(members) == SIZE:
                used.update(members)
                yield members
        meter.advance()


def longest_loop(edges: Iterable[tuple[str, str]]) -> list[str]:
    """Return the images along the longest closed path, or none if no path closes.

    Each edge is a pair's reference and its target.
    """
    targets_of: dict[str, list[str]] = {}
    for reference, target in dict.fromkeys(edges):
        targets_of.setdefault(reference, []).append(target)

    def loops_from(path: Sequence[str]) -> Iterator[list[str]]:
        for target in targets_of.get(path[-1], []):
            if target == path[0]:
                yield list(path)
            elif target not in path and len(path) < SIZE:
                yield from loops_from([*path, target])

    loops = (loop for start in targets_of for loop in loops_from([start]))
    return max(loops, key=len, default=[])
