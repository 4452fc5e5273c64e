"""Lists a collection without a search: its subfolders, and the pictures that pass a filter."""

import os
import posixpath
from difflib import get_close_matches
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np

from ..collection import Collection
from ..collection.details import WhenAndWhere
from ..errors import CirplantError
from ..index import VectorIndex, composed, span_below
from ..ranking import Where


class BrowsedPage(NamedTuple):
    """One page of the pictures that pass a filter."""

    ids: list[str]
    total: int  # On all pages.
    tally: str  # What a filter of dates or places leaves, in words. Empty if there is none.


def browse(collection: Collection, where: Where, page: slice, *, by_time: bool) -> BrowsedPage:
    """List the pictures that `where` admits, newest first if `by_time`, or else by id."""
    index = collection.index
    admitted = where.admitted(index, lambda: collection.when_and_where(index))
    if by_time:
        rows = newest_rows(collection.when_and_where(index), admitted)
    elif admitted is None:
        rows = np.arange(len(index))
    else:
        rows = np.flatnonzero(admitted)
    tally = ""
    if admitted is not None and where.has_date_or_place:
        tally = filter_tally(where, admitted, index, collection.when_and_where(index))
    ids = [index.names[row] for row in rows[page]]
    return BrowsedPage(ids, len(rows), tally)


def newest_rows(known: WhenAndWhere, admitted: np.ndarray | None) -> np.ndarray:
    """Return the index's admitted rows, newest picture first. None admits every row."""
    rows = known.newest_first
    return rows if admitted is None else rows[admitted[rows]]


def filter_tally(
    where: Where, admitted: np.ndarray, index: VectorIndex, known: WhenAndWhere
) -> str:
    """Say how many pictures a filter leaves, and how many lack the date or place that it asks for.

    Only the pictures of the filter's subfolder are counted, if it has one.
    """
    in_folder = Where(folder=where.folder).admitted(index, lambda: known)
    if in_folder is None:
        in_folder = np.ones(len(admitted), bool)
    asked = ", ".join(filter(None, [where.period, where.place]))
    tally = (
        f"The filter ({asked}) leaves {np.count_nonzero(admitted):,} of "
        f"{np.count_nonzero(in_folder):,} pictures"
    )
    if where.is_dated:
        is_dated = known.between(None, None)
        tally += _clause_for_lacking(in_folder & ~is_dated, "date")
    if where.place:
        tally += _clause_for_lacking(in_folder & ~known.is_placed, "place")
    return f"{tally}."


def _clause_for_lacking(is_lacking: np.ndarray, what: str) -> str:
    count = np.count_nonzero(is_lacking)
    if not count:
        return ""
    verb = "has" if count == 1 else "have"
    return f"; {count:,} {verb} no {what}"


def subfolders(index: VectorIndex) -> frozenset[str]:
    """Return every subfolder that has a picture in it or below it."""

    def collect() -> frozenset[str]:
        with_pictures = {composed(name).rpartition("/")[0] for name in index.names}
        folders = set(with_pictures)
        for folder in with_pictures:
            folders.update(map(str, PurePosixPath(folder).parents))
        return frozenset(folders - {"", "."})

    # Collecting reads every id, so it is done once for each snapshot.
    return index.derived("subfolders", collect)


def child_folders(collection: Collection, folder: str) -> list[str]:
    """Return the subfolders that lie directly in this one. "" is the collection's top."""
    names = collection.index.names
    prefix = f"{folder}/" if folder else ""
    span = span_below(names, folder)
    children: list[str] = []
    row = span.start
    while row < span.stop:
        slash = names[row].find("/", len(prefix))
        if slash < 0:
            row += 1
        else:
            child = names[row][:slash]
            children.append(child)
            row = span_below(names, child).stop
    return children


def resolve_subfolder(collection: Collection, typed: str) -> str:
    """Return the start of the ids in a subfolder that is given as "red", "./red/" or its path.

    Raises if the folder is outside the collection, or looks like a typo for another.
    """
    if not typed:
        return ""
    path = Path(os.path.expanduser(typed))
    known = subfolders(collection.index)
    name = composed(posixpath.normpath(path.as_posix().strip("/")))
    is_other_directory = name not in known and name != "." and os.path.isdir(path)
    if path.is_absolute() or is_other_directory:
        inside = collection.roots.id_of(Path(os.path.realpath(path)))
        if inside is not None:
            name = composed(inside)
        elif path.is_absolute() and is_other_directory:
            raise CirplantError(f"{typed} is outside the collection. Give one of its subfolders.")
    if name in ("", "."):
        return ""
    # A folder that merely holds no picture, or none yet, was not mistyped.
    if name in known or collection.progress or _is_on_disk(collection, name):
        return name
    meant = _closest_subfolder(name, known)
    if meant:
        raise CirplantError(f"No picture is in a subfolder {typed!r}. Did you mean {meant!r}?")
    return name


def _is_on_disk(collection: Collection, name: str) -> bool:
    for prefix, root in collection.roots.by_prefix.items():
        if name.startswith(prefix) and _exists_as_spelt(root / name.removeprefix(prefix)):
            return True
    return False


def _exists_as_spelt(path: Path) -> bool:
    """`Path.exists` ignores case on macOS and Windows."""
    try:
        return path.name in os.listdir(path.parent)
    except (OSError, ValueError):
        return False


def _closest_subfolder(name: str, known: frozenset[str]) -> str | None:
    """The name may lack the folders above it, or be misspelt."""
    typed = name.lower()
    by_lower_case = {folder.lower(): folder for folder in sorted(known)}
    deeper = [folder for folder in by_lower_case if folder.endswith(f"/{typed}")]
    closest = deeper or get_close_matches(typed, by_lower_case, 1)
    return by_lower_case[closest[0]] if closest else None
