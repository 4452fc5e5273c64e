"""faiss over numbered rows that are only ever appended. This file must never import torch."""

import os
import threading
from contextlib import suppress
from typing import Any

import numpy as np


class Engine:
    """Scans every row: sentences lie far from all images, which misleads clusters and graphs."""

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
            # One inverted list holds every row. It scans as fast as bare codes do, and unlike them
            # it can keep to some of the rows in faiss before 1.16.
            description = f"IVF1,PQ{width // dimensions_per_code}x4fs"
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
            compressed = isinstance(self._index, faiss.IndexIVF)
            kind = faiss.SearchParametersIVF if compressed else faiss.SearchParameters
            parameters = kind(sel=selector)
        with self._lock:
            rows = np.unique(self._index.search(queries, k, params=parameters)[1])
        return np.asarray(rows[rows >= 0])

    def save(self, path: str) -> None:
        # Through Python's files, since faiss cannot open every path on Windows.
        with self._lock, open(path, "wb") as file:
            self._faiss.write_index(self._index, self._faiss.PyCallbackIOWriter(file.write))

    def load(self, path: str) -> None:
        """Read a saved index. One that is missing, damaged or outdated leaves the engine empty."""
        faiss = self._faiss
        if os.path.exists(path):
            with self._lock, open(path, "rb") as file, suppress(RuntimeError):
                index = faiss.read_index(faiss.PyCallbackIOReader(file.read))
                if isinstance(index, faiss.IndexIVF):
                    self._index = index
