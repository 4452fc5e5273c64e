"""Wrong candidates for a pair that has too few, chosen so that they do not point to its target.

The target's own nearest neighbours would give it away, because it would be the one candidate whose
neighbours are the other four. So the collection is divided into groups of look-alikes without
regard to any target, and a pair is filled from its target's group. Any member of the group would
have led to the same group.
"""

import random
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, zip_longest

import numpy as np

from ..errors import CirplantError
from ..index import VectorIndex
from ..subsets import SIZE, thresholds

_REGION_SIZE = 2000  # Groups are sought within regions of about this many pictures, for speed.
_CHUNK = 10_000
# Beyond the range of a cosine, so that they sort before and after every real likeness.
_FIRST = 2
_LAST = -2


class Lookalikes:
    """The pictures of an index, in groups of look-alikes. `rng` decides every draw."""

    def __init__(self, index: VectorIndex, rng: random.Random) -> None:
        self._index = index
        self._rng = rng
        self._same_shot_likeness = thresholds(index).duplicate
        self._group_of: dict[str, list[str]] = {}  # Filled a region at a time, when it is needed.
        self._region_of: dict[str, int] = {}
        self._regions = defaultdict[int, list[str]](list)

        # Each picture goes to the nearest of a few random ones.
        names = rng.sample(list(index.names), len(index))
        region_count = max(len(names) // _REGION_SIZE, 1)
        centres = index.vectors(names[:region_count])
        for start in range(0, len(names), _CHUNK):
            chunk = names[start : start + _CHUNK]
            nearest_centres = (index.vectors(chunk) @ centres.T).argmax(axis=1)
            for name, region in zip(chunk, nearest_centres.tolist(), strict=True):
                self._region_of[name] = region
                self._regions[region].append(name)

    def fill(
        self, given: Sequence[str], count: int, reference: str, right: Collection[str]
    ) -> list[str]:
        """Return the `given` candidates, followed by enough look-alikes to make `count`.

        Each given one is asked for look-alikes in turn, so that none stands out. The reference and
        the `right` answers are never added.
        """
        starts = self._rng.sample(given, len(given)) or [reference]
        excluded = {reference, *given, *right}
        offers = [self._offers(start, excluded) for start in starts]
        chosen = list(given)
        same_shots: list[str] = []  # Used only if there is nothing else.
        for name in chain.from_iterable(zip_longest(*offers)):
            if name and name not in chosen and name not in same_shots:
                if self._is_same_shot(name, [reference, *chosen]):
                    same_shots.append(name)
                else:
                    chosen.append(name)
            if len(chosen) == count:
                break
        candidates = [*chosen, *same_shots][:count]
        if len(candidates) < count:
            raise CirplantError(
                f"A study shows a reference and {count} candidates, and this collection has too "
                "few pictures for that. Add more."
            )
        return candidates

    def _is_same_shot(self, name: str, others: Sequence[str]) -> bool:
        likeness = self._index.vectors(others) @ self._index.vectors([name])[0]
        return bool(likeness.max() >= self._same_shot_likeness)

    def _offers(self, name: str, excluded: Collection[str]) -> Iterator[str]:
        """Candidates to add: the picture's group in random order, then a member's neighbours."""
        group = self._group(name)
        shuffled = self._rng.sample(group, len(group))
        yield from (member for member in shuffled if member not in excluded)
        vector = self._index.vectors(shuffled[:1])[0]
        neighbours = self._index.search(vector, 10 * SIZE)
        yield from (hit.id for hit in neighbours if hit.id not in excluded)

    def _group(self, name: str) -> list[str]:
        if name not in self._group_of:
            region = self._regions[self._region_of[name]]
            for group in self._divide(region):
                self._group_of.update(dict.fromkeys(group, group))
        return self._group_of[name]

    def _divide(self, names: Sequence[str]) -> Iterator[list[str]]:
        """Group the pictures greedily: each ungrouped one takes its nearest ungrouped ones."""
        vectors = self._index.vectors(names)
        is_free = np.ones(len(names), bool)
        for leader in range(len(names)):
            if not is_free[leader]:
                continue
            rows = np.flatnonzero(is_free)
            if len(rows) >= 2 * SIZE:  # Otherwise the last group takes all that are left.
                likeness = vectors[rows] @ vectors[leader]
                likeness[likeness >= self._same_shot_likeness] = _LAST
                likeness[rows == leader] = _FIRST
                rows = rows[np.argsort(-likeness, kind="stable")[:SIZE]]
            is_free[rows] = False
            yield [names[row] for row in rows.tolist()]
