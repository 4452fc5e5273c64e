"""Where each format keeps its size, its EXIF tags, its XMP packet and its IPTC fields."""

import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO, NamedTuple

from PIL import ExifTags
from PIL.ExifTags import Base as Tag

from ..containers import (
    APP1,
    APP13,
    EXTENDED_XMP_PREFIX,
    LARGEST_METADATA,
    XMP_PREFIX,
    BitReader,
    Chunk,
    Layout,
    PngText,
    Size,
    boxes,
    extended_xmp,
    jpeg_segments,
    png_chunks,
    png_text,
    read_at,
    webp_chunks,
)
from ..decoding.pixels import UPRIGHT
from ..faults import MALFORMED
from ..formats import JXL_CODESTREAM, SIGNATURE_BYTES, format_of, heif_header, open_file
from ..jxl_header import jxl_header
from ..tags import (
    Tags,
    linked_directory,
    picture_directories,
    read_directory,
    tag_bytes,
    tag_numbers,
    tag_value,
)

# The values of each field that describes the picture, by its number. IPTC calls them datasets.
IptcFields = dict[int, list[bytes]]

_EXIF_PREFIX = b"Exif\0\0"


@dataclass
class Header:
    """A file's metadata, found but not yet interpreted."""

    is_picture: bool = False
    size: Size | None = None  # As stored.
    orientation: int | None = None  # Where the format has its own, which overrules EXIF's.
    main: Tags = field(default_factory=dict)  # The first directory, which leads to the next two.
    exif: Tags = field(default_factory=dict)
    gps: Tags = field(default_factory=dict)
    xmp: bytes = b""
    extended_xmp: bytes = b""  # What did not fit in a JPEG's first packet.
    iptc: IptcFields = field(default_factory=dict)
    created: str = ""  # PNG's Creation Time.

    def add_tags(self, file: IO[bytes]) -> None:
        """Take from a TIFF structure each directory that is still missing."""
        with suppress(*MALFORMED):
            main = read_directory(file)
            self.main = self.main or main
            self.exif = self.exif or linked_directory(file, main, ExifTags.IFD.Exif)
            self.gps = self.gps or linked_directory(file, main, ExifTags.IFD.GPSInfo)

    def add_exif(self, data: bytes | None) -> None:
        """Like `add_tags`, for a block of EXIF. Its prefix may be missing, or doubled."""
        if data:
            structure = data.removeprefix(_EXIF_PREFIX).removeprefix(_EXIF_PREFIX)
            self.add_tags(io.BytesIO(structure))


def read_header(file: IO[bytes]) -> Header:
    """Return as much of a file's header as can be read before the first fault."""
    header = Header()
    with suppress(*MALFORMED):
        format_name = format_of(file.read(SIGNATURE_BYTES))
        header.is_picture = format_name is not None
        if format_name in _READERS:
            _READERS[format_name](file, header)
        elif format_name:
            header.size = Size(*open_file(format_name, file).size)
    return header


# IPTC, which JPEG and TIFF files hold


class _IptcHead(NamedTuple):
    marker: int
    record: int
    number: int
    length: int


_IPTC_HEAD = Layout(_IptcHead, ">BBBH")
_IPTC_MARKER = 0x1C
_DESCRIPTION_RECORD = 2
_PHOTOSHOP_IPTC_RESOURCE = b"8BIM\4\4"
_RESOURCE_SIZE_BYTES = 4


def _iptc_fields(data: bytes) -> IptcFields:
    """`data` is the fields themselves, or Photoshop's resources, one of which holds them."""
    fields: IptcFields = {}
    position = _start_of_iptc(data)
    while position + _IPTC_HEAD.size <= len(data):
        head = _IPTC_HEAD.parse(data, position)
        if head.marker != _IPTC_MARKER:
            break
        start = position + _IPTC_HEAD.size
        position = start + head.length
        if head.record == _DESCRIPTION_RECORD:
            fields.setdefault(head.number, []).append(data[start:position])
    return fields


