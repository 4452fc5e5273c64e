"""Importing OpenVINO quietly, and the pieces that our hand-built graphs share."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from ..progress import preparing
from .openvino_cache import kept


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
if _cap := os.environ.get("ONEDNN_MAX_CPU_ISA") or os.environ.get("DNNL_MAX_CPU_ISA"):
    os.environ.setdefault("OV_CPU_MAX_ISA", _cap)

# Importing openvino sends a usage report, unless its telemetry package cannot be imported just
# then. It falls back on a stub for good.
with _unimportable("openvino_telemetry"):
    import openvino as ov
    import openvino.opset13 as ops

__all__ = ["ops", "ov"]

Node = Any
LAST_AXIS = np.array([2])
_SWAP = np.array([0, 2, 1, 3])


def affine(x: Node, weight: np.ndarray, bias: np.ndarray) -> Node:
    product = ops.matmul(x, ops.constant(np.ascontiguousarray(weight)), False, True)
    return ops.add(product, bias[None, None])


def layer_norm(x: Node, scale: np.ndarray, shift: np.ndarray, epsilon: float) -> Node:
    x = ops.mvn(x, LAST_AXIS, True, epsilon, "inside_sqrt")
    return ops.add(ops.multiply(x, scale[None, None]), shift[None, None])


def heads_of(x: Node, head_width: int = 64) -> Node:
    count = x.get_output_partial_shape(0)[2].get_length() // head_width
    return ops.transpose(ops.reshape(x, np.array([0, 0, count, head_width]), True), _SWAP)


def joined_heads(x: Node) -> Node:
    _, count, _, width = x.get_output_partial_shape(0)
    shape = np.array([0, 0, count.get_length() * width.get_length()])
    return ops.reshape(ops.transpose(x, _SWAP), shape, True)


def attend(
    query: Node, key: Node, value: Node, head_width: int = 64, bias: Node | None = None
) -> Node:
    query, key, value = (heads_of(x, head_width) for x in (query, key, value))
    return joined_heads(ops.scaled_dot_product_attention(query, key, value, bias))


@cache
def _core() -> Any:
    return ov.Core()


def _fed_in_turn(
    model: Any, batches: list[np.ndarray], streams: int, give_way: Callable[[], object]
) -> list[np.ndarray]:
    """Start each batch only when a stream is free, so that other callers can get in between."""
    queue = ov.AsyncInferQueue(model, min(streams, len(batches)))
    running: dict[int, int] = {}  # A request's place in the queue -> its batch's number.
    outputs: dict[int, np.ndarray] = {}

    def collect(place: int) -> None:
        outputs[running.pop(place)] = queue[place].get_output_tensor().data.copy()

    for number, batch in enumerate(batches):
        if (free := queue.get_idle_request_id()) in running:
            collect(free)
        give_way()
        queue.start_async(batch)
        running[free] = number
    queue.wait_all()
    for place in list(running):
        collect(place)
    return [outputs[number] for number in range(len(batches))]


def compiled(
    path: Path,
    build: Callable[[Any, bool], Any],
    *,
    keep_as: str,
    streams: int = 1,
    give_way: Callable[[], object] = lambda: None,
) -> Callable[[np.ndarray], np.ndarray]:
    """`build` gets the open checkpoint, and whether the processor has bf16.

    The graph takes one row. `streams` rows run at a time, and `give_way` is called before each.
    """
    has_bf16 = "BF16" in _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    settings: dict[str, Any] = {"PERFORMANCE_HINT": "LATENCY", "ENABLE_CPU_PINNING": False}
    settings["INFERENCE_PRECISION_HINT"] = "bf16" if has_bf16 else "f32"
    if streams > 1:
        settings |= {"PERFORMANCE_HINT": "THROUGHPUT", "NUM_STREAMS": str(streams)}

    def compile_afresh() -> Any:
        with preparing("Converting the model for this processor"):
            with safe_open(path, "np") as checkpoint:
                graph = build(checkpoint, has_bf16)
            return _core().compile_model(graph, "CPU", settings)

    model = kept(_core(), keep_as, settings, compile_afresh)
    return lambda rows: np.concatenate(_fed_in_turn(model, list(rows[:, None]), streams, give_way))


def usable_cores() -> int:
    """As OpenVINO counts them, within the process's affinity."""
    return int(_core().get_property("CPU", "RANGE_FOR_STREAMS")[1])
