"""Vectors and parts that another collection in this home already has for the same bytes."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...errors import CirplantError
from ..catalogue.catalogue import Catalogue
from ..catalogue.stored_parts import StoredParts

_MOST_LENDERS = 16  # Only this many of the largest are used, since each holds a few files open.


class BorrowedVector(NamedTuple):
    vector: np.ndarray
    thumbnail: bytes | None


class OtherCollections:
    """Looks vectors up in other catalogues, so that no picture is encoded twice."""

    def __init__(self, borrower: Catalogue, space: str) -> None:
        self._own_folder = borrower.folder
        self._space = space

    @cached_property
    def catalogues(self) -> list[Catalogue]:
        """Those that have vectors in the space, the largest first. They open at first need."""
        catalogues = []
        with suppress(OSError):  # The cache may be deleted at any time.
            matrices = list(self._own_folder.parent.glob(f"*/{self._space}.f16"))
            matrices.sort(key=lambda matrix: -matrix.stat().st_size)
            folders = [matrix.parent for matrix in matrices if matrix.parent != self._own_folder]
            for folder in folders[:_MOST_LENDERS]:
                with suppress(CirplantError):
                    catalogues.append(Catalogue(folder.name))
        return catalogues

    def borrow(self, digest: str) -> BorrowedVector | None:
        for other in self.catalogues:
            with suppress(CirplantError):  # A damaged catalogue is simply skipped.
                vector = other.vector(self._space, digest)
                if vector is None or not vector.any():
                    continue
                if not other.predates_colour_management(digest):
                    return BorrowedVector(vector, other.thumbnail(digest))
        return None

    def borrow_parts(self, digests: Iterable[str], part_type: np.dtype) -> dict[str, np.void]:
        """By digest, the records of those of the pictures whose parts another collection has."""
        records = {}
        for digest in digests:
            for other in self.catalogues:
                with suppress(CirplantError):
                    record = StoredParts(other, self._space, part_type).record_of(digest)
                    if record is not None:
                        records[digest] = record
                        break
        return records
