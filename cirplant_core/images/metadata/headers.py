"""Where each format keeps its size, its EXIF tags and its XMP packet."""

import io
import struct
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO

from PIL import ExifTags
from PIL.ExifTags import Base as Tag

from .. import signatures
from ..containers import (
    LARGEST_METADATA,
    Chunk,
    boxes,
    jpeg_segments,
    png_chunks,
    png_text,
    read_at,
    webp_chunks,
)
from ..faults import MALFORMED
from ..formats import format_of, heif_header, open_file
from ..jpeg_xmp import EXTENDED_PREFIX, STANDARD_PREFIX, extended_packet
from ..jxl_header import jxl_header
from ..tags import Tags, directory, linked, numbers, picture_directories, stored_bytes, value
from .iptc import Datasets, iptc_datasets

_EXIF_PREFIX = b"Exif\0\0"
_JPEG_FRAMES = {bytes([marker]) for marker in range(0xC0, 0xD0)} - {b"\xc4", b"\xc8", b"\xcc"}
_PHOTOSHOP_PREFIX = b"Photoshop 3.0\0"
_LONGEST_DATE = 80
_CR3_TAGS = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")
_CR3_XMP = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
_EXIF_SIZE = Tag.ExifImageWidth, Tag.ExifImageHeight
_RAF_CROPPED_SIZE = 0x111
_RW2_BORDERS, _RW2_PREVIEW = (4, 5, 6, 7), 0x2E


@dataclass
class Header:
    is_picture: bool = False
    size: tuple[int, int] | None = None  # As stored.
    orientation: int | None = None  # Where the format has its own, which overrules EXIF's.
    main: Tags = field(default_factory=dict)
    exif: Tags = field(default_factory=dict)
    gps: Tags = field(default_factory=dict)
    xmp: bytes = b""
    extended_xmp: bytes = b""  # What did not fit in a JPEG's first packet.
    iptc: Datasets = field(default_factory=dict)
    created: str = ""  # PNG's Creation Time.

    def add_tags(self, file: IO[bytes]) -> None:
        with suppress(*MALFORMED):
            main = directory(file)
            self.main = self.main or main
            self.exif = self.exif or linked(file, main, ExifTags.IFD.Exif)
            self.gps = self.gps or linked(file, main, ExifTags.IFD.GPSInfo)

    def add_exif(self, data: bytes | None) -> None:
        if data:
            self.add_tags(io.BytesIO(data.removeprefix(_EXIF_PREFIX).removeprefix(_EXIF_PREFIX)))


def _jpeg(file: IO[bytes], header: Header, start: int = 0) -> None:
    xmp_parts = []
    resources = []  # Photoshop's, which may run on through several segments.
    for segment in jpeg_segments(file, start):
        if segment.kind in _JPEG_FRAMES:
            height, width = struct.unpack(">xHH", segment.read(file, 5))
            header.size = width, height
        elif segment.kind == b"\xe1":
            content = segment.read(file)
            if content.startswith(_EXIF_PREFIX):
                header.add_exif(content)
            elif content.startswith(STANDARD_PREFIX):
                header.xmp = content.removeprefix(STANDARD_PREFIX)
            elif content.startswith(EXTENDED_PREFIX):
                xmp_parts.append(content)
        elif segment.kind == b"\xed":
            resources.append(segment.read(file).removeprefix(_PHOTOSHOP_PREFIX))
    header.iptc |= iptc_datasets(b"".join(resources))
    header.extended_xmp = extended_packet(header.xmp, xmp_parts)


def _png(file: IO[bytes], header: Header) -> None:
    # Pillow reaches the chunks that follow the pixels only by decoding those.
    for chunk in png_chunks(file):
        if chunk.kind == b"IHDR":
            header.size = struct.unpack(">II", chunk.read(file, 8))
        elif chunk.kind == b"eXIf":
            header.add_exif(chunk.read(file))
        elif chunk.kind in (b"tEXt", b"zTXt", b"iTXt"):
            with suppress(*MALFORMED):
                keyword, text = png_text(chunk.kind, chunk.read(file))
                if keyword == b"XML:com.adobe.xmp":
                    header.xmp = text
                elif keyword == b"Creation Time":
                    header.created = text[:_LONGEST_DATE].decode("latin-1")
                elif keyword == b"Raw profile type exif":  # As ImageMagick writes it.
                    header.add_exif(bytes.fromhex(text.split(b"\n", 3)[3].decode()))


def _webp(file: IO[bytes], header: Header) -> None:
    for chunk in webp_chunks(file):
        start = int.from_bytes(chunk.read(file, 10), "little")
        if chunk.kind == b"VP8X":
            header.size = (start >> 32 & 0xFFFFFF) + 1, (start >> 56) + 1
        elif chunk.kind == b"VP8L":
            header.size = (start >> 8 & 0x3FFF) + 1, (start >> 22 & 0x3FFF) + 1
        elif chunk.kind == b"VP8 ":
            header.size = start >> 48 & 0x3FFF, start >> 64 & 0x3FFF
        elif chunk.kind == b"EXIF":
            header.add_exif(chunk.read(file))
        elif chunk.kind == b"XMP ":
            header.xmp = chunk.read(file)


