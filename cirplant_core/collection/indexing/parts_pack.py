"""Parts packed beside a collection's images, in numbered files, as its vectors are in one."""

import zlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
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
MOST_BYTES = 9_000_000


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
    per_file = max(1, MOST_BYTES // part_type.itemsize)
    empty = bytes(part_type.itemsize)
    for number, start in enumerate(range(0, len(hashes), per_file)):
        batch = hashes[start : start + per_file]
        records = [record.tobytes() for record in read(start + np.arange(len(batch)))]
        by_hash = {
            digest: record for digest, record in zip(batch, records, strict=True) if record != empty
        }
        _write_file(folder / PARTS_PACK_NAMES.replace("*", f"{number:04}"), space, by_hash)


def copy_parts_pack(source: Path, target: Path, space: str, originals: Mapping[str, str]) -> None:
    """Pack the originals' parts for copies. `originals` maps a copy's hash to its source's."""
    wanted = set(originals.values())
    for path in source.glob(PARTS_PACK_NAMES):
        records = _read_file(path, space, wanted.intersection)
        copies = {
            copy: records[original] for copy, original in originals.items() if original in records
        }
        _write_file(target / path.name, space, copies)


def import_parts_packs(folders: Iterable[Path], space: str, parts: StoredParts) -> None:
    """Take the parts that came with the pictures, for those that have a vector and lack them."""
    paths = [path for folder in folders for path in sorted(folder.glob(PARTS_PACK_NAMES))]
    if not paths or parts.is_complete:
        return
    for path in paths:
        check_current_job()
        records = {}
        for digest, record in _read_file(path, space, parts.lacking).items():
            if len(record) == parts.part_type.itemsize:
                records[digest] = np.frombuffer(record, parts.part_type)[0]
        parts.add(records)


def _write_file(path: Path, space: str, records: Mapping[str, bytes]) -> None:
    """`records` are by hash. With none, nothing is written."""
    if not records:
        return
    checksums = [_checksum(digest, record) for digest, record in records.items()]
    tensors = {
        f"{space}.hashes": _table([bytes.fromhex(digest) for digest in records]),
        f"{space}.parts": _table(records.values()),
        f"{space}.checksums": np.array(checksums, np.uint32),
    }
    with atomic_write(path) as draft:
        save_file(tensors, draft, metadata={"format": "1"})


def _table(rows: Collection[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), -1)


def _read_file(
    path: Path, space: str, choose: Callable[[list[str]], Iterable[str]]
) -> dict[str, bytes]:
    """By hash, the intact records of those that `choose` takes from the file's hashes."""
    try:
        with safe_open(path, "np") as pack:
            if f"{space}.hashes" not in list(pack.keys()):
                return {}
            hashes = [row.tobytes().hex() for row in pack.get_tensor(f"{space}.hashes")]
            chosen = set(choose(hashes))
            if not chosen:
                return {}
            records = [row.tobytes() for row in pack.get_tensor(f"{space}.parts")]
            checksums = pack.get_tensor(f"{space}.checksums").tolist()
    except (SafetensorError, OSError):
        log.warning("%s is damaged, so the parts in it are made afresh.", path)
        return {}
    return {
        digest: record
        for digest, record, checksum in zip(hashes, records, checksums, strict=False)
        if digest in chosen and _checksum(digest, record) == checksum
    }


def _checksum(digest: str, record: bytes) -> int:
    return zlib.crc32(digest.encode() + record)
