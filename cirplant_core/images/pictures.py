"""One file -> upright sRGB pixels and its metadata, or a reason why not."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from ..errors import CirplantError, first_line
from .decoding.colour import colour_info, conversion_for
from .decoding.jxl import jxl_picture
from .decoding.orientation import upright
from .decoding.raw import raw_picture
from .decoding.repair import repaired
from .decoding.samples import shrink_factor
from .decoding.tiff import unusual_layout, unusual_tiff
from .faults import MALFORMED, raise_if_passing
from .formats import CheckSize, format_of_file, open_as
from .formats import UnreadableImage as UnreadableImage
from .jpeg_xmp import LONGEST_PART, with_extended_packet

MAX_PIXELS = 250_000_000
MAX_SIDE = 100_000  # Each row costs memory of its own, however few pixels it has.
MAX_BYTES = 2**31
THUMBNAIL_SIDE = 400
WEB_SIDE = 1600
# Twice the encoders' input, so that decoding a JPEG at reduced size does not move its vector.
WORKING_SIDE = 448
SUFFIXES = frozenset(
    ".jpg .jpeg .jpe .jfif .png .webp .heic .heif .hif .avif .jxl .gif .bmp .tif .tiff "
    ".psd .jp2 .j2k .jpf .jpx .tga".split()
)


def decode(data: bytes, side: int, *, max_pixels: int = MAX_PIXELS) -> Image.Image:
    """The picture, shrunk cheaply where it is far larger than `side` pixels each way.

    UnreadableImage is a verdict on the file. A passing failure, such as MemoryError, is not.
    """
    if not data:
        raise UnreadableImage("the file is empty; restore it or delete it")
    if not (name := format_of_file(io.BytesIO(data))):
        raise UnreadableImage("not an image in a format we read; convert it to JPEG or PNG")

    def check_size(size: tuple[int, int]) -> None:
        if size[0] * size[1] > max_pixels:
            raise UnreadableImage(
                f"{size[0]}×{size[1]} is over the limit of "
                f"{max_pixels // 10**6} megapixels; save a smaller copy"
            )
        if max(size) > MAX_SIDE:
            raise UnreadableImage(
                f"{size[0]}×{size[1]} is over the limit of {MAX_SIDE:,} pixels a side; "
                "save a smaller copy"
            )

    def pixels(data: bytes) -> Image.Image:
        return upright_rgb(_opened(name, data, side, check_size), side)

    try:
        try:
            return pixels(data)
        except (OSError, SyntaxError, ValueError) as error:
            raise_if_passing(error)
            if (second_try := repaired(name, data, check_size)) is None:
                raise
        return pixels(second_try)
    except Image.DecompressionBombError as error:
        raise UnreadableImage(
            f"too many pixels for Pillow's {name} reader; save it as JPEG, or save a smaller copy"
        ) from error
    except MALFORMED as error:
        raise_if_passing(error)
        raise UnreadableImage(
            f"truncated or damaged ({first_line(error)}); restore it from a backup"
        ) from error


def _opened(name: str, data: bytes, side: int, check_size: CheckSize) -> Image.Image:
    if name == "RAW":
        return raw_picture(data, side, check_size)
    if name == "JXL":
        return jxl_picture(data, side, check_size)
    if name == "TIFF" and (layout := unusual_layout(io.BytesIO(data))):
        return unusual_tiff(data, layout, side, check_size)
    image = open_as(name, data)
    check_size(image.size)
    image.info |= colour_info(name, io.BytesIO(data))
    image.draft(None, (side, side))
    return image


def upright_rgb(image: Image.Image, side: int) -> Image.Image:
    """A copy in sRGB that carries no metadata."""
    to_srgb = conversion_for(image.mode, image.info)
    image.load()
    image = upright(image)
    if image.mode.startswith("I") or image.mode == "F":
        image = _eight_bit(image)
    if image.has_transparency_data:
        page = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(page, image.convert("RGBA"))
    # These can be shrunk first, which spares time and memory.
    if image.mode not in ("L", "RGB") and not (image.mode == "CMYK" and to_srgb):
        image = image.convert("RGB")
    if (factor := shrink_factor(image.size, side)) > 1:
        image = image.reduce(factor)
    image = (to_srgb(image) if to_srgb else image).convert("RGB")
    image.info = {}
    return image


def _eight_bit(image: Image.Image) -> Image.Image:
    # Pillow's own conversion clips at 255, which turns a 16-bit picture white.
    values = np.nan_to_num(np.asarray(image, dtype=np.float32))
    white = 65535 if image.mode.startswith("I;16") else max(float(values.max()), 1.0)
    return Image.fromarray((values * (255 / white)).clip(0, 255).round().astype(np.uint8))


def read_bytes(path: Path) -> bytes:
    if path.stat().st_size > MAX_BYTES:
        raise UnreadableImage(f"over the limit of {MAX_BYTES // 2**30} GB; save a smaller copy")
    return path.read_bytes()


def load(path: Path, side: int) -> Image.Image:
    try:
        return decode(read_bytes(path), side)
    except OSError as error:
        raise CirplantError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except UnreadableImage as error:
        raise CirplantError(f"Cannot use {path}: {error}.") from error


def to_jpeg(image: Image.Image, side: int, *, quality: int = 85, xmp: bytes = b"") -> bytes:
    """At most `side` pixels each way, with no metadata but the packet `xmp`."""
    if max(image.size) > side:
        image = image.copy()
        image.thumbnail((side, side))
    encoded = io.BytesIO()
    if len(xmp) > LONGEST_PART:
        image.save(encoded, "JPEG", quality=quality, xmp=b"")
        return with_extended_packet(encoded.getvalue(), xmp)
    image.save(encoded, "JPEG", quality=quality, xmp=xmp)
    return encoded.getvalue()


def web_copy(path: Path, side: int = WEB_SIDE, *, xmp: bytes = b"") -> bytes:
    return to_jpeg(load(path, side), side, xmp=xmp)


def web_copy_of_bytes(data: bytes) -> bytes:
    return to_jpeg(decode(data, WEB_SIDE), WEB_SIDE)
