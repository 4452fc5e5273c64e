"""Vectors packed beside a collection's images, so that another machine need not encode them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from ...errors import log
from ...storage.files import replacing

PACK_NAME = "cirplant-vectors.safetensors"
Packed = tuple[Sequence[str], np.ndarray]  # Content hashes, and a vector for each.


def write_pack(folder: Path, spaces: Mapping[str, Packed]) -> None:
    tensors = {}
    for space, (hashes, vectors) in spaces.items():
        digests = np.frombuffer(bytes.fromhex("".join(hashes)), np.uint8)
        tensors[f"{space}.hashes"] = digests.reshape(len(hashes), -1)
        tensors[f"{space}.vectors"] = vectors.astype(np.float16)
    with replacing(folder / PACK_NAME) as draft:
        save_file(tensors, draft, metadata={"format": "1"})


def read_pack(folder: Path, space: str) -> Packed | None:
    """The pack's vectors in this very space, if it has any."""
    if not (folder / PACK_NAME).is_file():
        return None
    try:
        with safe_open(folder / PACK_NAME, "np") as pack:
            if f"{space}.hashes" not in list(pack.keys()):
                return None
            hashes = [row.tobytes().hex() for row in pack.get_tensor(f"{space}.hashes")]
            return hashes, pack.get_tensor(f"{space}.vectors")
    except SafetensorError:
        log.warning("%s is damaged, so the images are encoded afresh.", folder / PACK_NAME)
        return None


def copy_pack(source: Path, target: Path, originals: Mapping[str, str]) -> None:
    """Pack the originals' vectors for copies. `originals` maps a copy's hash to its source's."""
    spaces: dict[str, Packed] = {}
    for space in spaces_in(source):
        if packed := read_pack(source, space):
            rows = {digest: row for row, digest in enumerate(packed[0])}
            if copies := [copy for copy, original in originals.items() if original in rows]:
                spaces[space] = copies, packed[1][[rows[originals[copy]] for copy in copies]]
    if spaces:
        write_pack(target, spaces)


def spaces_in(folder: Path) -> list[str]:
    try:
        with safe_open(folder / PACK_NAME, "np") as pack:
            names = list(pack.keys())
    except (SafetensorError, OSError):  # The pack only saves time, so nothing fails without it.
        return []
    return [name.removesuffix(".hashes") for name in names if name.endswith(".hashes")]
