"""Calling code from outside, so that whatever goes wrong names its class and its method."""

import traceback
from pathlib import Path
from typing import Any

import numpy as np

from ..encoders import unit
from ..errors import CirplantError, first_line

_OUR_FOLDER = Path(__file__).parents[1]


def _label(owner: object, method: str) -> str:
    return f"{type(owner).__name__}.{method}"


def describe(error: BaseException) -> str:
    """The error with the line of the caller's own code that led to it, in place of a traceback."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = (each for each in frames if not Path(each.filename).is_relative_to(_OUR_FOLDER))
    frame = next((each for each in theirs if "importlib" not in each.filename), None)
    place = f" at {Path(frame.filename).name}, line {frame.lineno}" if frame else ""
    return f"{type(error).__name__}{place}: {first_line(error).rstrip('.')}"


def checked_call(
    owner: object, method: str, *arguments: Any, shape: tuple[int | None, ...]
) -> np.ndarray:
    """The method's answer as finite numbers of this shape, where None is any length."""
    label = _label(owner, method)
    try:
        answer = getattr(owner, method)(*arguments)
    except CirplantError as error:
        raise CirplantError(f"{label}: {error}") from error
    except (Exception, SystemExit) as error:
        raise CirplantError(f"{label} raised {describe(error)}.") from error
    wanted = f"[{', '.join('d' if size is None else str(size) for size in shape)}]"
    if hasattr(answer, "detach"):  # A torch tensor, on any device.
        answer = answer.detach().float().cpu().numpy()
    try:
        values = np.asarray(answer, np.float32)
    except (TypeError, ValueError, RuntimeError):
        values = np.empty((), np.float32)
    if not values.ndim:
        raise CirplantError(f"{label} returned {type(answer).__name__}. Return an array {wanted}.")
    sizes = zip(values.shape, shape, strict=False)
    if values.ndim != len(shape) or any(size not in (None, found) for found, size in sizes):
        raise CirplantError(f"{label} returned the shape {list(values.shape)}. Return {wanted}.")
    if not np.isfinite(values).all():
        raise CirplantError(f"{label} returned NaN or infinity. Return finite numbers.")
    return values


def checked_vectors(owner: object, method: str, vectors: np.ndarray) -> np.ndarray:
    if not vectors.any(axis=1).all():
        raise CirplantError(
            f"{_label(owner, method)} returned a vector of zeros, which would score every picture "
            "alike. Return one that has a direction."
        )
    return unit(vectors)
