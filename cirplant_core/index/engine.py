"""faiss over numbered rows that are only ever appended. This file must never import torch."""

import os
import threading
from typing import Any

import numpy as np


class Engine:
    """No inverted lists or graphs: sentences lie far from every image, which misleads both."""

    def __init__(self) -> None:
        import faiss

        self._faiss: Any = faiss
        self._index: Any = None
        self._lock = threading.Lock()

    def size(self) -> int:
        return 0 if self._index is None else int(self._index.ntotal)

    def reset(self, width: int, training: np.ndarray | None) -> None:
        """Start empty: exact, or compressed with codes fitted to `training`."""
        faiss = self._faiss
        if training is None:
            index = faiss.IndexFlatIP(width)
        else:
            dimensions_per_code = 1 if width % 2 else 2
            description = f"PQ{width // dimensions_per_code}x4fs"
            index = faiss.index_factory(width, description, faiss.METRIC_INNER_PRODUCT)
            index.train(training)
        with self._lock:
            self._index = index

    def add(self, vectors: np.ndarray) -> None:
        with self._lock:
            self._index.add(vectors)

    def search(self, queries: np.ndarray, k: int, allowed: np.ndarray | None) -> np.ndarray:
        """The distinct rows among each query's best k. `allowed` is a little-endian bitmap."""
        faiss, parameters = self._faiss, None
        if allowed is not None:
            selector = faiss.IDSelectorBitmap(len(allowed), faiss.swig_ptr(allowed))
            parameters = faiss.SearchParameters(sel=selector)
        with self._lock:
            rows = np.unique(self._index.search(queries, k, params=parameters)[1])
        return np.asarray(rows[rows >= 0])

    def save(self, path: str) -> None:
        # Through Python's files, since faiss cannot open every path on Windows.
        with self._lock, open(path, "wb") as file:
            self._faiss.write_index(self._index, self._faiss.PyCallbackIOWriter(file.write))

    def load(self, path: str) -> None:
        """A file that is absent or damaged leaves the engine empty, to be filled again."""
        if os.path.exists(path):
            with self._lock, open(path, "rb") as file:
                try:
                    self._index = self._faiss.read_index(self._faiss.PyCallbackIOReader(file.read))
                except RuntimeError:
                    self._index = None
