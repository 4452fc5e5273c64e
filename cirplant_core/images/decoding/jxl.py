"""JPEG XL, through libjxl."""

import io
from contextlib import suppress

import numpy as np
from PIL import Image

from ..formats import CheckSize, open_as
from ..jxl_header import JxlHeader, jxl_header
from .colour_spaces import D65, DCI_WHITE, LINEAR, SRGB, ColourSpace
from .samples import in_srgb, shrunk, with_alpha

_WHITES = {10: (1 / 3, 1 / 3), 11: DCI_WHITE}


def _space_of(header: JxlHeader) -> ColourSpace:
    if header.has_profile:
        # libjxl gives lossy pictures with a profile in sRGB's primaries, whatever the profile.
        return ColourSpace.numbered(1, LINEAR if header.is_xyb else SRGB)
    primaries, white, transfer = header.primaries, header.white, header.transfer
    space = ColourSpace.numbered(
        primaries if isinstance(primaries, int) else 1,
        transfer if isinstance(transfer, int) else SRGB,
    )
    return space._replace(
        primaries=space.primaries if isinstance(primaries, int) else primaries,
        white=_WHITES.get(white, D65) if isinstance(white, int) else white,
        gamma=space.gamma if isinstance(transfer, int) else transfer,
    )


def jxl_picture(data: bytes, side: int, check_size: CheckSize) -> Image.Image:
    import imagecodecs

    header = jxl_header(io.BytesIO(data))
    check_size(header.size)
    if header.has_profile and not header.is_xyb:
        # The decoder keeps the profile to itself, unless it can give back a repacked JPEG.
        with suppress(imagecodecs.JpegxlError, ValueError):
            original = open_as("JPEG", bytes(imagecodecs.jpegxl_decode_jpeg(data, numthreads=1)))
            check_size(original.size)
            original.draft(None, (side, side))
            return original
    samples = imagecodecs.jpegxl_decode(data, index=0, numthreads=1)  # It comes upright.
    if header.is_grey and not header.has_alpha and samples.ndim == 3:
        samples = samples[0]  # Further planes hold depth and the like.
    space = _space_of(header)
    if header.bits == 8 and space == ColourSpace():
        return Image.fromarray(samples)
    white = 1 if samples.dtype.kind == "f" else 2**header.bits - 1
    signal = shrunk(np.atleast_3d(samples), side) / white
    colours, alpha = np.split(signal, [1 if header.is_grey else 3], axis=-1)
    return with_alpha(in_srgb(colours, space), alpha)