def _start_of_iptc(data: bytes) -> int:
    resource = data.find(_PHOTOSHOP_IPTC_RESOURCE)
    if resource < 0:
        return 0
    # The resource's name follows a byte that gives its length. The two are padded to an even one.
    name_start = resource + len(_PHOTOSHOP_IPTC_RESOURCE)
    name_bytes = 1 + int.from_bytes(data[name_start : name_start + 1])
    return name_start + name_bytes + name_bytes % 2 + _RESOURCE_SIZE_BYTES


# JPEG


class _HeightAndWidth(NamedTuple):
    height: int
    width: int

    def size(self) -> Size:
        return Size(self.width, self.height)


_JPEG_FRAME = Layout(_HeightAndWidth, ">xHH")
# The segments that start a frame. Three others have their kinds in the same range.
_JPEG_FRAME_KINDS = {bytes([kind]) for kind in range(0xC0, 0xD0)} - {b"\xc4", b"\xc8", b"\xcc"}
_PHOTOSHOP_PREFIX = b"Photoshop 3.0\0"


def _read_jpeg(file: IO[bytes], header: Header, start: int = 0) -> None:
    xmp_parts = []
    resources = []  # Photoshop's, which may run on through several segments.
    for segment in jpeg_segments(file, start):
        if segment.kind in _JPEG_FRAME_KINDS:
            header.size = _JPEG_FRAME.parse(segment.read(file, _JPEG_FRAME.size)).size()
        elif segment.kind == APP1:
            content = segment.read(file)
            if content.startswith(_EXIF_PREFIX):
                header.add_exif(content)
            elif content.startswith(XMP_PREFIX):
                header.xmp = content.removeprefix(XMP_PREFIX)
            elif content.startswith(EXTENDED_XMP_PREFIX):
                xmp_parts.append(content)
        elif segment.kind == APP13:
            resources.append(segment.read(file).removeprefix(_PHOTOSHOP_PREFIX))
    header.iptc |= _iptc_fields(b"".join(resources))
    header.extended_xmp = extended_xmp(header.xmp, xmp_parts)


# PNG

_PNG_SIZE = Layout(Size, ">II")
_LONGEST_DATE = 80


def _read_png(file: IO[bytes], header: Header) -> None:
    # Pillow reaches the chunks that follow the pixels only by decoding those.
    for chunk in png_chunks(file):
        if chunk.kind == b"IHDR":
            header.size = _PNG_SIZE.parse(chunk.read(file, _PNG_SIZE.size))
        elif chunk.kind == b"eXIf":
            header.add_exif(chunk.read(file))
        elif chunk.kind in (b"tEXt", b"zTXt", b"iTXt"):
            with suppress(*MALFORMED):
                _add_png_text(header, png_text(chunk.kind, chunk.read(file)))


def _add_png_text(header: Header, entry: PngText) -> None:
    if entry.keyword == b"XML:com.adobe.xmp":
        header.xmp = entry.text
    elif entry.keyword == b"Creation Time":
        header.created = entry.text[:_LONGEST_DATE].decode("latin-1")
    elif entry.keyword == b"Raw profile type exif":
        # ImageMagick writes three lines of heading, and then the bytes in hex.
        in_hex = entry.text.split(b"\n", 3)[3]
        header.add_exif(bytes.fromhex(in_hex.decode()))


# WebP

_WEBP_SIZE_BYTES = 10  # Every kind of chunk that has the size has it within these.


def _read_webp(file: IO[bytes], header: Header) -> None:
    for chunk in webp_chunks(file):
        if chunk.kind in (b"VP8X", b"VP8L", b"VP8 "):
            header.size = _webp_size(chunk.kind, chunk.read(file, _WEBP_SIZE_BYTES))
        elif chunk.kind == b"EXIF":
            header.add_exif(chunk.read(file))
        elif chunk.kind == b"XMP ":
            header.xmp = chunk.read(file)


