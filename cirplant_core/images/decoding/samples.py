"""From the array that a decoder gives, of any depth, to a picture."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .colour_spaces import ColourSpace, Floats, signal_to_srgb

_LARGEST_VALUE = 1e30  # Infinity would spread as NaN.


def shrink_factor(size: tuple[int, ...], side: int) -> int:
    return max(min(size) // (2 * side), 1)


def shrunk(samples: NDArray[Any], side: int) -> Floats:
    """[height, width, channels], a channel at a time, since floats take much memory."""
    factor, planes = shrink_factor(samples.shape[:2], side), []
    for plane in np.moveaxis(samples, -1, 0):
        values = plane.astype(np.float32)
        np.nan_to_num(values, copy=False, posinf=_LARGEST_VALUE, neginf=0)
        planes.append(np.asarray(Image.fromarray(values).reduce(factor)))
    return np.stack(planes, axis=-1)


def eight_bit(signal: Floats, mode: str) -> Image.Image:
    levels = (signal.clip(0, 1) * 255).round().astype(np.uint8)
    return Image.merge(mode, [Image.fromarray(plane) for plane in np.moveaxis(levels, -1, 0)])


def in_srgb(signal: Floats, space: ColourSpace, profile: bytes | None = None) -> Image.Image:
    """Grey or RGB. Converted before it is rounded, as 8 bits of linear light lose the shadows."""
    import imagecodecs

    is_grey = signal.shape[-1] == 1
    if profile:
        with suppress(imagecodecs.CmsError, ValueError):
            converted = imagecodecs.cms_transform(
                np.ascontiguousarray((signal[..., 0] if is_grey else signal).clip(0, 1)),
                profile,
                imagecodecs.cms_profile("srgb"),
                colorspace="gray" if is_grey else "rgb",
                outcolorspace="rgb",
                intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC,
            )
            return eight_bit(converted, "RGB")
    return signal_to_srgb(signal.repeat(3, axis=-1) if is_grey else signal, space)


def with_alpha(picture: Image.Image, alpha: Floats) -> Image.Image:
    """`alpha` has one channel, or none."""
    if alpha.size and picture.mode in ("L", "RGB"):
        picture.putalpha(eight_bit(alpha, "L"))
    return picture
