"""Opening a picture under our own limit on its size.

Pillow refuses more than 179 megapixels unless its limit is raised for the whole process, which
would also unguard the program that imports us. So its readers are called directly. Those for
TIFF and GIF apply the limit again inside, and are overridden there, which is why requirements.txt
caps Pillow's version.
"""

import io
import re
from collections.abc import Callable
from typing import IO, Any

import pillow_heif
from PIL import (
    AvifImagePlugin,
    BmpImagePlugin,
    GifImagePlugin,
    Image,
    Jpeg2KImagePlugin,
    JpegImagePlugin,
    PngImagePlugin,
    PsdImagePlugin,
    TgaImagePlugin,
    TiffImagePlugin,
    WebPImagePlugin,
)

from ..errors import CirplantError
from .signatures import (
    JXL_CODESTREAM,
    JXL_CONTAINER,
    SIGNATURE_BYTES,
    has_raw_signature,
    is_raw_tiff,
)

CheckSize = Callable[[tuple[int, int]], None]  # Raises UnreadableImage if it is over the limit.

_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "WEBP": rb"RIFF....WEBPVP8[ LX]",
    "AVIF": rb"....ftyp(avi[fs]|m[is]f1)",
    "HEIF": rb"....ftyp(hei[cxms]|hev[cxms]|m[is]f1)",
    "GIF": rb"GIF8[79]a",
    "BMP": rb"BM",
    "TIFF": rb"(II|MM)(\*\0|\0\*)|II\+\0|MM\0\+",
    "PSD": rb"8BPS\0\x01",
    "JPEG 2000": rb"\0\0\0\x0cjP  \r\n\x87\n|\xff\x4f\xff\x51",
    # TGA has no signature, so this is a header with a known kind of picture, palette and depth.
    "TGA": rb".(\0[\x02\x03\x0a\x0b]\0{4}.|\x01[\x01\x09]....[\x10\x18\x20]).{8}[\x08\x10\x18\x20]",
}

pillow_heif.register_heif_opener()


class UnreadableImage(CirplantError):
    """The message is the reason alone; callers add which file it was."""


class _Tiff(TiffImagePlugin.TiffImageFile):
    def load_prepare(self) -> None:
        # Pillow applies its limit only when it has to allocate the pixels itself.
        stored = self.tag_v2[TiffImagePlugin.IMAGEWIDTH], self.tag_v2[TiffImagePlugin.IMAGELENGTH]
        self.im = Image.new(self.mode, stored, None).im
        super().load_prepare()


class _Gif(GifImagePlugin.GifImageFile):
    # Pillow applies its limit when it prepares to erase a frame. We read only the first.
    disposal_method: Any = property(lambda self: 0, lambda self, method: None)


_READERS: dict[str, Callable[[IO[bytes]], Image.Image]] = {
    "JPEG": JpegImagePlugin.JpegImageFile,
    "PNG": PngImagePlugin.PngImageFile,
    "WEBP": WebPImagePlugin.WebPImageFile,
    "AVIF": AvifImagePlugin.AvifImageFile,
    "HEIF": pillow_heif.HeifImageFile,
    "GIF": _Gif,
    "BMP": BmpImagePlugin.BmpImageFile,
    "TIFF": _Tiff,
    "PSD": PsdImagePlugin.PsdImageFile,
    "JPEG 2000": Jpeg2KImagePlugin.Jpeg2KImageFile,
    "TGA": TgaImagePlugin.TgaImageFile,
}


def formats_of(head: bytes) -> list[str]:
    """The formats whose signature the first bytes of a file carry."""
    if has_raw_signature(head):
        return ["RAW"]
    if head.startswith((JXL_CODESTREAM, JXL_CONTAINER)):
        return ["JXL"]
    return [name for name, start in _SIGNATURES.items() if re.match(start, head, re.DOTALL)]


def format_of(data: bytes) -> str | None:
    formats = formats_of(data[:SIGNATURE_BYTES])
    # AVIF's test also accepts HEIF's generic brand, which its decoder then refuses.
    return "HEIF" if "HEIF" in formats and b"avif" not in data[:64] else next(iter(formats), None)


def format_of_file(file: IO[bytes]) -> str | None:
    """Looks past the signature, to tell a RAW file that is built as a TIFF."""
    name = format_of(file.read(SIGNATURE_BYTES))
    return "RAW" if name == "TIFF" and is_raw_tiff(file) else name


def heif_header(file: IO[bytes]) -> pillow_heif.HeifFile:
    """libheif also reads AVIF's header, and unlike Pillow it leaves the pixels on the disk."""
    return pillow_heif.HeifFile(file, lazy_read=True, filename=getattr(file, "name", None))


def open_file(name: str, file: IO[bytes]) -> Image.Image:
    """Reads the header alone. The caller must check the size before it loads the pixels."""
    file.seek(0)
    return _READERS[name](file)


def open_as(name: str, data: bytes) -> Image.Image:
    return open_file(name, io.BytesIO(data))