def _webp_size(kind: bytes, content: bytes) -> Size:
    bits = BitReader(content.ljust(_WEBP_SIZE_BYTES, b"\0"))
    if kind == b"VP8X":  # The extended format's canvas.
        bits.skip(32)  # Its flags.
        return Size(width=bits.read(24) + 1, height=bits.read(24) + 1)
    if kind == b"VP8L":  # A lossless picture.
        bits.skip(8)  # Its signature.
        return Size(width=bits.read(14) + 1, height=bits.read(14) + 1)
    bits.skip(48)  # A lossy picture's frame tag and start code.
    width = bits.read(14)
    bits.skip(2)  # Its scale.
    return Size(width, height=bits.read(14))


# HEIF and AVIF


def _read_heif(file: IO[bytes], header: Header) -> None:
    picture = heif_header(file)
    header.size = Size(*picture.size)
    header.orientation = UPRIGHT  # libheif has turned the size already.
    header.xmp = picture.info.get("xmp") or b""
    header.add_exif(picture.info.get("exif"))


# JPEG XL

_COMPRESSED_BOX = b"brob"  # It holds another box's kind, and then that box's content in Brotli.
_BOX_KIND_BYTES = 4
_EXIF_OFFSET_BYTES = 4  # An Exif box begins by saying how many further bytes to skip.


def _read_jxl(file: IO[bytes], header: Header) -> None:
    picture = jxl_header(file)
    header.size = picture.size
    header.orientation = picture.orientation
    if read_at(file, 0, len(JXL_CODESTREAM)) == JXL_CODESTREAM:  # It has no boxes.
        return
    for box in boxes(file):
        kind = box.read(file, _BOX_KIND_BYTES) if box.kind == _COMPRESSED_BOX else box.kind
        with suppress(*MALFORMED):
            if kind == b"Exif":
                content = _jxl_box_content(file, box)
                offset = int.from_bytes(content[:_EXIF_OFFSET_BYTES])
                header.add_exif(content[_EXIF_OFFSET_BYTES + offset :])
            elif kind == b"xml ":
                header.xmp = _jxl_box_content(file, box)


def _jxl_box_content(file: IO[bytes], box: Chunk) -> bytes:
    content = box.read(file)
    if box.kind != _COMPRESSED_BOX:
        return content
    import imagecodecs

    return bytes(imagecodecs.brotli_decode(content[_BOX_KIND_BYTES:], out=LARGEST_METADATA))


# TIFF


def _read_tiff(file: IO[bytes], header: Header) -> None:
    header.add_tags(file)
    packet = tag_value(header.main, Tag.XMLPacket) or b""
    if isinstance(packet, tuple):
        packet = packet[0]
    header.xmp = packet.encode("latin-1") if isinstance(packet, str) else bytes(packet)
    header.size = max(map(_size_in, picture_directories(file)))
    header.iptc = _iptc_fields(tag_bytes(header.main, Tag.IPTCNAA))


def _size_in(tags: Tags) -> Size:
    """Return the size that a directory gives, or zeros."""
    sides = tag_numbers(tags, Tag.DefaultCropSize)
    if not sides:
        sides = tag_numbers(tags, Tag.ImageWidth) + tag_numbers(tags, Tag.ImageLength)
    if len(sides) != 2:
        return Size(0, 0)
    return Size(*map(int, sides))


# RAW files


class _RafOffsets(NamedTuple):
    preview: int
    preview_length: int
    records: int


class _RafRecordHead(NamedTuple):
    tag: int
    length: int


_RAF_OFFSETS = Layout(_RafOffsets, ">III")
_RAF_OFFSETS_START = 84
_RAF_COUNT_BYTES = 4
_RAF_RECORD_HEAD = Layout(_RafRecordHead, ">HH")
_RAF_SIZE = Layout(_HeightAndWidth, ">HH")
_RAF_CROPPED_SIZE_TAG = 0x111
_MOST_RAF_RECORDS = 256

_UUID_BYTES = 16
_CR3_TAGS_UUID = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")
_CR3_XMP_UUID = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")

