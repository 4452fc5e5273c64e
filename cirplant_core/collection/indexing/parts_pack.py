"""Parts packed beside a collection's images, in numbered files, as its vectors are in one."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from ...background import check_current_job
from ...errors import log
from ...storage import atomic_write
from ..catalogue.stored_parts import StoredParts

PARTS_PACK_NAMES = "cirplant-parts-*.safetensors"
# Git hosts want a file of 10 MB or more kept apart, and a small one takes little memory to read.
_MOST_BYTES = 9_000_000


def write_parts_pack(
    folder: Path,
    space: str,
    hashes: Sequence[str],
    part_type: np.dtype,
    read: Callable[[np.ndarray], np.ndarray],
) -> None:
    """Replace a folder's packed parts. `read` gives the records for some places in `hashes`.

    A record of zeros is left out.
    """
    for path in folder.glob(PARTS_PACK_NAMES):
        path.unlink()
    per_file = max(1, _MOST_BYTES // part_type.itemsize)
    for number, start in enumerate(range(0, len(hashes), per_file)):
        places = np.arange(start, min(start + per_file, len(hashes)))
        records = np.frombuffer(read(places).tobytes(), np.uint8).reshape(len(places), -1)
        has_parts = records.any(axis=1)
        if has_parts.any():
            path = folder / PARTS_PACK_NAMES.replace("*", f"{number:04}")
            _write_file(
                path, space, [hashes[place] for place in places[has_parts]], records[has_parts]
            )


def _write_file(path: Path, space: str, hashes: Sequence[str], records: np.ndarray) -> None:
    hash_bytes = np.frombuffer(bytes.fromhex("".join(hashes)), np.uint8).reshape(len(hashes), -1)
    tensors = {
        f"{space}.hashes": hash_bytes,
        f"{space}.parts": records,
        f"{space}.checksums": np.array(list(map(_checksum, hashes, records)), np.uint32),
    }
    with atomic_write(path) as draft:
        save_file(tensors, draft, metadata={"format": "1"})


def _checksum(digest: str, record_bytes: np.ndarray) -> int:
    return zlib.crc32(digest.encode() + record_bytes.tobytes())


def import_parts_packs(folders: Iterable[Path], space: str, parts: StoredParts) -> None:
    """Take the parts that came with the pictures, for those that have a vector and lack them."""
    paths = [path for folder in folders for path in sorted(folder.glob(PARTS_PACK_NAMES))]
    if not paths or parts.is_complete:
        return
    for path in paths:
        check_current_job()
        try:
            records = dict(_lacking_records(path, space, parts))
        except (SafetensorError, OSError):
            log.warning("%s is damaged, so the parts in it are made afresh.", path)
            continue
        parts.add(records)


def _lacking_records(path: Path, space: str, parts: StoredParts) -> Iterator[tuple[str, np.void]]:
    with safe_open(path, "np") as pack:
        if f"{space}.hashes" not in list(pack.keys()):
            return
        hashes = [row.tobytes().hex() for row in pack.get_tensor(f"{space}.hashes")]
        lacking = set(parts.lacking(hashes))
        if not lacking:
            return
        records = pack.get_tensor(f"{space}.parts")
        checksums = pack.get_tensor(f"{space}.checksums")
    for digest, record, checksum in zip(hashes, records, checksums, strict=False):
        fits = record.nbytes == parts.part_type.itemsize
        if digest in lacking and fits and _checksum(digest, record) == checksum:
            yield digest, record.view(parts.part_type)[0]
