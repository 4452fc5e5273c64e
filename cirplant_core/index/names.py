"""Finding a name's row, and a folder's rows."""

import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np


def composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def span_below(sorted_names: Sequence[str], folder: str) -> slice:
    """A folder's names lie together, after "a/" and before "a0". The empty folder has them all."""
    if not folder:
        return slice(0, len(sorted_names))
    return slice(bisect_left(sorted_names, f"{folder}/"), bisect_left(sorted_names, f"{folder}0"))


class Names:
    """Sorted names are found by bisection, so that a new snapshot needs no table of them all."""

    def __init__(self, names: Sequence[str], *, is_sorted: bool) -> None:
        self._names, self.is_sorted = names, is_sorted

    @cached_property
    def row_of(self) -> Callable[[str], int | None]:
        names = self._names

        def by_bisection(name: str) -> int | None:
            row = bisect_left(names, name)
            return row if row < len(names) and names[row] == name else None

        return by_bisection if self.is_sorted else {n: row for row, n in enumerate(names)}.get

    @cached_property
    def _by_composed_name(self) -> dict[str, str]:
        return {composed(name): name for name in self._names if not name.isascii()}

    def as_stored(self, name: str) -> str | None:
        if self.row_of(name) is not None:
            return name
        return None if name.isascii() else self._by_composed_name.get(composed(name))

    @cached_property
    def _folders(self) -> tuple[list[str], np.ndarray]:
        """The distinct folders, each ending in "/", and the number of each row's."""
        numbers: dict[str, int] = {}
        own = (name[: name.rfind("/") + 1] for name in self._names)
        by_row = np.fromiter((numbers.setdefault(each, len(numbers)) for each in own), np.int32)
        return list(map(composed, numbers)), by_row

    def below(self, folder: str) -> np.ndarray:
        if self.is_sorted and folder.isascii():
            inside = np.zeros(len(self._names), bool)
            inside[span_below(self._names, folder)] = True
            return inside
        (folders, by_row), prefix = self._folders, f"{composed(folder)}/"
        return np.asarray(np.array([each.startswith(prefix) for each in folders], bool)[by_row])