_RW2_BORDER_TAGS = (4, 5, 6, 7)  # Top, left, bottom and right.
_RW2_PREVIEW_TAG = 0x2E


def _read_raw(file: IO[bytes], header: Header) -> None:
    signature = read_at(file, 0, 12)
    if signature.startswith(b"FUJIFILM"):
        _read_raf(file, header)
    elif signature.endswith(b"ftypcrx "):
        _read_cr3(file, header)
    elif signature.startswith(b"IIU\0"):
        _read_rw2(file, header)
    elif signature.startswith(b"CR", 8):
        _read_cr2(file, header)
    else:
        _read_tiff(file, header)


def _read_raf(file: IO[bytes], header: Header) -> None:
    """Fujifilm keeps its metadata in the preview, and its size in a list of records."""
    offsets = _RAF_OFFSETS.parse(read_at(file, _RAF_OFFSETS_START, _RAF_OFFSETS.size))
    _read_jpeg(file, header, offsets.preview)
    header.size = None  # That was the preview's.
    count = int.from_bytes(read_at(file, offsets.records, _RAF_COUNT_BYTES))
    for _ in range(min(count, _MOST_RAF_RECORDS)):
        record = _RAF_RECORD_HEAD.parse(file.read(_RAF_RECORD_HEAD.size))
        content = file.read(record.length)
        if record.tag == _RAF_CROPPED_SIZE_TAG:
            if len(content) != _RAF_SIZE.size:
                return
            header.size = _RAF_SIZE.parse(content).size()


def _read_cr3(file: IO[bytes], header: Header) -> None:
    """Canon's newer format has a box for each directory."""
    for box in boxes(file):
        if _has_uuid(file, box, _CR3_XMP_UUID):
            header.xmp = box.read(file)[_UUID_BYTES:]
        elif box.kind == b"moov":
            for part in _cr3_tag_boxes(file, box):
                if part.kind == b"CMT1":
                    header.main = _directory_in(file, part)
                elif part.kind == b"CMT2":
                    header.exif = _directory_in(file, part)
                elif part.kind == b"CMT4":
                    header.gps = _directory_in(file, part)
    header.size = _size_in(header.main)


def _has_uuid(file: IO[bytes], box: Chunk, uuid: bytes) -> bool:
    return box.kind == b"uuid" and box.read(file, _UUID_BYTES) == uuid


def _cr3_tag_boxes(file: IO[bytes], movie: Chunk) -> Iterator[Chunk]:
    for box in boxes(file, movie.start, movie.end):
        if _has_uuid(file, box, _CR3_TAGS_UUID):
            yield from boxes(file, box.start + _UUID_BYTES, box.end)


def _directory_in(file: IO[bytes], box: Chunk) -> Tags:
    return read_directory(io.BytesIO(box.read(file)))


def _read_rw2(file: IO[bytes], header: Header) -> None:
    """Panasonic keeps more metadata in the preview, and gives the borders in place of a size."""
    _read_tiff(file, header)
    preview = tag_value(header.main, _RW2_PREVIEW_TAG) or b""
    _read_jpeg(io.BytesIO(preview), header)
    header.size = None  # That was the preview's, and must not stay if the borders are missing.
    top, left, bottom, right = (tag_numbers(header.main, tag)[0] for tag in _RW2_BORDER_TAGS)
    header.size = Size(right - left, bottom - top)


def _read_cr2(file: IO[bytes], header: Header) -> None:
    """In Canon's older format, the first directory describes the preview."""
    _read_tiff(file, header)
    width = tag_numbers(header.exif, Tag.ExifImageWidth)[0]
    height = tag_numbers(header.exif, Tag.ExifImageHeight)[0]
    header.size = Size(int(width), int(height))


_READERS: dict[str, Callable[[IO[bytes], Header], None]] = {
    "JPEG": _read_jpeg,
    "PNG": _read_png,
    "WEBP": _read_webp,
    "HEIF": _read_heif,
    "AVIF": _read_heif,
    "JXL": _read_jxl,
    "TIFF": _read_tiff,
    "RAW": _read_raw,
}
