"""One vector space's file: float16 rows that are only ever appended."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...errors import CirplantError, StorageFailure

VECTOR_TYPE = np.dtype("<f2")
_CHUNK_ROWS = 4096
_CHECKED_ROWS = 32_768  # A larger file is only sampled at each start, until damage is seen.


def write_failure(path: Path, error: OSError) -> StorageFailure:
    return StorageFailure(
        f"Cannot write to {path.parent}: {error.strerror}. Free some space, or set "
        "CIRPLANT_HOME to a folder that you can write to."
    )


@dataclass(frozen=True)
class MatrixFile:
    path: Path
    width: int
    rows: int  # How many the catalogue has named. The file may hold more, after a kill.

    def _offset(self, row: int) -> int:
        return row * self.width * VECTOR_TYPE.itemsize

    def write(self, first_row: int, vectors: np.ndarray) -> None:
        """Write rows, and return once they are on disk."""
        try:
            self.path.touch()
            with self.path.open("r+b") as file:
                file.seek(self._offset(first_row))
                file.write(vectors.astype(VECTOR_TYPE).tobytes())
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise write_failure(self.path, error) from error

    def mapped(self) -> np.ndarray:
        """All the rows, memory-mapped and read-only."""
        try:
            return np.asarray(np.memmap(self.path, VECTOR_TYPE, "r", shape=(self.rows, self.width)))
        except (OSError, ValueError) as error:
            raise CirplantError(
                f"The vectors in {self.path.parent} are damaged. Delete that folder to rebuild it."
            ) from error

    def damaged_rows(self) -> set[int]:
        """Rows that are zeros or cut off, as after a crash or a bad copy, and their neighbours.

        Damage follows the disk's blocks and not our rows, so a neighbour may be zeroed in part.
        """
        chunk_starts = range(0, self.rows, _CHUNK_ROWS)
        sample_size = max(1, _CHUNK_ROWS * _CHECKED_ROWS // max(self.rows, _CHECKED_ROWS))
        if not any(self._zeroed_rows(start, sample_size) for start in chunk_starts):
            return set()

        damaged = set()
        for start in chunk_starts:
            for row in self._zeroed_rows(start, _CHUNK_ROWS):
                damaged.update([row - 1, row, row + 1])
        return damaged - {-1, self.rows}

    def fill(self, rows: Collection[int]) -> None:
        """Overwrite rows that are out of use, so that they are not reported as damaged again."""
        ordered = np.sort(list(rows))
        gaps = np.flatnonzero(np.diff(ordered) > 1) + 1
        for run in np.split(ordered, gaps):
            self.write(int(run[0]), np.full((len(run), self.width), 1e-3, VECTOR_TYPE))

    def _zeroed_rows(self, first_row: int, count: int) -> list[int]:
        # They are read and not mapped, so that checking keeps nothing in memory.
        chunk = np.zeros((min(count, self.rows - first_row), self.width), np.uint16)
        if self.path.exists():
            with self.path.open("rb") as file:
                file.seek(self._offset(first_row))
                file.readinto(chunk.data)
        return (first_row + np.flatnonzero(chunk.max(axis=1) == 0)).tolist()
