"""Vectors packed beside a collection's images, so that another machine need not encode them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from ...errors import log
from ...storage import atomic_write
from .parts_pack import copy_parts_pack

PACK_NAME = "cirplant-vectors.safetensors"


class Packed(NamedTuple):
    """A pack's vectors in one space."""

    hashes: Sequence[str]  # Of the files' bytes.
    vectors: np.ndarray  # A row for each.


def write_pack(folder: Path, spaces: Mapping[str, tuple[Sequence[str], np.ndarray]]) -> None:
    """Write a folder's pack, given the hashes and vectors of each space."""
    tensors = {}
    for space, (hashes, vectors) in spaces.items():
        hash_bytes = np.frombuffer(bytes.fromhex("".join(hashes)), np.uint8)
        tensors[f"{space}.hashes"] = hash_bytes.reshape(len(hashes), -1)
        tensors[f"{space}.vectors"] = vectors.astype(np.float16)
    with atomic_write(folder / PACK_NAME) as draft:
        save_file(tensors, draft, metadata={"format": "1"})


def read_pack(folder: Path, space: str) -> Packed | None:
    """The vectors that a folder's pack has in this space, if any."""
    path = folder / PACK_NAME
    if not path.is_file():
        return None
    try:
        with safe_open(path, "np") as pack:
            if f"{space}.hashes" not in list(pack.keys()):
                return None
            hashes = [row.tobytes().hex() for row in pack.get_tensor(f"{space}.hashes")]
            return Packed(hashes, pack.get_tensor(f"{space}.vectors"))
    except SafetensorError:
        log.warning("%s is damaged, so the images are encoded afresh.", path)
        return None


def copy_pack(source: Path, target: Path, originals: Mapping[str, str]) -> None:
    """Pack what the originals have for copies. `originals` maps a copy's hash to its source's."""
    spaces = {}
    for space in spaces_in(source):
        packed = read_pack(source, space)
        if packed is None:
            continue
        row_of = {digest: row for row, digest in enumerate(packed.hashes)}
        copies = [copy for copy, original in originals.items() if original in row_of]
        if copies:
            rows = [row_of[originals[copy]] for copy in copies]
            spaces[space] = Packed(copies, packed.vectors[rows])
            copy_parts_pack(source, target, space, originals)
    if spaces:
        write_pack(target, spaces)


def spaces_in(folder: Path) -> list[str]:
    """The spaces in a folder's pack."""
    try:
        with safe_open(folder / PACK_NAME, "np") as pack:
            names = list(pack.keys())
    except (SafetensorError, OSError):  # The pack only saves time, so nothing fails without it.
        return []
    return [name.removesuffix(".hashes") for name in names if name.endswith(".hashes")]
