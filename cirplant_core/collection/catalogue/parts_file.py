"""One vector space's parts on disk: a slot of fixed size for each row of its matrix."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np

from .matrix import VECTOR_TYPE, write_failure

_WORD = np.dtype("<u8")


class PartsFile:
    """A slot is a record and a checksum of both it and the row's vector.

    So a slot that is half-written, damaged or left by an earlier catalogue reads as empty, and
    writers need neither a lock nor to wait for the disk. A second file has a mark for each row that
    was written, which tells what is missing without reading gigabytes.
    """

    def __init__(self, path: Path, part_type: np.dtype) -> None:
        self._path = path
        self._marks_path = path.with_name(f"{path.name}-marks")
        self._part_type = part_type
        self._slot_bytes = _whole_words(part_type.itemsize) + _WORD.itemsize

    def read(self, rows: np.ndarray, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """These rows' records, and whether each is intact. The others are all zeros."""
        slots = np.zeros((len(rows), self._slot_bytes), np.uint8)
        # They are read and not mapped, so that they do not stay in this process's memory.
        with suppress(OSError), self._path.open("rb", buffering=0) as file:
            offsets = [row * self._slot_bytes for row in rows.tolist()]
            _prefetch(file.fileno(), offsets, self._slot_bytes)
            for offset, slot in zip(offsets, slots, strict=True):
                file.seek(offset)
                file.readinto(slot.data)
        words = slots.view(_WORD)
        is_intact = words[:, -1] == _checksums(words[:, :-1], vectors)
        slots[~is_intact] = 0
        return self._records_in(slots), is_intact

    def write(self, rows: np.ndarray, vectors: np.ndarray, records: np.ndarray) -> None:
        """Store a record for each of these rows, whose vectors are given."""
        slots = np.zeros((len(rows), self._slot_bytes), np.uint8)
        self._records_in(slots)[:] = records
        words = slots.view(_WORD)
        words[:, -1] = _checksums(words[:, :-1], vectors)
        with _opened_to_write(self._path) as file:
            for row, slot in zip(rows.tolist(), slots, strict=True):
                file.seek(row * self._slot_bytes)
                file.write(slot.data)
        self.mark(rows, is_written=True)

    def _records_in(self, slots: np.ndarray) -> np.ndarray:
        return slots[:, : self._part_type.itemsize].view(self._part_type)[:, 0]

    def marks(self) -> np.ndarray:
        """For each row up to the last that was written, whether it was."""
        try:
            return np.asarray(np.frombuffer(self._marks_path.read_bytes(), np.uint8) != 0)
        except OSError:
            return np.zeros(0, bool)

    def is_marked(self, rows: np.ndarray) -> np.ndarray:
        """For each of these rows, whether it was written."""
        return np.asarray(np.append(self.marks(), False).take(rows, mode="clip"))

    def mark(self, rows: np.ndarray, *, is_written: bool) -> None:
        if not len(rows):
            return
        with _opened_to_write(self._marks_path) as file:
            for row in rows.tolist():
                file.seek(row)
                file.write(bytes([is_written]))


@contextmanager
def _opened_to_write(path: Path) -> Iterator[BinaryIO]:
    try:
        path.touch()
        with path.open("r+b") as file:
            yield file
    except OSError as error:
        raise write_failure(path, error) from error


def _prefetch(descriptor: int, offsets: list[int], length: int) -> None:
    """Has the disk fetch all these slots at once, which is quicker than one after another."""
    if sys.platform == "linux":
        for offset in offsets:
            os.posix_fadvise(descriptor, offset, length, os.POSIX_FADV_WILLNEED)


def _whole_words(byte_count: int) -> int:
    """The size in bytes, rounded up to whole words."""
    return byte_count + -byte_count % _WORD.itemsize


def _checksums(record_words: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Sums that wrap around, since a CRC of a turn's records would take longer than reading them.

    A vector is never all zeros, so an empty slot does not match.
    """
    vector_bytes = np.ascontiguousarray(vectors, VECTOR_TYPE).view(np.uint8)
    padding = _whole_words(vector_bytes.shape[1]) - vector_bytes.shape[1]
    vector_words = np.pad(vector_bytes, [(0, 0), (0, padding)]).view(_WORD)
    odd_numbers = 2 * np.arange(vector_words.shape[1], dtype=_WORD) + 1
    return np.asarray(record_words.sum(axis=1) + vector_words @ odd_numbers)
