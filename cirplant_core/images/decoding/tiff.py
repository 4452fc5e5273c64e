"""The kinds of TIFF that Pillow misreads or refuses. libtiff gives us their bare samples."""

from contextlib import suppress
from typing import IO, NamedTuple

import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag

from ..containers import Size
from ..faults import MALFORMED
from ..formats import CheckSize
from ..tags import Tags, read_directory, tag_number, tag_value
from .colour import LINEAR_SRGB, Floats
from .pixels import UPRIGHT, add_alpha, eight_bit_picture, shrink_samples, srgb_picture, upright

# Values of PhotometricInterpretation, and Pillow's mode for each.
_WHITE_IS_ZERO = 0
_GREY = 1
_RGB = 2
_CMYK = 5
_LAB = 8
_MODES = {_WHITE_IS_ZERO: "L", _GREY: "L", _RGB: "RGB", _CMYK: "CMYK", _LAB: "LAB"}

# Values of SampleFormat.
_UNSIGNED = 1
_FLOAT = 3

# Values of Compression.
_UNCOMPRESSED = 1
_JPEG_COMPRESSIONS = (6, 7)

# Values of PlanarConfiguration.
_INTERLEAVED = 1
_PLANAR = 2

# Values of ExtraSamples.
_UNSPECIFIED = 0
_PREMULTIPLIED_ALPHA = 1
_STRAIGHT_ALPHA = 2

_MOST_CHANNELS = 6
# In light, 1 is white. Floats that are mostly above this are counts, as from a microscope.
_LEAST_COUNT = 4
# Lab in floats has L from 0 to 100, and a and b from -128 to 127.
_LAB_OFFSETS = np.array([0, 128, 128])
_LAB_RANGES = np.array([100, 255, 255])


class TiffLayout(NamedTuple):
    """How a TIFF's samples are stored."""

    tags: Tags
    photometric: int
    channels: int
    bits: int
    sample_format: int
    compression: int
    is_planar: bool

    @property
    def mode(self) -> str:
        return _MODES[self.photometric]

    @property
    def is_float(self) -> bool:
        return self.sample_format == _FLOAT


def _integer(tags: Tags, tag: int, default: int) -> int:
    return int(tag_number(tags, tag, default))


def unusual_layout(file: IO[bytes]) -> TiffLayout | None:
    """Return the layout of a TIFF that we must decode, or None for one that is left to Pillow."""
    with suppress(*MALFORMED):
        tags = read_directory(file)
        layout = TiffLayout(
            tags=tags,
            photometric=_integer(tags, Tag.PhotometricInterpretation, _GREY),
            channels=_integer(tags, Tag.SamplesPerPixel, 1),
            bits=_integer(tags, Tag.BitsPerSample, 1),
            sample_format=_integer(tags, Tag.SampleFormat, _UNSIGNED),
            compression=_integer(tags, Tag.Compression, _UNCOMPRESSED),
            is_planar=_integer(tags, Tag.PlanarConfiguration, _INTERLEAVED) == _PLANAR,
        )
        if _we_can_decode(layout) and _pillow_fails_on(layout):
            return layout
    return None


def _we_can_decode(layout: TiffLayout) -> bool:
    return (
        layout.photometric in _MODES
        and Image.getmodebands(layout.mode) <= layout.channels <= _MOST_CHANNELS
        and layout.compression not in _JPEG_COMPRESSIONS
        and layout.sample_format in (_UNSIGNED, _FLOAT)
        and layout.bits in (8, 16, 32, 64)
    )


def _pillow_fails_on(layout: TiffLayout) -> bool:
    is_inverted_or_lab = layout.photometric in (_WHITE_IS_ZERO, _LAB)
    # Pillow unpacks uncompressed planes itself, and takes each for plain bytes.
    has_bare_planes = layout.is_planar and layout.compression == _UNCOMPRESSED
    return (
        layout.is_float
        or (layout.bits > 8 and (is_inverted_or_lab or has_bare_planes or layout.channels == 2))
        or (layout.bits > 16 and layout.channels > 1)
        or (has_bare_planes and is_inverted_or_lab)
        or (layout.is_planar and layout.photometric == _LAB)
    )


def decode_unusual_tiff(
    data: bytes, layout: TiffLayout, side: int, check_size: CheckSize
) -> Image.Image:
    """Return the picture upright. Its `info` has any profile that is still to be applied."""
    tags = layout.tags
    size = Size(_integer(tags, Tag.ImageWidth, 0), _integer(tags, Tag.ImageLength, 0))
    check_size(size)
    tile_size = Size(_integer(tags, Tag.TileWidth, 0), _integer(tags, Tag.TileLength, 0))
    check_size(tile_size)

    signal = _read_signal(data, layout, size, side)
    colours, extras = np.split(signal, [Image.getmodebands(layout.mode)], axis=-1)
    extra_kind = _integer(tags, Tag.ExtraSamples, _UNSPECIFIED)
    alpha_channels = 1 if extra_kind in (_PREMULTIPLIED_ALPHA, _STRAIGHT_ALPHA) else 0
    alpha = extras[..., :alpha_channels]
    if extra_kind == _PREMULTIPLIED_ALPHA and alpha.size:
        colours = colours / alpha.clip(1e-6)

    picture = _to_picture(colours, layout)
    add_alpha(picture, alpha)
    return upright(picture, _integer(tags, Tag.Orientation, UPRIGHT))


def _read_signal(data: bytes, layout: TiffLayout, size: Size, side: int) -> Floats:
    """Return the samples shrunk, and from 0 to 1 unless they were stored as floats."""
    import imagecodecs

    has_planes = layout.is_planar and layout.channels > 1
    shape = [size.height, size.width]
    if has_planes:
        shape.insert(0, layout.channels)
    elif layout.channels > 1:
        shape.append(layout.channels)
    number_kind = "f" if layout.is_float else "u"
    # Given the array to fill, libtiff cannot decode more than the size that was checked.
    samples = np.empty(shape, f"{number_kind}{layout.bits // 8}")
    imagecodecs.tiff_decode(data, index=0, out=samples)
    if has_planes:
        samples = np.moveaxis(samples, 0, -1)
    if layout.photometric == _LAB and not layout.is_float:
        sign_bit = 1 << (layout.bits - 1)
        samples[..., 1:3] ^= sign_bit  # TIFF's a and b are signed, and Pillow's are offset.
    white = 1 if layout.is_float else 2**layout.bits - 1
    return shrink_samples(samples, side) / white


def _to_picture(colours: Floats, layout: TiffLayout) -> Image.Image:
    is_linear_light = False
    if layout.is_float:
        if layout.mode == "LAB":
            colours = (colours + _LAB_OFFSETS) / _LAB_RANGES
        elif np.median(colours) > _LEAST_COUNT:
            colours = colours / colours.max()
        else:
            is_linear_light = layout.mode in ("L", "RGB")
    if layout.photometric == _WHITE_IS_ZERO:
        colours = 1 - colours
    profile = tag_value(layout.tags, Tag.InterColorProfile)
    if is_linear_light:
        return srgb_picture(colours, LINEAR_SRGB, profile)
    picture = eight_bit_picture(colours, layout.mode)
    picture.info["icc_profile"] = profile
    return picture