def _heif(file: IO[bytes], header: Header) -> None:
    picture = heif_header(file)
    header.size, header.orientation = picture.size, 1
    header.xmp = picture.info.get("xmp") or b""
    header.add_exif(picture.info.get("exif"))


def _jxl(file: IO[bytes], header: Header) -> None:
    header.size, header.orientation = jxl_header(file)[:2]
    if read_at(file, 0, 2) == signatures.JXL_CODESTREAM:
        return
    for box in boxes(file):
        kind = box.read(file, 4) if box.kind == b"brob" else box.kind
        if kind in (b"Exif", b"xml "):
            with suppress(*MALFORMED):
                content = _unpacked(file, box)
                if kind == b"Exif":
                    header.add_exif(content[4 + int.from_bytes(content[:4]) :])
                else:
                    header.xmp = content


def _unpacked(file: IO[bytes], box: Chunk) -> bytes:
    if box.kind != b"brob":
        return box.read(file)
    import imagecodecs

    return bytes(imagecodecs.brotli_decode(box.read(file)[4:], out=LARGEST_METADATA))


def _size_in(tags: Tags) -> tuple[int, int]:
    sides = numbers(tags, Tag.DefaultCropSize) or (
        numbers(tags, Tag.ImageWidth) + numbers(tags, Tag.ImageLength)
    )
    return (int(sides[0]), int(sides[1])) if len(sides) == 2 else (0, 0)


def _tiff(file: IO[bytes], header: Header) -> None:
    header.add_tags(file)
    packet = value(header.main, Tag.XMLPacket) or b""
    packet = packet[0] if isinstance(packet, tuple) else packet
    header.xmp = packet.encode("latin-1") if isinstance(packet, str) else bytes(packet)
    header.size = max(map(_size_in, picture_directories(file)))
    header.iptc = iptc_datasets(stored_bytes(header.main, Tag.IPTCNAA))


def _cr3(file: IO[bytes], header: Header) -> None:
    for box in boxes(file):
        if box.kind == b"uuid" and box.read(file, 16) == _CR3_XMP:
            header.xmp = box.read(file)[16:]
        for inner in boxes(file, box.start, box.end) if box.kind == b"moov" else ():
            if inner.kind == b"uuid" and inner.read(file, 16) == _CR3_TAGS:
                for part in boxes(file, inner.start + 16, inner.end):
                    if name := {b"CMT1": "main", b"CMT2": "exif", b"CMT4": "gps"}.get(part.kind):
                        setattr(header, name, directory(io.BytesIO(part.read(file))))
    header.size = _size_in(header.main)


def _raf(file: IO[bytes], header: Header) -> None:
    preview, _, records = struct.unpack(">III", read_at(file, 84, 12))
    _jpeg(file, header, preview)
    header.size = None  # That was the preview's.
    for _ in range(min(int.from_bytes(read_at(file, records, 4)), 256)):
        tag, length = struct.unpack(">HH", file.read(4))
        content = file.read(length)
        if tag == _RAF_CROPPED_SIZE:
            header.size = struct.unpack(">HH", content)[::-1]


def _raw(file: IO[bytes], header: Header) -> None:
    head = read_at(file, 0, 12)
    if head.startswith(signatures.RAF):
        return _raf(file, header)
    if head.endswith(signatures.CR3_BRAND):
        return _cr3(file, header)
    _tiff(file, header)
    if head.startswith(signatures.RW2):
        _jpeg(io.BytesIO(value(header.main, _RW2_PREVIEW) or b""), header)
        header.size = None
        top, left, bottom, right = (numbers(header.main, tag)[0] for tag in _RW2_BORDERS)
        header.size = right - left, bottom - top
    elif head[8:10] == b"CR":  # A CR2's first directory describes its preview.
        width, height = (numbers(header.exif, tag)[0] for tag in _EXIF_SIZE)
        header.size = int(width), int(height)
    return None


_READERS: dict[str, Callable[[IO[bytes], Header], None]] = {
    "JPEG": _jpeg,
    "PNG": _png,
    "WEBP": _webp,
    "HEIF": _heif,
    "AVIF": _heif,
    "JXL": _jxl,
    "TIFF": _tiff,
    "RAW": _raw,
}


def read_header(file: IO[bytes]) -> Header:
    """As much as can be read before the first fault."""
    header = Header()
    with suppress(*MALFORMED):
        name = format_of(file.read(signatures.SIGNATURE_BYTES))
        header.is_picture = name is not None
        if name in _READERS:
            _READERS[name](file, header)
        elif name:
            header.size = open_file(name, file).size
    return header
