"""Dealing whole subsets into a training and a validation split."""

import zlib
from collections.abc import Collection, Sequence

from ..errors import CirplantError

VAL_SHARE = 0.2


def check_share(val_share: float) -> None:
    if not 0 <= val_share < 1:
        raise CirplantError(f"The share for val is {val_share}. Use 0, or more but under 1.")


def assign_splits(
    subsets: Sequence[Collection[str]], val_share: float = VAL_SHARE, seed: int = 0
) -> list[str]:
    """ "train" or "val" for each. Subsets that share a picture stay together where they can."""
    wanted = min(max(round(val_share * len(subsets)), 1), len(subsets) - 1) if val_share else 0

    def take(groups: list[list[int]]) -> set[int]:
        # Ordered by their pictures, so that a subset seldom changes sides when others are added.
        def lot(group: list[int]) -> int:
            return zlib.crc32(ascii((sorted(subsets[group[0]]), seed)).encode())

        taken: set[int] = set()
        for group in sorted(groups, key=lot):
            if len(taken) + len(group) <= wanted:
                taken.update(group)
        return taken

    val = take(_linked(subsets))
    if 2 * len(val) < wanted:
        val = take([[number] for number in range(len(subsets))])
    return ["val" if number in val else "train" for number in range(len(subsets))]


def _linked(subsets: Sequence[Collection[str]]) -> list[list[int]]:
    """The subsets' numbers, in groups that share no picture with one another."""
    from scipy.cluster.hierarchy import DisjointSet  # Slow to import.

    groups, first_with = DisjointSet(range(len(subsets))), dict[str, int]()
    for number, subset in enumerate(subsets):
        for picture in subset:
            groups.merge(first_with.setdefault(picture, number), number)
    return [sorted(group) for group in groups.subsets()]
