"""JPEG XL, through libjxl."""

import io
from contextlib import suppress

import numpy as np
from PIL import Image

from ..formats import CheckSize, open_bytes
from ..jxl_header import JxlHeader, jxl_header
from .colour import (
    D65,
    DCI_WHITE,
    LINEAR_SRGB,
    SRGB,
    SRGB_CURVE,
    SRGB_PRIMARIES,
    ColourSpace,
    Point,
)
from .pixels import add_alpha, shrink_samples, srgb_picture

_WHITES = {10: Point(1 / 3, 1 / 3), 11: DCI_WHITE}  # By the format's numbers. The rest are D65.


def decode_jxl(data: bytes, side: int, check_size: CheckSize) -> Image.Image:
    """Return a JPEG XL file's first frame."""
    import imagecodecs

    header = jxl_header(io.BytesIO(data))
    check_size(header.size)
    if header.has_profile and not header.is_xyb:
        # The decoder keeps the profile to itself, unless it can give back a repacked JPEG.
        with suppress(imagecodecs.JpegxlError, ValueError):
            jpeg = bytes(imagecodecs.jpegxl_decode_jpeg(data, numthreads=1))
            original = open_bytes("JPEG", jpeg)
            check_size(original.size)
            original.draft(None, (side, side))
            return original
    samples = imagecodecs.jpegxl_decode(data, index=0, numthreads=1)  # It comes upright.
    if header.is_grey and not header.has_alpha and samples.ndim == 3:
        samples = samples[0]  # Further planes hold depth and the like.
    space = _colour_space(header)
    if header.bits == 8 and space == SRGB:
        return Image.fromarray(samples)
    white = 1 if samples.dtype.kind == "f" else 2**header.bits - 1
    signal = shrink_samples(samples, side) / white
    colour_count = 1 if header.is_grey else 3
    colours, alpha = np.split(signal, [colour_count], axis=-1)
    picture = srgb_picture(colours, space)
    add_alpha(picture, alpha)
    return picture


def _colour_space(header: JxlHeader) -> ColourSpace:
    """Return the space of the samples that the decoder gives."""
    if header.has_profile:
        # libjxl gives lossy pictures with a profile in sRGB's primaries, whatever the profile.
        return LINEAR_SRGB if header.is_xyb else SRGB
    space = ColourSpace.from_numbers(
        header.primaries if isinstance(header.primaries, int) else SRGB_PRIMARIES,
        header.transfer if isinstance(header.transfer, int) else SRGB_CURVE,
    )
    if not isinstance(header.primaries, int):
        space = space._replace(primaries=header.primaries)
    if not isinstance(header.transfer, int):
        space = space._replace(gamma=header.transfer)
    white = _WHITES.get(header.white, D65) if isinstance(header.white, int) else header.white
    return space._replace(white=white)
