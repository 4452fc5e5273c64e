"""Work on a GPU: taking turns at it, and saying what to do when it fails."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import CirplantError, first_line
from . import base

_in_use, _next_in_line, _this_thread = threading.Lock(), threading.Lock(), threading.local()
# torch and the libraries under it raise RuntimeError for nearly everything, so the text must tell.
_NO_MEMORY = re.compile(r"out of memory|ALLOC_FAILED|ALLOCATION_FAILED", re.IGNORECASE)
_NO_KERNELS = re.compile(
    r"no kernel image|invalid device function|ARCH_MISMATCH|implemented for the MPS"
)
_OTHER_FAULT = re.compile(r"\b(CUDA|HIP) (driver|error)|\b(CUBLAS|CUDNN)_STATUS|\bMPS backend")


@contextmanager
def device_turn() -> Iterator[None]:
    """Wrap all work on the device's tensors, up to the copy back to the CPU. It may be nested.

    Load a model before entering: loading takes locks of its own, and then this one.
    """
    try:
        with _alone_on_apple_gpu():
            yield
    except RuntimeError as error:
        trouble = _gpu_trouble(str(error))
        if trouble is None or base.best_device() == "cpu":
            raise
        raise CirplantError(
            f"{trouble}, or set CIRPLANT_DEVICE=cpu to use the processor. torch says: "
            f"{first_line(error)}"
        ) from error


def _gpu_trouble(message: str) -> str | None:
    """The cause, and a remedy that keeps the GPU. None if the GPU is not at fault."""
    if _NO_MEMORY.search(message):
        return "The GPU ran out of memory. Close other programs that use it"
    if _NO_KERNELS.search(message):
        return "This build of torch has no kernels for this GPU. Install one that has"
    if _OTHER_FAULT.search(message):
        return "The GPU failed. Check its driver"
    return None


@contextmanager
def _alone_on_apple_gpu() -> Iterator[None]:
    """PyTorch's MPS backend aborts the process under two threads."""
    if getattr(_this_thread, "has_turn", False) or base.best_device() != "mps":
        yield
        return
    # Waiters queue here first, or a training loop would retake the lock before a search woke.
    with _next_in_line:
        _in_use.acquire()
    _this_thread.has_turn = True
    try:
        yield
    finally:
        _this_thread.has_turn = False
        _in_use.release()
