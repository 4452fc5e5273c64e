"""Compiles a graph for this processor, keeps it on disk, and runs it."""

import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from ...errors import CirplantError
from ...progress import preparing
from ...storage import atomic_write, cache_folder, content_hash


@contextmanager
def _unimportable(package: str) -> Iterator[None]:
    loaded = {package: sys.modules[package]} if package in sys.modules else {}
    sys.modules[package] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        del sys.modules[package]
        sys.modules.update(loaded)


# With oneDNN held to older instructions, OpenVINO would still ask it for bf16, and fail.
_instruction_cap = os.environ.get("ONEDNN_MAX_CPU_ISA") or os.environ.get("DNNL_MAX_CPU_ISA")
if _instruction_cap:
    os.environ.setdefault("OV_CPU_MAX_ISA", _instruction_cap)

# Importing openvino sends a usage report, unless its telemetry package cannot be imported just
# then. In that case it uses a stub for the rest of the process.
with _unimportable("openvino_telemetry"):
    import openvino as ov
    import openvino.opset13 as ops

__all__ = ["ops", "ov"]

Node = Any  # One operation of an OpenVINO graph.
# Takes the open checkpoint and whether the processor has bf16, and returns an `ov.Model`.
GraphBuilder = Callable[[Any, bool], Any]
_CHECKSUM_BYTES = 4


@cache
def _core() -> Any:
    return ov.Core()


def usable_cores() -> int:
    """As OpenVINO counts them, within the process's affinity."""
    return int(_core().get_property("CPU", "RANGE_FOR_STREAMS")[1])


class CompiledGraph:
    """A graph that takes one row of input, such as one picture.

    Building one takes longer than the rest of a search, so it is kept on disk under `name`.
    `streams` rows run at a time, and `give_way` is called before each.
    """

    def __init__(
        self,
        checkpoint: Path,
        build: GraphBuilder,
        *,
        name: str,
        streams: int = 1,
        give_way: Callable[[], object] = lambda: None,
    ) -> None:
        self._streams = streams
        self._give_way = give_way
        has_bf16 = "BF16" in _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        settings = _settings(has_bf16, streams)
        self._model = _load(name, settings)
        if self._model is None:
            with preparing("Converting the model for this processor"):
                with safe_open(checkpoint, "np") as tensors:
                    graph = build(tensors, has_bf16)
                self._model = _core().compile_model(graph, "CPU", settings)
            _save(name, self._model)

    def run(self, rows: np.ndarray) -> list[np.ndarray]:
        """An array for each of the graph's outputs, with the rows in their order.

        A row starts only when a stream is free, so that other callers can get in between.
        """
        queue = ov.AsyncInferQueue(self._model, min(self._streams, len(rows)))
        running: dict[int, int] = {}  # A request's place in the queue -> its row's number.
        outputs: dict[int, list[np.ndarray]] = {}

        def collect(place: int) -> None:
            number = running.pop(place)
            outputs[number] = [tensor.data.copy() for tensor in queue[place].output_tensors]

        for number, row in enumerate(rows):
            free = queue.get_idle_request_id()
            if free in running:
                collect(free)
            self._give_way()
            queue.start_async(row[None])
            running[free] = number
        queue.wait_all()
        for place in list(running):
            collect(place)
        in_order = [outputs[number] for number in range(len(rows))]
        return [np.concatenate(output) for output in zip(*in_order, strict=True)]


def _settings(has_bf16: bool, streams: int) -> dict[str, Any]:
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "ENABLE_CPU_PINNING": False,
        "INFERENCE_PRECISION_HINT": "bf16" if has_bf16 else "f32",
    }
    if streams > 1:
        settings |= {"PERFORMANCE_HINT": "THROUGHPUT", "NUM_STREAMS": str(streams)}
    return settings


def _cache_path(name: str) -> Path:
    """A compiled graph suits one processor, one OpenVINO and one version of this package's code."""
    core = _core()
    depends_on = [
        core.get_property("CPU", "FULL_DEVICE_NAME"),
        core.get_property("CPU", "OPTIMIZATION_CAPABILITIES"),
        core.get_versions("CPU")["CPU"].build_number,
        os.environ.get("OV_CPU_MAX_ISA"),
        [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))],
    ]
    version = content_hash(ascii(depends_on).encode())
    return cache_folder() / "graphs" / f"{name}-{version}"


def _checksum(blob: bytes) -> bytes:
    return zlib.crc32(blob).to_bytes(_CHECKSUM_BYTES)


def _load(name: str, settings: dict[str, Any]) -> Any:
    """The compiled model from the cache, or None if it is missing or damaged."""
    with suppress(OSError, RuntimeError), _cache_path(name).open("rb", buffering=0) as file:
        checksum = file.read(_CHECKSUM_BYTES)
        blob = file.read()
        if checksum == _checksum(blob):
            return _core().import_model(blob, "CPU", settings)
    return None


def _save(name: str, model: Any) -> None:
    path = _cache_path(name)
    # The cache only saves time, so a failed write is no error.
    with suppress(CirplantError, OSError, RuntimeError):
        for outdated in path.parent.glob(f"{name}-*"):
            outdated.unlink()
        blob = model.export_model().getvalue()
        with atomic_write(path) as draft:
            draft.write_bytes(_checksum(blob) + blob)
