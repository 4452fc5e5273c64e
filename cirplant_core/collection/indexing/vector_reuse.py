"""Vectors that another collection in this home already has for the same bytes."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import CirplantError
from ...images.decoding.outdated_vectors import was_misread
from ..catalogue.catalogue import Catalogue

_MOST_LENDERS = 16  # The largest. Each holds a few files open.


class ReusedVector(NamedTuple):
    vector: np.ndarray
    thumbnail: bytes | None


class OtherCollections:
    """So a folder that joins another, or that a CSV names, is not encoded again."""

    def __init__(self, borrower: Catalogue, space: str) -> None:
        self._own, self._space = borrower.folder, space

    @cached_property
    def catalogues(self) -> list[Catalogue]:
        found = []
        with suppress(OSError):  # The cache may be deleted at any time.
            matrices = sorted(
                self._own.parent.glob(f"*/{self._space}.f16"), key=lambda m: -m.stat().st_size
            )
            for matrix in [each for each in matrices if each.parent != self._own][:_MOST_LENDERS]:
                with suppress(CirplantError):
                    found.append(Catalogue(matrix.parent.name))
        return found

    def reusable(self, digest: str, path: Path) -> ReusedVector | None:
        for other in self.catalogues:
            with suppress(CirplantError):  # A damaged one lends nothing, and stops nothing.
                vector = other.vector(self._space, digest)
                if vector is None or not vector.any():
                    continue
                if not (other.is_unchecked(digest) and was_misread(path)):
                    return ReusedVector(vector, other.thumbnail(digest))
        return None
