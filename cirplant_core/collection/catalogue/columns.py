"""Whole numbers from a catalogue's table, as an array with a row for each of some pictures."""

from collections.abc import Sequence

import numpy as np

from ...storage.database import CacheDatabase
from .listing import MOST_PATCHED


def read_columns(
    database: CacheDatabase, query: str, blank: Sequence[int], names: Sequence[str]
) -> np.ndarray:
    """`query` selects an id and then the numbers. A picture that it lacks gets `blank`."""
    found = database.run_among(names, query) if len(names) <= MOST_PATCHED else database.run(query)
    row_of = {name: row for row, name in enumerate(names)}
    values = np.tile(np.array(blank, np.int64), (len(names), 1))
    if found := [each for each in found if each[0] in row_of]:
        values[[row_of[each[0]] for each in found]] = [each[1:] for each in found]
    return values
