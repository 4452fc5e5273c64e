"""Named vectors, and search over all or some of them."""

import threading
import zlib
from bisect import bisect_left
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple, TypeVar

import numpy as np
from cachetools import LRUCache
from numpy.typing import ArrayLike

from ..errors import CirplantError
from .column import Column, Read
from .faiss_index import FaissIndex
from .names import Names
from .projection import Transform, transformed

T = TypeVar("T")
_SAMPLE = 2048
_HANDFUL = 5
_SCORED_DIRECTLY = 2048  # Up to this many rows, scoring each is quicker than searching the index.
_DERIVED = 16


class Hit(NamedTuple):
    id: str
    score: float


class VectorIndex:
    """A snapshot that never changes, so threads share it freely. Scores are inner products.

    A name's row is its position in `names`. `matrix_rows` gives each row's vector in `matrix`,
    which copies of one picture share.
    """

    def __init__(
        self,
        names: Sequence[str],
        matrix: np.ndarray,
        matrix_rows: np.ndarray | None = None,
        faiss_index: FaissIndex | None = None,
        *,
        is_sorted: bool = False,
    ) -> None:
        self.names, self._lookup = names, Names(names, is_sorted=is_sorted)
        self._matrix = matrix
        self._matrix_rows = np.arange(len(names)) if matrix_rows is None else matrix_rows
        self._faiss_index = faiss_index or FaissIndex()
        self._derived: LRUCache[Hashable, Any] = LRUCache(_DERIVED)
        self._derived_lock = threading.Lock()
        self._columns: dict[Hashable, Column] = {}

    def __len__(self) -> int:
        return len(self.names)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._lookup.row_of(name) is not None

    @property
    def width(self) -> int:
        return int(self._matrix.shape[1])

    def stored_name(self, name: str) -> str | None:
        """The name as it is spelled here: macOS stores an accent apart from its letter."""
        return self._lookup.as_stored(name)

    def below(self, folder: str) -> np.ndarray:
        """For each row, whether its name is in this folder or deeper."""
        return self._lookup.below(folder)

    @cached_property
    def fingerprint(self) -> str:
        """Differs between snapshots that hold other pictures, and survives a restart."""
        return f"{len(self)}-{zlib.crc32(np.ascontiguousarray(self._matrix_rows).data):x}"

    def _marking(self, matrix_rows: np.ndarray) -> np.ndarray:
        marked = np.zeros(len(self._matrix), dtype=bool)
        marked[matrix_rows] = True
        return marked

    @cached_property
    def _in_use(self) -> np.ndarray:
        return self._marking(self._matrix_rows)

    def prepare(self) -> None:
        """Do now what the first search would otherwise wait for."""
        self._faiss_index.follow(self._matrix)

    def rows(self, names: Iterable[str]) -> np.ndarray:
        rows = list(map(self._lookup.row_of, names := list(names)))
        if None in rows:
            raise CirplantError(
                f"There is no vector for the image {names[rows.index(None)]!r}. Check the id, and "
                "that the features cover this split."
            )
        return np.array(rows, dtype=np.int64)

    def at(self, rows: np.ndarray) -> np.ndarray:
        return np.asarray(self._matrix[self._matrix_rows[rows]], dtype=np.float32)

    def vectors(self, names: Iterable[str]) -> np.ndarray:
        return self.at(self.rows(names))

    @cached_property
    def sample(self) -> np.ndarray:
        """An even sample of the vectors, from which a query's typical score is estimated."""
        return self.at(np.linspace(0, len(self) - 1, min(len(self), _SAMPLE)).astype(int))

    @cached_property
    def mean(self) -> np.ndarray:
        """The mean vector, shrunk toward zero when there are too few vectors to trust it."""
        return np.asarray(self.sample.sum(axis=0) / (len(self.sample) + _HANDFUL))

    @cached_property
    def _deviations(self) -> np.ndarray:
        return np.ascontiguousarray((self.sample - self.mean)[:: len(self.sample) // 512 + 1])

    def spread(self, query: np.ndarray) -> float:
        """The standard deviation of this query's scores."""
        return float(np.sqrt(np.mean(inner(self._deviations, query) ** 2)))

    def derived(self, key: Hashable, make: Callable[[], T]) -> T:
        """Something computed from this snapshot, kept for as long as the snapshot is."""
        with self._derived_lock:
            value = self._derived.get(key)
        if value is None:
            value = make()
            with self._derived_lock:
                self._derived[key] = value
        return value

    def column(self, key: Hashable, read: Read) -> Column:
        """A value for each name. A patched snapshot takes it over, and reads only its new names."""
        return self._columns.setdefault(key, Column(self.names, read))

    def restricted(self, names: Sequence[str]) -> "VectorIndex":
        return VectorIndex(
            names, self._matrix, self._matrix_rows[self.rows(names)], self._faiss_index
        )

    def renamed(self, rows: np.ndarray, sorted_names: Sequence[str]) -> "VectorIndex":
        """These rows, under other names."""
        matrix_rows = self._matrix_rows[rows]
        return VectorIndex(
            sorted_names, self._matrix, matrix_rows, self._faiss_index, is_sorted=True
        )

    def only(self, kept: np.ndarray) -> "VectorIndex":
        """The rows that `kept` marks True."""
        if kept.all():
            return self
        names, rows = list(compress(self.names, kept.tolist())), self._matrix_rows[kept]
        is_sorted = self._lookup.is_sorted
        return VectorIndex(names, self._matrix, rows, self._faiss_index, is_sorted=is_sorted)

    def patched(
        self, matrix: np.ndarray, removed: Iterable[str], added: Mapping[str, int]
    ) -> "VectorIndex":
        """A new snapshot with some names changed. `matrix` extends ours; `added` has its rows."""
        gone, new = np.sort(self.rows(filter(self.__contains__, removed))), sorted(added)
        names = list(self.names)
        for row in gone[::-1]:
            del names[row]
        at = [bisect_left(names, name) for name in new]
        for row, name in zip(at[::-1], new[::-1], strict=True):
            names.insert(row, name)

        def with_changes(values: np.ndarray, of_new: ArrayLike) -> np.ndarray:
            return np.insert(np.delete(values, gone, axis=0), at, of_new, axis=0)

        matrix_rows = with_changes(self._matrix_rows, [added[name] for name in new])
        later = VectorIndex(names, matrix, matrix_rows, self._faiss_index, is_sorted=True)
        for key, old in self._columns.copy().items():
            if old.values is not None:
                later._columns[key] = Column(
                    names, old.read, with_changes(old.values, old.read(new))
                )
        return later

    def mapped(self, transform: Transform) -> "VectorIndex":
        """The same names in another space."""
        chunks = transformed(self._matrix, self._matrix_rows, transform)
        return VectorIndex(self.names, np.concatenate(chunks))

    def projected(self, key: Hashable, transform: Transform) -> "VectorIndex":
        """Like `mapped`, but cached under `key`, so a later snapshot maps only its new rows."""

        def make() -> VectorIndex:
            projection, faiss_index = self._faiss_index.projection(key)
            matrix, matrix_rows = projection.of(self._matrix, self._matrix_rows, transform)
            is_sorted = self._lookup.is_sorted
            return VectorIndex(self.names, matrix, matrix_rows, faiss_index, is_sorted=is_sorted)

        return self.derived(("projected", key), make)

    def shortlist(self, queries: np.ndarray, k: int, among: np.ndarray | None = None) -> np.ndarray:
        """Sorted rows that include each query's best k. Exact until the index is compressed.

        `among` says for each row whether it may be listed.
        """
        if among is None:
            if len(self) <= k:
                return np.arange(len(self))
            allowed = self._in_use
        elif len(rows := np.flatnonzero(among)) <= k:
            return rows
        elif len(rows) <= _SCORED_DIRECTLY:
            best = np.argpartition(-(self.at(rows) @ queries.T), k, axis=0)[: k + 1]
            return np.asarray(rows[np.unique(best)])
        else:
            allowed = self._marking(self._matrix_rows[rows])
        self._faiss_index.follow(self._matrix)
        found = self._rows_with(self._faiss_index.search(queries, k, allowed))
        return found if among is None else np.asarray(found[among[found]])

    def copies_of(self, names: Iterable[str]) -> set[str]:
        """These names, and those of the files that are identical to them."""
        rows = self._rows_with(self._matrix_rows[self.rows(names)])
        return {self.names[row] for row in rows}

    def _rows_with(self, matrix_rows: np.ndarray) -> np.ndarray:
        return np.flatnonzero(self._marking(matrix_rows).take(self._matrix_rows))

    def search(
        self,
        query: np.ndarray,
        k: int,
        *,
        within: Sequence[str] | None = None,
        without: Collection[str] = (),
    ) -> list[Hit]:
        """The best k for a query. A search `within` given names scores each, so it is exact."""
        if within is None:
            rows = self.shortlist(query[None], k + len(without))
        else:
            rows = np.unique(self.rows(within))
        return self.best(rows, inner(self.at(rows), query), k, without)

    def best(
        self, rows: np.ndarray, scores: np.ndarray, k: int, without: Collection[str] = ()
    ) -> list[Hit]:
        order = np.argsort(-scores, kind="stable")[: k + len(without)]
        hits = (Hit(self.names[rows[i]], float(scores[i])) for i in order)
        return [hit for hit in hits if hit.id not in without][:k]


def inner(vectors: np.ndarray, query: np.ndarray) -> np.ndarray:
    """Inner products in which equal vectors get equal scores, which BLAS does not promise."""
    return np.asarray(np.einsum("ij,j->i", vectors, query.astype(np.float32)))
