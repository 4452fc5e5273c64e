"""Wrong candidates for a pair that has too few, chosen so that they do not point to its target.

The target's own nearest neighbours would give it away, because it would be the one candidate whose
neighbours are the other four. So the collection is divided into groups of look-alikes without
regard to any target, and a pair is filled from its target's group. Any member of the group would
have led to the same group.
"""

import random
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, zip_longest

import numpy as np

from ..errors import CirplantError
from ..index import VectorIndex
from ..subsets import SIZE, thresholds

_REGION_SIZE = 2000  # Groups are sought within regions of about this many pictures, for speed.
_CHUNK = 10_000


class Lookalikes:
    def __init__(self, index: VectorIndex, rng: random.Random) -> None:
        self._index, self._rng = index, rng
        self._duplicate = thresholds(index).duplicate
        names = rng.sample(list(index.names), len(index))
        self._centres = index.vectors(names[: max(len(names) // _REGION_SIZE, 1)])
        self._regions: dict[int, list[str]] = {}
        for start in range(0, len(names), _CHUNK):
            chunk = names[start : start + _CHUNK]
            for name, region in zip(chunk, self._regions_of(chunk), strict=True):
                self._regions.setdefault(region, []).append(name)
        self._region_of = {name: key for key, own in self._regions.items() for name in own}
        self._groups: dict[str, list[str]] = {}

    def _regions_of(self, names: Sequence[str]) -> list[int]:
        return (self._index.vectors(names) @ self._centres.T).argmax(axis=1).tolist()

    def _group_of(self, name: str) -> list[str]:
        if name not in self._groups:
            for group in self._divided(self._regions[self._region_of[name]]):
                self._groups |= dict.fromkeys(group, group)
        return self._groups[name]

    def _divided(self, names: Sequence[str]) -> Iterator[list[str]]:
        """Group the pictures greedily: each ungrouped one takes its nearest ungrouped ones."""
        vectors, free = self._index.vectors(names), np.ones(len(names), bool)
        for first in range(len(names)):
            if not free[first]:
                continue
            rows = np.flatnonzero(free)
            if len(rows) >= 2 * SIZE:
                likeness = vectors[rows] @ vectors[first]
                likeness[likeness >= self._duplicate] = -2  # The same shot again comes last.
                likeness[rows == first] = 2
                rows = rows[np.argsort(-likeness, kind="stable")[:SIZE]]
            free[rows] = False
            yield [names[row] for row in rows.tolist()]

    def _offers(self, name: str) -> Iterator[str]:
        """Candidates to add: the picture's group in random order, then a member's neighbours."""
        group = self._group_of(name)
        yield from (shuffled := self._rng.sample(group, len(group)))
        vector = self._index.vectors(shuffled[:1])[0]
        yield from (hit.id for hit in self._index.search(vector, 10 * SIZE))

    def filled(
        self, given: Sequence[str], count: int, reference: str, right: Collection[str]
    ) -> list[str]:
        """Fill up to `count` candidates, treating the given ones alike so that none stands out."""
        starts = self._rng.sample(given, len(given)) or [reference]
        offers = [
            (n for n in self._offers(s) if n not in (reference, *given, *right)) for s in starts
        ]
        chosen, same_shots = list(given), list[str]()
        for name in chain.from_iterable(zip_longest(*offers)):
            if name and name not in (*chosen, *same_shots):
                likeness = (
                    self._index.vectors([reference, *chosen]) @ self._index.vectors([name])[0]
                )
                (same_shots if likeness.max() >= self._duplicate else chosen).append(name)
            if len(chosen) == count:
                break
        if len(chosen := [*chosen, *same_shots][:count]) < count:
            raise CirplantError(
                f"A study shows a reference and {count} candidates, and this collection has too "
                "few pictures for that. Add more."
            )
        return chosen
