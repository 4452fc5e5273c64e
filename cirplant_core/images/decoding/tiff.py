"""The kinds of TIFF that Pillow misreads or refuses. libtiff gives us their bare samples."""

from contextlib import suppress
from typing import IO, NamedTuple

import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag

from ..faults import MALFORMED
from ..formats import CheckSize
from ..tags import Tags, directory, numbers, value
from .colour_spaces import LINEAR, ColourSpace, Floats
from .orientation import turned
from .samples import eight_bit, in_srgb, shrunk, with_alpha

_WHITE_IS_ZERO, _GREY, _RGB, _CMYK, _LAB = 0, 1, 2, 5, 8
_MODES = {_WHITE_IS_ZERO: "L", _GREY: "L", _RGB: "RGB", _CMYK: "CMYK", _LAB: "LAB"}
_UNSIGNED, _FLOAT = 1, 3
_UNCOMPRESSED, _JPEG = 1, (6, 7)
_PLANAR = 2
_PREMULTIPLIED, _STRAIGHT = 1, 2
_MOST_SAMPLES = 6
# In light, 1 is white. Floats that are mostly far above it are counts, as from a microscope.
_LEAST_COUNT = 4


class TiffLayout(NamedTuple):
    tags: Tags
    photometric: int
    samples: int
    bits: int
    is_float: bool
    is_planar: bool


def _first(tags: Tags, tag: int, default: int) -> int:
    return int(next(iter(numbers(tags, tag)), default))


def unusual_layout(file: IO[bytes]) -> TiffLayout | None:
    """None for a TIFF that is left to Pillow."""
    with suppress(*MALFORMED):
        tags = directory(file)
        photometric = _first(tags, Tag.PhotometricInterpretation, _GREY)
        samples, bits = _first(tags, Tag.SamplesPerPixel, 1), _first(tags, Tag.BitsPerSample, 1)
        kind = _first(tags, Tag.SampleFormat, _UNSIGNED)
        compression = _first(tags, Tag.Compression, _UNCOMPRESSED)
        is_planar = _first(tags, Tag.PlanarConfiguration, 1) == _PLANAR
        colours = Image.getmodebands(_MODES[photometric])
        if not colours <= samples <= _MOST_SAMPLES or compression in _JPEG:
            return None
        if kind not in (_UNSIGNED, _FLOAT) or bits not in (8, 16, 32, 64):
            return None
        inverted_or_lab = photometric in (_WHITE_IS_ZERO, _LAB)
        # Pillow unpacks uncompressed planes itself, and takes each for plain bytes.
        bare_planes = is_planar and compression == _UNCOMPRESSED
        if (
            kind == _FLOAT
            or (bits > 8 and (inverted_or_lab or bare_planes or samples == 2))
            or (bits > 16 and samples > 1)
            or (bare_planes and inverted_or_lab)
            or (is_planar and photometric == _LAB)
        ):
            return TiffLayout(tags, photometric, samples, bits, kind == _FLOAT, is_planar)
    return None


def _signal(data: bytes, layout: TiffLayout, size: tuple[int, int], side: int) -> Floats:
    """Shrunk, and from 0 to 1 unless it was stored as floats."""
    import imagecodecs

    shape: tuple[int, ...] = size[::-1]
    if layout.samples > 1:
        shape = (layout.samples, *shape) if layout.is_planar else (*shape, layout.samples)
    # Given the array to fill, libtiff cannot decode more than the size that was checked.
    samples = np.empty(shape, f"{'f' if layout.is_float else 'u'}{layout.bits // 8}")
    imagecodecs.tiff_decode(data, index=0, out=samples)
    if layout.is_planar and layout.samples > 1:
        samples = np.moveaxis(samples, 0, -1)
    if layout.photometric == _LAB and not layout.is_float:
        samples[..., 1:3] ^= 1 << layout.bits - 1  # These are signed, and Pillow's are offset.
    return shrunk(np.atleast_3d(samples), side) / (1 if layout.is_float else 2**layout.bits - 1)


def unusual_tiff(data: bytes, layout: TiffLayout, side: int, check_size: CheckSize) -> Image.Image:
    """Upright, and with the profile that is still to be applied."""
    tags, mode = layout.tags, _MODES[layout.photometric]
    size = _first(tags, Tag.ImageWidth, 0), _first(tags, Tag.ImageLength, 0)
    check_size(size)
    check_size((_first(tags, Tag.TileWidth, 0), _first(tags, Tag.TileLength, 0)))
    signal, extra = np.split(_signal(data, layout, size, side), [Image.getmodebands(mode)], axis=-1)
    extra_kind = _first(tags, Tag.ExtraSamples, 0)
    alpha = extra[..., : extra_kind in (_PREMULTIPLIED, _STRAIGHT)]
    if extra_kind == _PREMULTIPLIED and alpha.size:
        signal = signal / alpha.clip(1e-6)
    profile = value(tags, Tag.InterColorProfile)
    is_light = layout.is_float and mode in ("L", "RGB")
    if layout.is_float and mode == "LAB":
        signal = (signal + np.array([0, 128, 128])) / np.array([100, 255, 255])
    elif layout.is_float and np.median(signal) > _LEAST_COUNT:
        signal, is_light = signal / signal.max(), False
    if layout.photometric == _WHITE_IS_ZERO:
        signal = 1 - signal
    if is_light:
        picture = in_srgb(signal, ColourSpace.numbered(1, LINEAR), profile)
    else:
        picture = eight_bit(signal, mode)
        picture.info["icc_profile"] = profile
    return turned(with_alpha(picture, alpha), _first(tags, Tag.Orientation, 1))
