"""Compiled graphs kept on disk, since building one takes longer than the rest of a search."""

import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import CirplantError
from ..storage.files import cache, content_hash, replacing

_CHECKSUM_BYTES = 4


def _checksum(blob: bytes) -> bytes:
    return zlib.crc32(blob).to_bytes(_CHECKSUM_BYTES)


def _path(core: Any, name: str) -> Path:
    """A compiled graph suits one processor, one OpenVINO and one version of our graph's code."""
    about = [
        core.get_property("CPU", key) for key in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")
    ]
    about += [core.get_versions("CPU")["CPU"].build_number, os.environ.get("OV_CPU_MAX_ISA")]
    about += [path.read_bytes() for path in sorted(Path(__file__).parent.glob("openvino_*.py"))]
    return cache() / "graphs" / f"{name}-{content_hash(ascii(about).encode())}"


def kept(core: Any, name: str, settings: dict[str, Any], compile_afresh: Callable[[], Any]) -> Any:
    path = _path(core, name)
    with suppress(OSError, RuntimeError), path.open("rb", buffering=0) as file:
        if file.read(_CHECKSUM_BYTES) == _checksum(blob := file.read()):
            return core.import_model(blob, "CPU", settings)
    model = compile_afresh()
    with suppress(CirplantError, OSError, RuntimeError):  # Keeping it only saves time.
        for outdated in path.parent.glob(f"{name}-*"):
            outdated.unlink()
        blob = model.export_model().getvalue()
        with replacing(path) as draft:
            draft.write_bytes(_checksum(blob) + blob)
    return model
