"""One thread at a time on Apple's GPU, since PyTorch's MPS backend aborts the process under two."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from . import base

_in_use, _next_in_line, _this_thread = threading.Lock(), threading.Lock(), threading.local()


@contextmanager
def device_turn() -> Iterator[None]:
    """Wrap all work on the device's tensors, up to the copy back to the CPU. It may be nested.

    Load a model before entering: loading takes locks of its own, and then this one.
    """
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
