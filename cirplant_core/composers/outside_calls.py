"""Calls to a user's own composer, checked so that any fault names its class and its method."""

import json
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ..encoders import Encoder, unit
from ..errors import CirplantError, first_line
from ..storage import content_hash

_OUR_FOLDER = Path(__file__).parents[1]
Shape = tuple[int | None, ...]  # None stands for any length.


def describe_error(error: BaseException) -> str:
    """The error, with the line of the user's own code that led to it, in place of a traceback."""
    place = ""
    for frame in traceback.extract_tb(error.__traceback__):
        path = Path(frame.filename)
        if not path.is_relative_to(_OUR_FOLDER) and "importlib" not in frame.filename:
            place = f" at {path.name}, line {frame.lineno}"
            break
    return f"{type(error).__name__}{place}: {first_line(error).rstrip('.')}"


def checked_call(owner: object, method: str, *arguments: Any, shape: Shape) -> np.ndarray:
    """Call the owner's method, and return its answer as finite numbers of this shape."""
    label = _label(owner, method)
    try:
        answer = getattr(owner, method)(*arguments)
    except CirplantError as error:
        raise CirplantError(f"{label}: {error}") from error
    except (Exception, SystemExit) as error:
        raise CirplantError(f"{label} raised {describe_error(error)}.") from error

    if hasattr(answer, "detach"):  # A torch tensor, on any device.
        answer = answer.detach().float().cpu().numpy()
    sizes = ["d" if size is None else str(size) for size in shape]
    wanted = f"[{', '.join(sizes)}]"
    values = _as_array(answer)
    if values is None:
        raise CirplantError(f"{label} returned {type(answer).__name__}. Return an array {wanted}.")
    if not _has_shape(values, shape):
        raise CirplantError(f"{label} returned the shape {list(values.shape)}. Return {wanted}.")
    if not np.isfinite(values).all():
        raise CirplantError(f"{label} returned NaN or infinity. Return finite numbers.")
    return values


def checked_vectors(owner: object, method: str, vectors: np.ndarray) -> np.ndarray:
    """The vectors that the owner's method returned, at unit length. None may be all zeros."""
    if not vectors.any(axis=1).all():
        raise CirplantError(
            f"{_label(owner, method)} returned a vector of zeros, which would score every picture "
            "alike. Return one that has a direction."
        )
    return unit(vectors)


def _label(owner: object, method: str) -> str:
    return f"{type(owner).__name__}.{method}"


def _as_array(answer: Any) -> np.ndarray | None:
    try:
        values = np.asarray(answer, np.float32)
    except (TypeError, ValueError, RuntimeError):
        return None
    return values if values.ndim else None


def _has_shape(values: np.ndarray, shape: Shape) -> bool:
    if values.ndim != len(shape):
        return False
    return all(wanted in (None, found) for wanted, found in zip(shape, values.shape, strict=True))


class ImageTowerEncoder(Encoder):
    """A composer's `encode_images`, as an encoder whose vectors are cached like any other's."""

    def __init__(self, composer: object, name: str | None, version: int | str) -> None:
        label = _label(composer, "encode_images")
        if not (name and isinstance(name, str)):
            raise CirplantError(
                f"{label} needs a name to cache its vectors under. Set "
                '`tower = "a-name"` on the class.'
            )
        self._composer = composer
        self.name = f"{label} ({name}, version {version})"
        identity = json.dumps(["tower", name, str(version)])
        self.space = content_hash(identity.encode())[:16]

    def encode_images(self, images: Sequence[Image.Image]) -> np.ndarray:
        shape = (len(images), None)
        vectors = checked_call(self._composer, "encode_images", list(images), shape=shape)
        return checked_vectors(self._composer, "encode_images", vectors)
