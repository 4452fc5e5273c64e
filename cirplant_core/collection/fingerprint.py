"""What a picture is known by once its bytes have changed: its pixels, its time and its outlines."""

import base64
import io
from datetime import datetime
from functools import cache, lru_cache

import numpy as np
from PIL import Image, ImageChops, ImageFilter
from pydantic import BaseModel

from ..images.metadata.facts import Metadata
from ..storage.files import content_hash

_SIDE = 16  # Of a sketch.
_COMPARED_SIDE = 10  # Also the narrowest part of a sketch that a crop is compared with.
_LEAST_CORRELATION = 0.87
_FLAT_SHARE, _FLAT_TONES, _TONE_WIDTH = 0.6, 3, 5
_NOISE, _STROKE = 4, 16  # How far, in grey levels, a pixel stands out from those around it.
_SMOOTH_WEIGHT, _LEAST_PRINT = 0.4, 0.72


class Fingerprint(BaseModel, frozen=True):
    pixels: str  # A hash of the thumbnail, which a change of metadata leaves as it is.
    taken: datetime | None = None  # Only if a camera gave it, to the second.
    sketch: str  # 16 by 16 greys, in base 64.


def pixel_hash(thumbnail: bytes) -> str:
    return content_hash(thumbnail)[:16]


def capture_time(found: Metadata) -> datetime | None:
    return found.taken if found.camera and found.precision == "second" else None


def fingerprint_of(thumbnail: bytes, taken: datetime | None) -> Fingerprint:
    image = Image.open(io.BytesIO(thumbnail))
    image.draft("L", (6 * _SIDE, 6 * _SIDE))
    sketch = image.convert("L").resize((_SIDE, _SIDE), Image.Resampling.BOX).tobytes()
    return Fingerprint(
        pixels=pixel_hash(thumbnail), taken=taken, sketch=base64.b64encode(sketch).decode()
    )


@lru_cache(maxsize=64)
def is_document(thumbnail: bytes) -> bool:
    """Whether it is mostly a few flat tones, or sharp strokes on a smooth ground."""
    grey = Image.open(io.BytesIO(thumbnail)).convert("L")
    tones, flat = np.array(grey.histogram()) / (grey.width * grey.height), 0.0
    for _ in range(_FLAT_TONES):
        start = int(np.convolve(tones, np.ones(_TONE_WIDTH), "valid").argmax())
        flat += tones[start : start + _TONE_WIDTH].sum()
        tones[start : start + _TONE_WIDTH] = 0
    relief = np.asarray(ImageChops.difference(grey, grey.filter(ImageFilter.BoxBlur(2))))
    smooth = np.mean(relief < _NOISE)
    strokes = np.mean(relief >= _STROKE) / max(1 - smooth, 0.001)
    return bool(flat > _FLAT_SHARE or strokes + _SMOOTH_WEIGHT * smooth > _LEAST_PRINT)


def is_edit(
    old: Fingerprint,
    new: Fingerprint,
    thumbnail: bytes,
    *,
    time_is_unique: bool,
    is_raw_and_jpeg: bool,
) -> bool:
    """Whether the file with this thumbnail, which took another's place, is the same picture.

    A capture time proves that only if no other picture has it, as in a burst, and if it is not a
    whole minute, as one that was typed in or that a stopped clock gave would be.
    """
    if old.pixels == new.pixels:
        return True
    if old.taken and new.taken:
        if old.taken != new.taken:
            return False
        if time_is_unique and old.taken.second:
            return True
    # Two receipts or chats of one layout have the same outlines. But a RAW file and a JPEG of one
    # name are shown as one shot, so there the outlines need only agree.
    if not is_raw_and_jpeg and is_document(thumbnail):
        return False
    orders = (old.sketch, new.sketch), (new.sketch, old.sketch)  # An edit can also undo a crop.
    return any(_best_correlation(*order) >= _LEAST_CORRELATION for order in orders)


@lru_cache(maxsize=1024)
def _best_correlation(whole: str, part: str) -> float:
    """Of the edges of `part`, turned or mirrored in any way, with those of any crop of `whole`."""
    windows = _windows()
    crops = (windows @ _greys(whole))[:, None] @ windows.transpose(0, 2, 1)
    shrunk = windows[0] @ _greys(part) @ windows[0].T
    turned = np.array([np.rot90(each, turns) for each in (shrunk, shrunk.T) for turns in range(4)])
    return float((_edges(crops.reshape(-1, *shrunk.shape)) @ _edges(turned).T).max())


def _greys(sketch: str) -> np.ndarray:
    return np.frombuffer(base64.b64decode(sketch), np.uint8).reshape(_SIDE, _SIDE).astype("f4")


@cache
def _windows() -> np.ndarray:
    """Matrices that each crop a sketch along one side and shrink it. The first crops nothing."""
    found, cells = [], np.arange(_SIDE)
    for length in range(_SIDE, _COMPARED_SIDE - 1, -1):
        for start in np.arange(0, _SIDE - length + 0.1, 0.5):
            step = length / _COMPARED_SIDE
            centres = start + step * (np.arange(_COMPARED_SIDE) + 0.5) - 0.5
            weights = np.maximum(0, 1 - np.abs(cells - centres[:, None]) / step)
            found.append(weights / weights.sum(axis=1, keepdims=True))
    return np.array(found, np.float32)


def _edges(greys: np.ndarray) -> np.ndarray:
    """As unit vectors. The square root keeps one strong edge, such as a horizon, from deciding."""
    steps = np.hstack([np.diff(greys, axis=axis).reshape(len(greys), -1) for axis in (1, 2)])
    steps = np.sign(steps) * np.sqrt(np.abs(steps))
    steps -= steps.mean(axis=1, keepdims=True)
    return steps / (np.linalg.norm(steps, axis=1, keepdims=True) + 1)
