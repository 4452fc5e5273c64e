"""What a picture's colours need to become sRGB, by its ICC profile or its numbered colour space."""

import hashlib
import io
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import IO, Any

import numpy as np
from cachetools import LRUCache, cached
from PIL import Image, ImageCms

from ..containers import png_chunks
from ..faults import MALFORMED
from ..formats import heif_header
from .colour_spaces import ColourSpace, picture_to_srgb

Conversion = Callable[[Image.Image], Image.Image]

_NUMBERED = "nclx_profile"  # Where pillow-heif puts the numbers, and so we for other formats.
_PROFILE_SPACES = {"L": b"GRAY", "RGB": b"RGB ", "CMYK": b"CMYK"}
# The many profiles named sRGB differ by rounding. Converting those would only add noise.
_SAME_LEVELS = 3
_PROBED_LEVELS = np.array([24, 48, 80, 128, 176, 216, 255], np.uint8)
_ICC_TAG_TABLE = 132


def _numbers(primaries: int, curve: int) -> dict[str, Any]:
    return {_NUMBERED: {"color_primaries": primaries, "transfer_characteristics": curve}}


def colour_info(name: str, file: IO[bytes]) -> dict[Any, Any]:
    """What Pillow leaves out of a picture's `info`."""
    with suppress(*MALFORMED):
        if name == "AVIF":
            return {_NUMBERED: heif_header(file).info[_NUMBERED]}
        for chunk in png_chunks(file) if name == "PNG" else ():
            if chunk.kind == b"cICP":  # PNG has it overrule a profile.
                return _numbers(*chunk.read(file, 2)) | {"icc_profile": None}
            if chunk.kind == b"IDAT":
                break
    return {}


def _hdr_space_in(profile: bytes) -> ColourSpace | None:
    """A profile cannot express HDR, so it names such a space in a tag that LittleCMS ignores."""
    count = min(int.from_bytes(profile[_ICC_TAG_TABLE - 4 : _ICC_TAG_TABLE]), 100)
    for entry in range(_ICC_TAG_TABLE, _ICC_TAG_TABLE + 12 * count, 12):
        if profile[entry : entry + 4] == b"cicp":
            start = int.from_bytes(profile[entry + 4 : entry + 8])
            space = ColourSpace.numbered(profile[start + 8], profile[start + 9])
            return space if space.is_hdr else None
    return None


def _probe(mode: str) -> Image.Image:
    greys = np.arange(256, dtype=np.uint8)
    if mode == "L":
        return Image.fromarray(greys[None])
    colours = np.stack(np.meshgrid(*[_PROBED_LEVELS] * 3), axis=-1).reshape(-1, 3)
    return Image.fromarray(np.vstack([np.stack([greys] * 3, axis=-1), colours])[None])


@cached(
    LRUCache(32),
    key=lambda profile, mode: (hashlib.sha256(profile).digest(), mode),
    lock=threading.Lock(),
)
def _profile_conversion(profile: bytes, mode: str) -> Conversion | None:
    if profile[16:20] != _PROFILE_SPACES[mode]:
        return None
    try:
        if space := _hdr_space_in(profile):
            return partial(picture_to_srgb, space=space)
        flags = ImageCms.Flags.BLACKPOINTCOMPENSATION
        if mode == "L":  # The optimised transform is coarse in the shadows.
            flags |= ImageCms.Flags.NOOPTIMIZE
        srgb, intent = ImageCms.createProfile("sRGB"), ImageCms.Intent.RELATIVE_COLORIMETRIC
        transform = ImageCms.buildTransform(io.BytesIO(profile), srgb, mode, "RGB", intent, flags)
        if mode == "CMYK":
            return transform.apply
        before = _probe(mode)
        after = np.asarray(transform.apply(before), int)
    except MALFORMED:  # Viewers ignore a broken profile, and so do we.
        return None
    if np.abs(after - np.asarray(before.convert("RGB"))).max() <= _SAME_LEVELS:
        return None
    if mode == "RGB":
        return transform.apply
    levels = after[0, :, 1].tolist()
    return lambda picture: picture.convert("L").point(levels)


def conversion_for(mode: str, info: Mapping[Any, Any]) -> Conversion | None:
    """None if the colours are sRGB already. It takes a picture in L, RGB or CMYK."""
    if mode in ("1", "LAB"):  # Pillow converts Lab itself.
        return None
    is_grey = mode[0] in "LIF"
    profile, space = info.get("icc_profile"), ColourSpace()
    if numbers := info.get(_NUMBERED):
        primaries = 1 if is_grey else numbers["color_primaries"]
        space = ColourSpace.numbered(primaries, numbers["transfer_characteristics"])
    if profile and isinstance(profile, bytes) and not space.is_hdr:
        return _profile_conversion(profile, "L" if is_grey else "CMYK" if mode == "CMYK" else "RGB")
    return None if space == ColourSpace() else partial(picture_to_srgb, space=space)
