"""Steps that the decoders share: from samples of any depth to a picture, and turning it upright."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from ..faults import MALFORMED
from .colour import ColourSpace, Floats, signal_to_srgb

UPRIGHT = 1
# What turns a picture upright, for each of EXIF's other orientations.
_CORRECTIONS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_LARGEST_VALUE = 1e30  # Infinity would spread as NaN.


def shrink_factor(size: tuple[int, ...], side: int) -> int:
    """Return the largest whole factor that leaves a picture twice `side` each way, or else 1."""
    return max(min(size) // (2 * side), 1)


def shrink_samples(samples: NDArray[Any], side: int) -> Floats:
    """Return samples of the shape [height, width] or [height, width, channels] as fewer floats.

    The result always has an axis of channels.
    """
    factor = shrink_factor(samples.shape[:2], side)
    planes = []
    # One channel at a time, since floats take much memory.
    for plane in np.moveaxis(np.atleast_3d(samples), -1, 0):
        values = plane.astype(np.float32)
        np.nan_to_num(values, copy=False, posinf=_LARGEST_VALUE, neginf=0)
        planes.append(np.asarray(Image.fromarray(values).reduce(factor)))
    return np.stack(planes, axis=-1)


def eight_bit_picture(signal: Floats, mode: str) -> Image.Image:
    """Return a signal from 0 to 1 as a picture in Pillow's `mode`, with no change of colours."""
    levels = (signal.clip(0, 1) * 255).round().astype(np.uint8)
    planes = [Image.fromarray(plane) for plane in np.moveaxis(levels, -1, 0)]
    return Image.merge(mode, planes)


def srgb_picture(signal: Floats, space: ColourSpace, profile: bytes | None = None) -> Image.Image:
    """Return a grey or RGB signal in sRGB. A sound `profile` overrules `space`.

    It is converted before it is rounded, since 8 bits of linear light lose the shadows.
    """
    import imagecodecs

    is_grey = signal.shape[-1] == 1
    if profile:
        values = signal[..., 0] if is_grey else signal
        with suppress(imagecodecs.CmsError, ValueError):
            converted = imagecodecs.cms_transform(
                np.ascontiguousarray(values.clip(0, 1)),
                profile,
                imagecodecs.cms_profile("srgb"),
                colorspace="gray" if is_grey else "rgb",
                outcolorspace="rgb",
                intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC,
            )
            return eight_bit_picture(converted, "RGB")
    if is_grey:
        signal = signal.repeat(3, axis=-1)
    return signal_to_srgb(signal, space)


def add_alpha(picture: Image.Image, alpha: Floats) -> None:
    """Give a grey or RGB picture its transparency. `alpha` has one channel, or none."""
    if alpha.size and picture.mode in ("L", "RGB"):
        picture.putalpha(eight_bit_picture(alpha, "L"))


def orientation_of(image: Image.Image) -> int:
    """Return a picture's EXIF orientation. Viewers ignore one that is unreadable, and so do we."""
    try:
        value = image.getexif()[ExifTags.Base.Orientation]
        number = value[0] if isinstance(value, bytes) else int(value)
    except MALFORMED:
        return UPRIGHT
    return number if number in _CORRECTIONS else UPRIGHT


def upright(image: Image.Image, orientation: int | None = None) -> Image.Image:
    """Return a picture turned upright, by this orientation or else by its own."""
    # ImageOps.exif_transpose also writes every other tag back, and fails on a mistyped one.
    if orientation is None:
        orientation = orientation_of(image)
    correction = _CORRECTIONS.get(orientation)
    return image if correction is None else image.transpose(correction)
