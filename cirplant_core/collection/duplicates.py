"""Groups of copies and near-copies in a whole collection."""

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

_NEIGHBOURS = 32
_CELL = 256  # Pictures in a cell, on average.
_PROBES = 16  # Cells in which each picture's neighbours are sought.
_TRAINING_ROWS, _TRAINING_ROUNDS = 16, 3  # The rows are for each cell.
_BLOCK = 2048


class Group(NamedTuple):
    ids: list[str]  # The one with the most pixels comes first.
    identical: bool  # Whether all are the same bytes.


def _blocks(rows: np.ndarray) -> list[np.ndarray]:
    return np.split(rows, range(_BLOCK, len(rows), _BLOCK))


def _best(scores: np.ndarray, k: int) -> np.ndarray:
    """The columns of each row's k highest, in no order."""
    return np.argpartition(-scores, min(k, scores.shape[1]) - 1, axis=1)[:, :k]


def _nearest_cells(index: VectorIndex) -> tuple[np.ndarray, np.ndarray]:
    """Cluster by k-means. Gives each picture's own cell, and the nearby cells to search."""
    count, everything = len(index) // _CELL, np.arange(len(index))
    if count <= _PROBES:
        return np.zeros(len(index), int), np.zeros((len(index), 1), int)
    drawn = np.random.default_rng(0).choice(everything, count * _TRAINING_ROWS, replace=False)
    # All pictures share a large common part, which would draw most of them into a few cells.
    sample = index.at(drawn) - index.mean
    centres = unit(sample[:count])
    for _ in range(_TRAINING_ROUNDS):
        cells = [
            (sample[rows] @ centres.T).argmax(axis=1) for rows in _blocks(np.arange(len(drawn)))
        ]
        np.add.at(centres, np.concatenate(cells), sample)
        centres = unit(centres)
    own, probed = [], []
    for rows in _blocks(everything):
        scores = (index.at(rows) - index.mean) @ centres.T
        own.append(scores.argmax(axis=1))
        probed.append(_best(scores, _PROBES).astype(np.int32))
    return np.concatenate(own), np.concatenate(probed)


def close_pairs(index: VectorIndex, progress: OnProgress | None = None) -> dict[str, set[str]]:
    """Each picture's nearest neighbours, if it has any that are close enough to be its copy.

    A search scans the whole index, so one for each picture would take quadratic time. Here each
    looks only in the few cells nearest to it. That finds copies, which lie very close together.
    """
    own, probed = _nearest_cells(index)
    rows, cosines = (
        np.zeros((len(index), _NEIGHBOURS), np.int32),
        np.zeros((len(index), _NEIGHBOURS), np.float32),
    )
    cells = np.arange(1, probed.max() + 1)
    by_own, by_probed = np.argsort(own), np.argsort(probed.ravel())
    members = np.split(by_own, np.searchsorted(own[by_own], cells))
    askers = np.split(
        by_probed // probed.shape[1], np.searchsorted(probed.ravel()[by_probed], cells)
    )
    meter = Meter("Finding look-alikes", len(members), progress)
    for inside, asking in zip(members, askers, strict=True):
        for others in _blocks(inside) if len(inside) else ():
            vectors = index.at(others)
            for ones in _blocks(asking):
                found = index.at(ones) @ vectors.T * (ones[:, None] != others)
                close = found.max(axis=1) >= LEAST_COSINE
                ones, found = ones[close], np.hstack([cosines[ones[close]], found[close]])
                columns = np.hstack([rows[ones], np.tile(others, (len(ones), 1))])
                best = _best(found, _NEIGHBOURS)
                rows[ones] = np.take_along_axis(columns, best, axis=1)
                cosines[ones] = np.take_along_axis(found, best, axis=1)
        meter.advance()
    neighbours = defaultdict(set)
    for row, column in np.argwhere(cosines >= LEAST_COSINE):
        one, other = index.names[row], index.names[rows[row, column]]
        neighbours[one].add(other)
        neighbours[other].add(one)
    return dict(neighbours)


def _distinct_files(collection: Collection, names: Iterable[str]) -> list[str]:
    """Leave out links and missing files, which could not be kept in a deleted copy's place."""
    by_file: dict[Path, str] = {}
    for name in sorted(names, key=lambda name: (collection.path(name).is_symlink(), name)):
        if (path := collection.path(name)).exists():
            by_file.setdefault(path.resolve(), name)
    return list(by_file.values())


def duplicates(collection: Collection, progress: OnProgress | None = None) -> list[Group]:
    if not len(index := collection.index):
        return []
    neighbours, judge = close_pairs(index, progress), NearCopies(collection, thorough=True)
    names = _distinct_files(collection, neighbours)
    meter, groups = Meter("Comparing pixels", len(names), progress), defaultdict(list)
    for name, first in judge.groups(names, neighbours.__getitem__):
        groups[first].append(name)
        meter.advance()
    return sorted(
        Group(group, len(set(map(collection.hash_of, group))) == 1)
        for group in groups.values()
        if len(group) > 1
    )
