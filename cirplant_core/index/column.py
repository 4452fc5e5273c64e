"""A value for each name of a snapshot, which the next snapshot takes over."""

import threading
from collections.abc import Callable, Sequence

import numpy as np

Read = Callable[[Sequence[str]], np.ndarray]


class Column:
    """Calling it gives the values, which are read at first need."""

    def __init__(self, names: Sequence[str], read: Read, values: np.ndarray | None = None) -> None:
        self._names, self.read, self.values = names, read, values
        self._lock = threading.Lock()

    def __call__(self) -> np.ndarray:
        with self._lock:
            if self.values is None:
                self.values = self.read(self._names)
        return self.values
