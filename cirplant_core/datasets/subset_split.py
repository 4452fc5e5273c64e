"""The division of subsets between a training and a validation split, without cutting any."""

import zlib
from collections.abc import Collection, Sequence

from ..errors import CirplantError

VAL_SHARE = 0.2

_Group = list[int]  # The numbers of subsets that go to the same split.


def check_share(val_share: float) -> None:
    """Raise a CirplantError unless this can be the validation split's share of the subsets."""
    if not 0 <= val_share < 1:
        raise CirplantError(f"The share for val is {val_share}. Use 0, or more but under 1.")


def assign_splits(
    subsets: Sequence[Collection[str]], val_share: float = VAL_SHARE, seed: int = 0
) -> list[str]:
    """Return "train" or "val" for each subset, keeping together those that share a picture.

    They are parted only if the validation split would otherwise be far too small.
    """
    wanted = 0
    if val_share:
        wanted = max(round(val_share * len(subsets)), 1)
        wanted = min(wanted, len(subsets) - 1)

    def draw_order(group: _Group) -> int:
        # It depends on the pictures, so that a subset seldom changes sides when others are added.
        pictures = sorted(subsets[group[0]])
        return zlib.crc32(ascii((pictures, seed)).encode())

    def draw(groups: list[_Group]) -> set[int]:
        drawn: set[int] = set()
        for group in sorted(groups, key=draw_order):
            if len(drawn) + len(group) <= wanted:
                drawn.update(group)
        return drawn

    val = draw(_linked_groups(subsets))
    if 2 * len(val) < wanted:  # The groups are too large, so single subsets are drawn.
        val = draw([[number] for number in range(len(subsets))])
    return ["val" if number in val else "train" for number in range(len(subsets))]


def _linked_groups(subsets: Sequence[Collection[str]]) -> list[_Group]:
    """Return the subsets' numbers, in groups that share no picture with one another."""
    from scipy.cluster.hierarchy import DisjointSet  # Slow to import.

    groups = DisjointSet(range(len(subsets)))
    first_subset_of: dict[str, int] = {}
    for number, subset in enumerate(subsets):
        for picture in subset:
            first = first_subset_of.setdefault(picture, number)
            groups.merge(first, number)
    return [sorted(group) for group in groups.subsets()]
