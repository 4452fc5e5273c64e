"""Conversion to sRGB, from an ICC profile or from a colour space's primaries and curve.

HEIF, AVIF, PNG and JPEG XL all name their colour spaces, HDR among them, by the numbers of
ITU-T H.273. A *signal* is the stored values, from 0 to 1. *Light* is linear, and 1 is white.
"""

import hashlib
import io
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import IO, Any, NamedTuple

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray
from PIL import Image, ImageCms

from ..containers import Layout, png_chunks
from ..faults import MALFORMED
from ..formats import heif_header

Floats = NDArray[np.floating[Any]]
Conversion = Callable[[Image.Image], Image.Image]


class Point(NamedTuple):
    """A colour's place in the CIE chromaticity diagram."""

    x: float
    y: float

    def xyz(self) -> NDArray[np.float64]:
        return np.array([self.x, self.y, 1 - self.x - self.y])


D65 = Point(0.3127, 0.3290)
DCI_WHITE = Point(0.314, 0.351)
# Red, green and blue.
_REC_709 = (Point(0.64, 0.33), Point(0.30, 0.60), Point(0.15, 0.06))
_REC_2020 = (Point(0.708, 0.292), Point(0.170, 0.797), Point(0.131, 0.046))
_P3 = (Point(0.680, 0.320), Point(0.265, 0.690), Point(0.150, 0.060))

# H.273's numbers for primaries.
SRGB_PRIMARIES = 1
_DCI_P3 = 11
_PRIMARIES = {9: _REC_2020, _DCI_P3: _P3, 12: _P3}

# H.273's numbers for curves.
LINEAR_CURVE = 8
SRGB_CURVE = 13
_PQ_CURVE = 16
_HLG_CURVE = 18
_HDR_CURVES = (_PQ_CURVE, _HLG_CURVE)
_GAMMAS = {4: 2.2, 5: 2.8, LINEAR_CURVE: 1.0, 17: 2.6}

_BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)
_WHITE_NITS = 203  # Of a sheet of paper in an HDR picture, by ITU-R BT.2408.
_PQ_PEAK_NITS = 10000
_HLG_PEAK_NITS = 1000
_REC_2020_LUMINANCE = np.array([0.2627, 0.6780, 0.0593], np.float32)
_KNEE = 0.85  # Brighter light is squeezed into the rest of the range, which keeps the highlights.
_LIGHT_STEPS = 2**14 - 1


class ColourSpace(NamedTuple):
    """What a picture's values mean. The defaults are sRGB."""

    primaries: tuple[Point, ...] = _REC_709
    white: Point = D65
    curve: int = SRGB_CURVE
    gamma: float | None = None  # In place of the curve.

    @classmethod
    def from_numbers(cls, primaries: int, curve: int) -> "ColourSpace":
        """Return the space with these numbers of H.273.

        Video's other numbers count as sRGB. They are near to it, and encoders write them for it.
        """
        return cls(
            primaries=_PRIMARIES.get(primaries, _REC_709),
            white=DCI_WHITE if primaries == _DCI_P3 else D65,
            curve=curve if curve in _HDR_CURVES else SRGB_CURVE,
            gamma=_GAMMAS.get(curve),
        )

    @property
    def is_hdr(self) -> bool:
        return self.curve in _HDR_CURVES


SRGB = ColourSpace()
LINEAR_SRGB = ColourSpace.from_numbers(SRGB_PRIMARIES, LINEAR_CURVE)


def signal_to_srgb(signal: Floats, space: ColourSpace) -> Image.Image:
    """Return an sRGB picture from a signal of the shape [height, width, 3]."""
    return _light_to_srgb(_signal_to_light(signal, space), space)


def _picture_to_srgb(picture: Image.Image, space: ColourSpace) -> Image.Image:
    light_of_level = _signal_to_light(np.linspace(0, 1, 256, dtype=np.float32), space)
    levels = np.asarray(picture.convert("RGB"))
    return _light_to_srgb(light_of_level[levels], space)


