"""Keeps a faiss index in step with a growing matrix, and chooses its type from the size."""

import sys
import threading
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import numpy as np
from cachetools import LRUCache

from ..storage.files import replacing
from .engine import Engine
from .isolated_engine import IsolatedEngine
from .projection import Projection

# From here on, scanning 4-bit codes and rescoring the best beats scanning the vectors.
COMPRESS_FROM = 20_000
ISOLATE = sys.platform == "darwin"
_TRAINING_ROWS = 8192
_CHUNK = 16_384
_PROJECTIONS = 8
# Fewer new rows than this are added again at the next start, which is quicker than a rewrite.
_SAVE_AFTER = 5_000


class FaissIndex:
    """Rows never change or move, so a saved index is always a true prefix of the matrix."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self._engine: Any = None
        self._rows = 0
        self._saved = 0
        self._lock = threading.Lock()
        self._projections: LRUCache[Hashable, tuple[Projection, FaissIndex]] = LRUCache(
            _PROJECTIONS
        )

    def projection(self, key: Hashable) -> "tuple[Projection, FaissIndex]":
        """This matrix in another space, with a faiss index of its own."""
        with self._lock:
            return self._projections.setdefault(key, (Projection(), FaissIndex()))

    @property
    def exact(self) -> bool:
        return self._rows < COMPRESS_FROM

    def follow(self, matrix: np.ndarray) -> None:
        with self._lock:
            if len(matrix) <= self._rows:
                return
            compress = len(matrix) >= COMPRESS_FROM
            if self._engine is None or (compress and self.exact):
                # Built aside, so that searches go on in the old engine meanwhile.
                engine = self._start(matrix, compress)
            else:
                engine = self._engine
            for start in range(engine.size(), len(matrix), _CHUNK):
                engine.add(np.asarray(matrix[start : start + _CHUNK], dtype=np.float32))
            self._engine, self._rows = engine, engine.size()
            if compress and self._path and self._rows - self._saved >= _SAVE_AFTER:
                with replacing(self._path) as draft:
                    engine.save(str(draft))
                self._saved = self._rows

    def _start(self, matrix: np.ndarray, compress: bool) -> Any:
        engine = IsolatedEngine() if ISOLATE else Engine()
        if compress and self._path:
            engine.load(str(self._path))
            self._saved = engine.size()
        if not engine.size():
            rows = np.linspace(0, len(matrix) - 1, _TRAINING_ROWS).astype(int)
            engine.reset(matrix.shape[1], matrix[rows].astype(np.float32) if compress else None)
        return engine

    def search(self, queries: np.ndarray, k: int, allowed: np.ndarray) -> np.ndarray:
        """Rows that include each query's best k, among those that `allowed` marks True."""
        everything = len(allowed) == self._rows and allowed.all()
        bitmap = None if everything else np.packbits(allowed, bitorder="little")
        wanted = k + 16 if self.exact else k + 200
        rows = self._engine.search(np.ascontiguousarray(queries, np.float32), wanted, bitmap)
        return np.asarray(rows[rows < len(allowed)])
