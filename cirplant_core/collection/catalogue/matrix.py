"""One vector space's file: float16 rows that are only ever appended."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...errors import CirplantError, StorageFailure

STORED = np.dtype("<f2")
_CHUNK = 4096
_CHECKED_ROWS = 32_768  # A larger file is only sampled at each start, until damage is seen.


@dataclass(frozen=True)
class MatrixFile:
    path: Path
    width: int

    def write(self, first: int, vectors: np.ndarray) -> None:
        try:
            self.path.touch()
            with self.path.open("r+b") as file:
                file.seek(first * self.width * STORED.itemsize)
                file.write(vectors.astype(STORED).tobytes())
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise StorageFailure(
                f"Cannot write to {self.path.parent}: {error.strerror}. Free some space, or set "
                "CIRPLANT_HOME to a folder that you can write to."
            ) from error

    def mapped(self, rows: int) -> np.ndarray:
        try:
            return np.asarray(np.memmap(self.path, STORED, "r", shape=(rows, self.width)))
        except (OSError, ValueError) as error:
            raise CirplantError(
                f"The vectors in {self.path.parent} are damaged. Delete that folder to rebuild it."
            ) from error

    def lost_rows(self, rows: int) -> list[int]:
        """Rows that are zeros or cut off, as after a crash or a bad copy, and their neighbours.

        Damage follows the disk's blocks and not our rows, so a neighbour may be zeroed in part.
        """
        starts = range(0, rows, _CHUNK)
        sampled = _CHUNK * _CHECKED_ROWS // max(rows, _CHECKED_ROWS) or 1
        if not any(self._zeroed(start, min(sampled, rows - start)) for start in starts):
            return []
        zeroed = (row for start in starts for row in self._zeroed(start, min(_CHUNK, rows - start)))
        return sorted({near for row in zeroed for near in (row - 1, row, row + 1)} - {-1, rows})

    def fill(self, rows: Collection[int]) -> None:
        """Overwrite rows that are out of use, so that they are not reported as lost again."""
        ordered = np.sort(list(rows))
        for run in np.split(ordered, np.flatnonzero(np.diff(ordered) > 1) + 1):
            self.write(int(run[0]), np.full((len(run), self.width), 1e-3, STORED))

    def _zeroed(self, first: int, count: int) -> list[int]:
        # Read and not mapped, so that checking keeps nothing in memory.
        chunk = np.zeros((count, self.width), np.uint16)
        if self.path.exists():
            with self.path.open("rb") as file:
                file.seek(first * self.width * STORED.itemsize)
                file.readinto(chunk.data)
        return (first + np.flatnonzero(chunk.max(axis=1) == 0)).tolist()