def _signal_to_light(signal: Floats, space: ColourSpace) -> Floats:
    """The constants of PQ and of HLG are ITU-R BT.2100's."""
    signal = signal.clip(0, 1)
    if space.gamma:
        return signal**space.gamma
    if space.curve == _PQ_CURVE:
        root = signal ** (1 / 78.84375)
        ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
        return ratio ** (1 / 0.1593017578125) * (_PQ_PEAK_NITS / _WHITE_NITS)
    if space.curve == _HLG_CURVE:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.where(signal <= 0.5, signal**2 / 3, bright)
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _light_to_srgb(light: Floats, space: ColourSpace) -> Image.Image:
    if space.curve == _HLG_CURVE:  # It records the scene's light, to which a display adds contrast.
        luminance = np.einsum("yxc,c->yx", light, _REC_2020_LUMINANCE)[..., None]
        light = light * luminance**0.2 * (_HLG_PEAK_NITS / _WHITE_NITS)
    to_srgb_primaries = np.linalg.solve(_matrix_to_xyz(SRGB), _matrix_to_xyz(space))
    light = light @ to_srgb_primaries.T.astype(np.float32)
    if space.is_hdr:
        light *= _highlight_gains(light)[..., None]
    steps = (light.clip(0, 1) * _LIGHT_STEPS + 0.5).astype(np.uint16)
    return Image.fromarray(_srgb_level_of_each_step()[steps])


def _highlight_gains(light: Floats) -> Floats:
    """Return what to multiply each pixel by. The brightest channel decides, so the hue stays."""
    red, green, blue = np.moveaxis(light, -1, 0)
    peak = np.maximum(np.maximum(red, green), blue.clip(_KNEE))
    excess = peak - _KNEE
    squeezed_peak = _KNEE + excess / (1 + excess / (1 - _KNEE))
    return squeezed_peak / peak


def _matrix_to_xyz(space: ColourSpace) -> NDArray[np.float64]:
    """Return the matrix from a space's light to XYZ, with its white moved to sRGB's."""
    white = space.white.xyz() / space.white.y
    srgb_white = D65.xyz() / D65.y
    gains = np.diag((_BRADFORD @ srgb_white) / (_BRADFORD @ white))
    adaptation = np.linalg.inv(_BRADFORD) @ gains @ _BRADFORD
    primaries = np.transpose([primary.xyz() for primary in space.primaries])
    strengths = np.linalg.solve(primaries, white)  # Those that add up to white.
    return adaptation @ (primaries * strengths)


def _srgb_level_of_each_step() -> NDArray[np.uint8]:
    light = np.linspace(0, 1, _LIGHT_STEPS + 1)
    signal = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return (255 * signal).round().astype(np.uint8)


# ICC profiles


class _ColourNumbers(NamedTuple):
    """H.273's numbers, as PNG's cICP chunk and a profile's cicp tag hold them."""

    primaries: int
    curve: int


class _IccTag(NamedTuple):
    name: bytes
    offset: int


_COLOUR_NUMBERS = Layout(_ColourNumbers, "BB")
_ICC_TAG = Layout(_IccTag, ">4sI")
_ICC_SPACE = slice(16, 20)
_ICC_TAG_COUNT = slice(128, 132)  # The table of tags follows it.
_ICC_ENTRY_BYTES = 12
_ICC_TAG_HEAD_BYTES = 8  # These come before a tag's content.
_MOST_ICC_TAGS = 100
_ICC_SPACE_OF_MODE = {"L": b"GRAY", "RGB": b"RGB ", "CMYK": b"CMYK"}
# The many profiles named sRGB differ by this many levels. Converting those would only add noise.
_ROUNDING_LEVELS = 3
_PROBED_LEVELS = np.array([24, 48, 80, 128, 176, 216, 255], np.uint8)


def _hdr_space_in(profile: bytes) -> ColourSpace | None:
    """A profile cannot express HDR, so it names such a space in a tag that LittleCMS ignores."""
    count = min(int.from_bytes(profile[_ICC_TAG_COUNT]), _MOST_ICC_TAGS)
    for number in range(count):
        entry = _ICC_TAG_COUNT.stop + number * _ICC_ENTRY_BYTES
        if profile.startswith(b"cicp", entry):
            tag = _ICC_TAG.parse(profile, entry)
            numbers = _COLOUR_NUMBERS.parse(profile, tag.offset + _ICC_TAG_HEAD_BYTES)
            space = ColourSpace.from_numbers(numbers.primaries, numbers.curve)
            return space if space.is_hdr else None
    return None


