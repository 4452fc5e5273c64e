"""A matrix's rows in another space, each transformed once however many snapshots hold it."""

import threading
from collections.abc import Callable

import numpy as np

Transform = Callable[[np.ndarray], np.ndarray]
# Batches are sized by numbers and not rows, to bound memory when rows are very wide.
_CHUNK_VALUES = 8192 * 768


def transformed(matrix: np.ndarray, rows: np.ndarray, transform: Transform) -> list[np.ndarray]:
    chunks = np.array_split(rows, len(rows) * matrix.shape[1] // _CHUNK_VALUES + 1)
    return [transform(np.asarray(matrix[chunk], dtype=np.float32)) for chunk in chunks]


class Projection:
    def __init__(self) -> None:
        # Holds the projected matrix, or nothing until a row is projected.
        self._made: list[np.ndarray] = []
        # Where each source row lies in the projection, or -1.
        self._new_rows = np.zeros(0, np.int64)
        self._lock = threading.Lock()

    def of(
        self, matrix: np.ndarray, rows: np.ndarray, transform: Transform
    ) -> tuple[np.ndarray, np.ndarray]:
        """The projected matrix, and where these source rows lie in it. New ones are added."""
        with self._lock:
            unseen = max(len(matrix) - len(self._new_rows), 0)
            self._new_rows = np.pad(self._new_rows, (0, unseen), constant_values=-1)
            if len(missing := np.unique(rows[self._new_rows[rows] < 0])) or not self._made:
                first = sum(map(len, self._made))
                self._made = [np.concatenate(self._made + transformed(matrix, missing, transform))]
                self._new_rows[missing] = np.arange(first, first + len(missing))
            return self._made[0], self._new_rows[rows]
