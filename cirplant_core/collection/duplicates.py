"""Finds the groups of copies and near-copies in a whole collection."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..encoders import unit
from ..index import VectorIndex
from ..progress import Meter, OnProgress
from .collection import Collection
from .near_copies import LEAST_COSINE, NearCopies

_NEIGHBOURS = 32  # The most that are kept for each picture.
_CELL_SIZE = 256  # Pictures in a cell, on average.
_PROBED_CELLS = 16  # Cells in which each picture's neighbours are sought.
_TRAINING_ROWS_PER_CELL = 16
_TRAINING_ROUNDS = 3
_BLOCK_ROWS = 2048


class Group(NamedTuple):
    ids: list[str]  # The one with the most pixels comes first.
    identical: bool  # Whether all are the same bytes.


class _Cell(NamedTuple):
    """One cluster of an index's rows."""

    members: np.ndarray
    visitors: np.ndarray  # The rows that seek their neighbours here, the members included.


def find_duplicates(collection: Collection, progress: OnProgress | None = None) -> list[Group]:
    """The groups of two or more files that hold the same picture, sorted by their first id."""
    index = collection.index
    if not len(index):
        return []
    neighbours = close_pairs(index, progress)
    names = _distinct_files(collection, neighbours)

    meter = Meter("Comparing pixels", len(names), progress)
    members_by_leader = defaultdict(list)
    for name, leader in NearCopies(collection, thorough=True).groups(names, neighbours.__getitem__):
        members_by_leader[leader].append(name)
        meter.advance()

    groups = []
    for members in members_by_leader.values():
        if len(members) > 1:
            digests = {collection.hash_of(name) for name in members}
            groups.append(Group(members, identical=len(digests) == 1))
    return sorted(groups)


def _distinct_files(collection: Collection, names: Iterable[str]) -> list[str]:
    """Leave out links and missing files, which could not be kept in a deleted copy's place."""
    links_last = sorted(names, key=lambda name: (collection.path(name).is_symlink(), name))
    name_by_file: dict[Path, str] = {}
    for name in links_last:
        path = collection.path(name)
        if path.exists():
            name_by_file.setdefault(path.resolve(), name)
    return list(name_by_file.values())


def close_pairs(index: VectorIndex, progress: OnProgress | None = None) -> dict[str, set[str]]:
    """Each picture's nearest neighbours, if it has any that are close enough to be its copy.

    A search scans the whole index, so one for each picture would take quadratic time. Here each
    looks only in the few cells nearest to it. That finds copies, which lie very close together.
    """
    nearest = _NearestRows(len(index))
    cells = _cells(index)
    meter = Meter("Finding look-alikes", len(cells), progress)
    for cell in cells:
        for members in _blocks(cell.members):
            member_vectors = index.at(members)
            for visitors in _blocks(cell.visitors):
                cosines = index.at(visitors) @ member_vectors.T
                cosines *= visitors[:, None] != members  # A picture is not its own neighbour.
                nearest.offer(visitors, members, cosines)
        meter.advance()

    neighbours = defaultdict(set)
    for row, column in np.argwhere(nearest.cosines >= LEAST_COSINE):
        one = index.names[row]
        other = index.names[nearest.rows[row, column]]
        neighbours[one].add(other)
        neighbours[other].add(one)
    return dict(neighbours)


class _NearestRows:
    """For each row of an index, the nearest others that have been found so far."""

    def __init__(self, count: int) -> None:
        self.rows = np.zeros((count, _NEIGHBOURS), np.int32)
        self.cosines = np.zeros((count, _NEIGHBOURS), np.float32)

    def offer(self, seekers: np.ndarray, candidates: np.ndarray, cosines: np.ndarray) -> None:
        """`cosines` has a row for each seeker, and a column for each candidate."""
        has_close_one = cosines.max(axis=1) >= LEAST_COSINE
        seekers = seekers[has_close_one]
        all_cosines = np.hstack([self.cosines[seekers], cosines[has_close_one]])
        all_rows = np.hstack([self.rows[seekers], np.tile(candidates, (len(seekers), 1))])
        best = _best_columns(all_cosines, _NEIGHBOURS)
        self.rows[seekers] = np.take_along_axis(all_rows, best, axis=1)
        self.cosines[seekers] = np.take_along_axis(all_cosines, best, axis=1)


def _cells(index: VectorIndex) -> list[_Cell]:
    """Cluster the rows. Each is a member of its nearest cell, and visits the few nearest."""
    all_rows = np.arange(len(index))
    cell_count = len(index) // _CELL_SIZE
    if cell_count <= _PROBED_CELLS:
        return [_Cell(members=all_rows, visitors=all_rows)]

    centres = _k_means(index, cell_count)
    own_cells = []
    probed_cells = []
    for rows in _blocks(all_rows):
        scores = _centred(index, rows) @ centres.T
        own_cells.append(scores.argmax(axis=1))
        probed_cells.append(_best_columns(scores, _PROBED_CELLS).astype(np.int32))

    members = _rows_by_cell(np.concatenate(own_cells)[:, None], cell_count)
    visitors = _rows_by_cell(np.concatenate(probed_cells), cell_count)
    return [_Cell(*rows) for rows in zip(members, visitors, strict=True)]


def _k_means(index: VectorIndex, count: int) -> np.ndarray:
    """The centres of `count` clusters, from a sample of the rows."""
    random = np.random.default_rng(0)
    drawn = random.choice(len(index), count * _TRAINING_ROWS_PER_CELL, replace=False)
    sample = _centred(index, drawn)
    centres = unit(sample[:count])
    for _ in range(_TRAINING_ROUNDS):
        nearest = [(block @ centres.T).argmax(axis=1) for block in _blocks(sample)]
        np.add.at(centres, np.concatenate(nearest), sample)
        centres = unit(centres)
    return centres


def _centred(index: VectorIndex, rows: np.ndarray) -> np.ndarray:
    # All pictures share a large common part, which would draw most of them into a few cells.
    return np.asarray(index.at(rows) - index.mean)


def _rows_by_cell(cells_of_rows: np.ndarray, cell_count: int) -> list[np.ndarray]:
    """Invert a table that lists some cells for each row."""
    cells = cells_of_rows.ravel()
    order = np.argsort(cells)
    rows = order // cells_of_rows.shape[1]
    boundaries = np.searchsorted(cells[order], np.arange(1, cell_count))
    return np.split(rows, boundaries)


def _blocks(array: np.ndarray) -> list[np.ndarray]:
    return [array[start : start + _BLOCK_ROWS] for start in range(0, len(array), _BLOCK_ROWS)]


def _best_columns(scores: np.ndarray, k: int) -> np.ndarray:
    """The columns of each row's k highest scores, in no order."""
    return np.argpartition(-scores, min(k, scores.shape[1]) - 1, axis=1)[:, :k]