def _test_strip(mode: str) -> Image.Image:
    """Return one row of pixels: every grey, and in RGB a grid of colours too."""
    levels = np.arange(256, dtype=np.uint8)
    if mode == "L":
        return Image.fromarray(levels[None])
    greys = np.stack([levels, levels, levels], axis=-1)
    grid = np.meshgrid(_PROBED_LEVELS, _PROBED_LEVELS, _PROBED_LEVELS)
    colours = np.stack(grid, axis=-1).reshape(-1, 3)
    return Image.fromarray(np.vstack([greys, colours])[None])


def _build_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform:
    flags = ImageCms.Flags.BLACKPOINTCOMPENSATION
    if mode == "L":  # The optimised transform is coarse in the shadows.
        flags |= ImageCms.Flags.NOOPTIMIZE
    srgb = ImageCms.createProfile("sRGB")
    intent = ImageCms.Intent.RELATIVE_COLORIMETRIC
    return ImageCms.buildTransform(io.BytesIO(profile), srgb, mode, "RGB", intent, flags)


# A camera puts the same profile in every photo, and a transform takes milliseconds to build.
@cached(
    LRUCache(32),
    key=lambda profile, mode: (hashlib.sha256(profile).digest(), mode),
    lock=threading.Lock(),
)
def _profile_conversion(profile: bytes, mode: str) -> Conversion | None:
    if profile[_ICC_SPACE] != _ICC_SPACE_OF_MODE[mode]:
        return None
    try:
        hdr_space = _hdr_space_in(profile)
        if hdr_space:
            return partial(_picture_to_srgb, space=hdr_space)
        transform = _build_transform(profile, mode)
        if mode == "CMYK":
            return transform.apply
        strip = _test_strip(mode)
        converted = np.asarray(transform.apply(strip), int)
    except MALFORMED:  # Viewers ignore a broken profile, and so do we.
        return None
    change = np.abs(converted - np.asarray(strip.convert("RGB")))
    if change.max() <= _ROUNDING_LEVELS:
        return None
    if mode == "RGB":
        return transform.apply
    grey_levels = converted[0, :, 1].tolist()
    return lambda picture: picture.convert("L").point(grey_levels)


# What a picture's `info` says

_NUMBERS_KEY = "nclx_profile"  # Where pillow-heif puts H.273's numbers, as we do for other formats.


def colour_info(format_name: str, file: IO[bytes]) -> dict[Any, Any]:
    """Return what Pillow leaves out of a picture's `info` about its colours."""
    with suppress(*MALFORMED):
        if format_name == "AVIF":
            return {_NUMBERS_KEY: heif_header(file).info[_NUMBERS_KEY]}
        if format_name == "PNG":
            return _png_colour_info(file)
    return {}


def _png_colour_info(file: IO[bytes]) -> dict[str, Any]:
    for chunk in png_chunks(file):
        if chunk.kind == b"IDAT":
            break
        if chunk.kind == b"cICP":
            numbers = _COLOUR_NUMBERS.parse(chunk.read(file, _COLOUR_NUMBERS.size))
            return {
                _NUMBERS_KEY: {
                    "color_primaries": numbers.primaries,
                    "transfer_characteristics": numbers.curve,
                },
                "icc_profile": None,  # In PNG, the numbers overrule a profile.
            }
    return {}


def conversion_for(mode: str, info: Mapping[Any, Any]) -> Conversion | None:
    """Return what converts a picture with this `mode` and `info`, or None if it is sRGB already.

    The conversion takes the picture in L, RGB or CMYK.
    """
    if mode in ("1", "LAB"):  # Pillow converts Lab itself.
        return None
    is_grey = mode.startswith(("L", "I", "F"))
    space = SRGB
    numbers = info.get(_NUMBERS_KEY)
    if numbers:
        primaries = SRGB_PRIMARIES if is_grey else numbers["color_primaries"]
        space = ColourSpace.from_numbers(primaries, numbers["transfer_characteristics"])
    profile = info.get("icc_profile")
    if profile and isinstance(profile, bytes) and not space.is_hdr:
        if is_grey:
            return _profile_conversion(profile, "L")
        return _profile_conversion(profile, "CMYK" if mode == "CMYK" else "RGB")
    if space == SRGB:
        return None
    return partial(_picture_to_srgb, space=space)
