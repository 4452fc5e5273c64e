"""The vectors of fixed lists of phrases, which are encoded once for each encoder."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from ..errors import CirplantError
from ..storage import atomic_write, cache_folder, content_hash
from .base import TextImageEncoder


def file_name(encoder: TextImageEncoder, phrases: Sequence[str]) -> str:
    return f"phrases-{content_hash(json.dumps([encoder.space, phrases]).encode())[:16]}.safetensors"


def write_vectors(path: Path, vectors: np.ndarray) -> None:
    with atomic_write(path) as draft:
        save_file({"vectors": vectors.astype(np.float16)}, draft)


def stored_vectors(
    encoder: TextImageEncoder,
    phrases: Sequence[str],
    shipped: Path,
    encode: Callable[[], np.ndarray],
) -> np.ndarray:
    """Encoding them takes seconds, so the default encoder's ship and any other's are cached."""
    name = file_name(encoder, phrases)
    path = shipped / name if (shipped / name).exists() else cache_folder() / name
    try:
        vectors = load_file(path)["vectors"]
    except (OSError, SafetensorError):
        vectors = encode().astype(np.float16)
        with suppress(CirplantError):
            write_vectors(path, vectors)
    return vectors.astype(np.float32)
