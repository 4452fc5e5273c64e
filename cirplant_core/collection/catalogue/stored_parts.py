"""The parts of a collection's pictures in one vector space. Like all else here they are a cache."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

import numpy as np

from ...background import check_current_job
from ...encoders import Encoder
from ...errors import CirplantError
from ...index import VectorIndex
from .catalogue import Catalogue
from .parts_file import PartsFile

_CHECKED_AT_ONCE = 512


class StoredParts:
    """A picture's parts lie at its vector's row, so copies share them and snapshots find them.

    Attributes:
        on_damage: Called when a read finds that some parts have to be made again.
    """

    def __init__(self, catalogue: Catalogue, space: str, part_type: np.dtype) -> None:
        self._catalogue = catalogue
        self._space = space
        self._file = PartsFile(catalogue.folder / f"{space}.parts", part_type)
        self.part_type = part_type
        self.on_damage: Callable[[], object] = lambda: None

    @classmethod
    def of(cls, catalogue: Catalogue, encoder: Encoder) -> "StoredParts | None":
        """None if the encoder gives no parts."""
        if encoder.part_type is None:
            return None
        return cls(catalogue, encoder.space, encoder.part_type)

    # For searches

    @property
    def version(self) -> int:
        """How many pictures have parts. It is the same in every process."""
        return int(np.count_nonzero(self._file.marks()))

    def read(self, index: VectorIndex, rows: np.ndarray) -> np.ndarray:
        """A record for each of these rows of a snapshot. It is all zeros where there is none."""
        if not len(rows):
            return np.zeros(0, self.part_type)
        matrix_rows = index.matrix_rows[rows]
        records, is_intact = self._file.read(matrix_rows, index.stored_at(rows))
        if not is_intact.all():
            with suppress(CirplantError):  # A search goes on without them, even on a full disk.
                self._notice_damage(matrix_rows[~is_intact])
        return records

    def _notice_damage(self, empty_rows: np.ndarray) -> None:
        damaged = self._damaged(empty_rows[self._file.is_marked(empty_rows)])
        if len(damaged):
            self._file.mark(damaged, is_written=False)
            self.on_damage()

    # For indexing

    @property
    def is_complete(self) -> bool:
        """Whether every vector has its parts, even those of pictures that have gone."""
        rows = np.arange(self._catalogue.row_count(self._space))
        return bool(self._file.is_marked(rows).all())

    def is_missing(self, index: VectorIndex) -> np.ndarray:
        """For each row of a snapshot, whether it has no parts."""
        return ~self._file.is_marked(index.matrix_rows)

    def lacking(self, digests: Iterable[str]) -> list[str]:
        """Those of the pictures that have a vector and no parts."""
        row_of = self._catalogue.vector_rows(self._space, digests)
        rows = np.array(list(row_of.values()), int)
        unmarked = rows[~self._file.is_marked(rows)]
        # A kill may have come between a slot and its mark.
        is_intact = self._is_intact(unmarked)
        self._file.mark(unmarked[is_intact], is_written=True)
        empty = set(unmarked[~is_intact].tolist())
        return [digest for digest, row in row_of.items() if row in empty]

    def record_of(self, digest: str) -> np.void | None:
        """One picture's parts, if it has them."""
        rows = np.array(list(self._catalogue.vector_rows(self._space, [digest]).values()), int)
        if not len(rows):
            return None
        records, is_intact = self._file.read(rows, self._vectors(rows))
        return records[0] if is_intact[0] else None

    def add(self, records: Mapping[str, np.void]) -> None:
        """Store records, by their pictures' digests. A picture without a vector is passed over."""
        row_of = self._catalogue.vector_rows(self._space, records)
        if row_of:
            rows = np.array(list(row_of.values()))
            in_order = np.array([records[digest] for digest in row_of], self.part_type)
            self._file.write(rows, self._vectors(rows), in_order)

    def forget_damaged(self, sample_size: int) -> None:
        """Have damaged parts made again. Only a sample is checked, until damage is seen."""
        rows = np.flatnonzero(self._file.marks())
        places = np.linspace(0, len(rows) - 1, min(len(rows), sample_size)).astype(int)
        if len(self._damaged(rows[places])):
            self._file.mark(self._damaged(rows), is_written=False)

    def _damaged(self, marked_rows: np.ndarray) -> np.ndarray:
        return np.asarray(marked_rows[~self._is_intact(marked_rows)])

    def _is_intact(self, rows: np.ndarray) -> np.ndarray:
        is_intact = np.zeros(len(rows), bool)
        if not len(rows):
            return is_intact
        # Marks may be left from an earlier catalogue, which had more rows.
        places = np.flatnonzero(rows < self._catalogue.row_count(self._space))
        for start in range(0, len(places), _CHECKED_AT_ONCE):
            check_current_job()
            batch = places[start : start + _CHECKED_AT_ONCE]
            _, is_intact[batch] = self._file.read(rows[batch], self._vectors(rows[batch]))
        return is_intact

    def _vectors(self, rows: np.ndarray) -> np.ndarray:
        return np.asarray(self._catalogue.all_vectors(self._space)[rows])
