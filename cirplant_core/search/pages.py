"""Browsing without a search: the newest pictures first, and how many a filter leaves."""

import numpy as np

from ..collection import Collection
from ..collection.details import WhenAndWhere
from ..index import VectorIndex
from ..ranking import Where


def newest(known: WhenAndWhere, admitted: np.ndarray | None) -> np.ndarray:
    order = known.newest_first
    return order if admitted is None else order[admitted[order]]


def tally(where: Where, admitted: np.ndarray, index: VectorIndex, known: WhenAndWhere) -> str:
    """Counts among the pictures of the subfolder, if there is one."""
    inside = Where(folder=where.folder).admitted(index, lambda: known)
    inside = np.ones(len(admitted), bool) if inside is None else inside
    left = f"{np.count_nonzero(admitted):,} of {np.count_nonzero(inside):,} pictures"
    counts = {
        "date": where.is_dated and np.count_nonzero(inside & ~known.between(None, None)),
        "place": where.place and np.count_nonzero(inside & ~known.is_placed),
    }
    lacking = [
        f"; {n:,} {'has' if n == 1 else 'have'} no {what}" for what, n in counts.items() if n
    ]
    asked = ", ".join(filter(None, [where.period, where.place]))
    return f"The filter ({asked}) leaves {left}{''.join(lacking)}."


def browse(
    collection: Collection, where: Where, page: slice, *, by_time: bool
) -> tuple[list[str], int, str]:
    """A page of ids, the number on all pages, and the filter's tally if it has dates or places."""
    index = collection.index
    admitted = where.admitted(index, lambda: collection.when_and_where(index))
    if by_time:
        rows = newest(collection.when_and_where(index), admitted)
    else:
        rows = np.arange(len(index)) if admitted is None else np.flatnonzero(admitted)
    counted = ""
    if admitted is not None and where.has_date_or_place:
        counted = tally(where, admitted, index, collection.when_and_where(index))
    return [index.names[row] for row in rows[page]], len(rows), counted
