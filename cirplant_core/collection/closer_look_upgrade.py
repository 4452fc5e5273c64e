"""The first closer look stored each vector with a detector's regions after it, as one row."""

from collections.abc import Iterator
from pathlib import Path

from ..storage.files import content_hash
from .catalogue.catalogue import Catalogue
from .indexing.pack import Packed, read_pack

_DETECTOR_SPACE, _REGIONS_WIDTH = "d3e45ad499054a0f", 145
_AT_ONCE = 4096


def space_with_regions(space: str) -> str:
    return content_hash(f"{space} {_DETECTOR_SPACE}".encode())[:16]


def packed_with_regions(source: Path, space: str) -> Packed | None:
    """This space's vectors, out of such rows in a Space's pack."""
    packed = read_pack(source, space_with_regions(space))
    return packed and (packed[0], packed[1][:, :-_REGIONS_WIDTH])


def stored_with_regions(catalogue: Catalogue, space: str) -> Iterator[Packed]:
    """This space's vectors, out of such rows in the catalogue."""
    catalogue.forget_lost_vectors(space_with_regions(space))
    rows = catalogue.snapshot(space_with_regions(space))
    for start in range(0, len(rows), _AT_ONCE):
        entries = map(catalogue.entry, rows.names[start : start + _AT_ONCE])
        hashes = {entry.id: entry.hash for entry in entries if entry and entry.hash}
        yield list(hashes.values()), rows.vectors(hashes)[:, :-_REGIONS_WIDTH]
