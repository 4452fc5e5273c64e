"""The parts that image files are made of, found without reading those that hold the pixels."""

import hashlib
import io
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any, Generic, NamedTuple, TypeVar

Record = TypeVar("Record", bound=tuple[Any, ...])

LARGEST_METADATA = 2**26  # Bytes.


class Layout(Generic[Record]):
    """How the fields of the NamedTuple `record` are stored. `form` is in `struct`'s notation."""

    def __init__(self, record: Callable[..., Record], form: str) -> None:
        self._record = record
        self._struct = struct.Struct(form)
        self.size = self._struct.size

    def parse(self, data: bytes, offset: int = 0) -> Record:
        """Return the record at `offset`. Raises struct.error if the data is too short."""
        return self._record(*self._struct.unpack_from(data, offset))

    def pack(self, record: Record) -> bytes:
        """Return a record's bytes."""
        return self._struct.pack(*record)


class BitReader:
    """Reads fields that are not whole bytes, from the lowest bit of the first byte onward."""

    def __init__(self, data: bytes) -> None:
        self._unread = int.from_bytes(data, "little")
        self._bits_left = 8 * len(data)

    def read(self, count: int) -> int:
        """Return the next `count` bits as a number. Raises EOFError if there are fewer."""
        self._bits_left -= count
        if self._bits_left < 0:
            raise EOFError
        number = self._unread & ((1 << count) - 1)
        self._unread >>= count
        return number

    def skip(self, count: int) -> None:
        """Pass over `count` bits."""
        self.read(count)

    def flag(self) -> bool:
        """Return whether the next bit is set."""
        return bool(self.read(1))


class Size(NamedTuple):
    width: int
    height: int


class Chunk(NamedTuple):
    """Where the content of a box, chunk or segment lies in its file."""

    kind: bytes
    start: int
    end: int

    def read(self, file: IO[bytes], limit: int = LARGEST_METADATA) -> bytes:
        """Return the content, or its first `limit` bytes."""
        length = max(self.end - self.start, 0)
        return read_at(file, self.start, min(length, limit))


def read_at(file: IO[bytes], start: int, length: int) -> bytes:
    """Return up to `length` bytes from `start` on."""
    file.seek(start)
    return file.read(length)


# ISO media files: HEIF, AVIF, CR3 and JPEG XL


class _LengthAndKind(NamedTuple):
    length: int
    kind: bytes


_BOX_HEAD = Layout(_LengthAndKind, ">I4s")  # The length includes this head.
_LENGTH_TO_END = 0  # This stands for "the rest of the file".
_LENGTH_FOLLOWS = 1  # This stands for a length too large for four bytes.
_LONG_LENGTH_BYTES = 8


def boxes(file: IO[bytes], start: int = 0, end: int | None = None) -> Iterator[Chunk]:
    """Yield one level of boxes, from the whole file or from between `start` and `end`."""
    if end is None:
        end = file.seek(0, io.SEEK_END)
    while start + _BOX_HEAD.size <= end:
        data = read_at(file, start, _BOX_HEAD.size + _LONG_LENGTH_BYTES)
        if len(data) < _BOX_HEAD.size:
            return
        head = _BOX_HEAD.parse(data)
        content_start = start + _BOX_HEAD.size
        if head.length == _LENGTH_FOLLOWS:
            box_end = start + int.from_bytes(data[_BOX_HEAD.size :])
            content_start += _LONG_LENGTH_BYTES
        elif head.length == _LENGTH_TO_END:
            box_end = end
        else:
            box_end = start + head.length
        if box_end < content_start:
            return
        yield Chunk(head.kind, content_start, min(box_end, end))
        start = box_end


# PNG

PNG_SIGNATURE_BYTES = 8
PNG_CHUNK_HEAD = Layout(_LengthAndKind, ">I4s")  # The length is the content's alone.
PNG_CHECKSUM_BYTES = 4  # These follow each chunk's content.


class PngText(NamedTuple):
    keyword: bytes
    text: bytes


def png_chunks(file: IO[bytes]) -> Iterator[Chunk]:
    """Yield a PNG's chunks, up to the first thing that is not one."""
    start = PNG_SIGNATURE_BYTES
    while True:
        data = read_at(file, start, PNG_CHUNK_HEAD.size)
        if len(data) < PNG_CHUNK_HEAD.size:
            return
        head = PNG_CHUNK_HEAD.parse(data)
        if not head.kind.isalpha():
            return
        content_start = start + PNG_CHUNK_HEAD.size
        chunk = Chunk(head.kind, content_start, content_start + head.length)
        yield chunk
        start = chunk.end + PNG_CHECKSUM_BYTES


def png_text(kind: bytes, content: bytes) -> PngText:
    """Return what a tEXt, zTXt or iTXt chunk says."""
    keyword, _, text = content.partition(b"\0")
    is_compressed = False
    if kind == b"zTXt":
        is_compressed = True
        text = text[1:]  # The first byte is the method of compression.
    elif kind == b"iTXt":
        # Before the text come a flag, the method, a language and a translated keyword.
        is_compressed = text.startswith(b"\1")
        text = text[2:].split(b"\0", 2)[-1]
    if is_compressed:
        text = zlib.decompressobj().decompress(text, LARGEST_METADATA)
    return PngText(keyword, text)


# WebP


class _KindAndLength(NamedTuple):
    kind: bytes
    length: int


_WEBP_SIGNATURE_BYTES = 12
_WEBP_CHUNK_HEAD = Layout(_KindAndLength, "<4sI")


def webp_chunks(file: IO[bytes]) -> Iterator[Chunk]:
    """Yield a WebP's chunks, up to the first empty one."""
    start = _WEBP_SIGNATURE_BYTES
    while True:
        data = read_at(file, start, _WEBP_CHUNK_HEAD.size)
        if len(data) < _WEBP_CHUNK_HEAD.size:
            return
        head = _WEBP_CHUNK_HEAD.parse(data)
        if head.length == 0:
            return
        content_start = start + _WEBP_CHUNK_HEAD.size
        chunk = Chunk(head.kind, content_start, content_start + head.length)
        yield chunk
        start = chunk.end + chunk.end % 2  # Each is padded to an even length.


# JPEG

# The kinds of segment. In the file, a marker is 0xFF and then the kind.
APP1 = b"\xe1"  # EXIF or XMP.
APP13 = b"\xed"  # Photoshop's resources.
START_OF_SCAN = b"\xda"  # The pixels follow it.
MARKER_BYTES = 2
_MARKER_START = b"\xff"
_SEARCHED_AT_ONCE = 64


class _SegmentHead(NamedTuple):
    marker_start: bytes
    kind: bytes
    length: int  # Of all but the marker.


SEGMENT_HEAD = Layout(_SegmentHead, ">ccH")


def jpeg_segments(file: IO[bytes], start: int = 0) -> Iterator[Chunk]:
    """Yield the segments before the pixels, of the JPEG that begins at `start`."""
    start += MARKER_BYTES
    while True:
        data = read_at(file, start, _SEARCHED_AT_ONCE)
        if len(data) < SEGMENT_HEAD.size:
            return
        head = SEGMENT_HEAD.parse(data)
        if head.marker_start != _MARKER_START or head.kind in (b"\0", _MARKER_START):
            # This is padding, which decoders skip as well.
            next_marker = data.find(_MARKER_START, 1)
            if next_marker < 0:
                return
            start += next_marker
            continue
        if head.kind == START_OF_SCAN:
            return
        end = start + MARKER_BYTES + head.length
        yield Chunk(head.kind, start + SEGMENT_HEAD.size, end)
        start = end


def app1_segment(content: bytes) -> bytes:
    """Return a whole segment of the kind that holds EXIF or XMP."""
    length = SEGMENT_HEAD.size - MARKER_BYTES + len(content)
    return SEGMENT_HEAD.pack(_SegmentHead(_MARKER_START, APP1, length)) + content


# XMP in a JPEG. What is too long for one segment is called extended XMP, and is stored in parts.

XMP_PREFIX = b"http://ns.adobe.com/xap/1.0/\0"
EXTENDED_XMP_PREFIX = b"http://ns.adobe.com/xmp/extension/\0"
LONGEST_XMP_PART = 65_000
_POINTER_TO_EXTENDED_XMP = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    b'<rdf:Description rdf:about="" xmlns:xmpNote="http://ns.adobe.com/xmp/note/" '
    b'xmpNote:HasExtendedXMP="%s"/></rdf:RDF></x:xmpmeta>'
)


class _XmpPartHead(NamedTuple):
    digest: bytes  # The whole packet's MD5, in hex.
    packet_length: int
    offset: int  # Of this part in the packet.


_XMP_PART_HEAD = Layout(_XmpPartHead, ">32sII")


def extended_xmp(standard_packet: bytes, segments: Iterable[bytes]) -> bytes:
    """Return the extended packet that the standard one points to, from these segments' contents."""
    parts = {}
    for segment in segments:
        content = segment.removeprefix(EXTENDED_XMP_PREFIX)
        head = _XMP_PART_HEAD.parse(content)
        if head.digest in standard_packet:  # An editor may have left an older one's parts behind.
            parts[head.offset] = content[_XMP_PART_HEAD.size :]
    return b"".join(parts[offset] for offset in sorted(parts))


def with_extended_xmp(jpeg: bytes, packet: bytes) -> bytes:
    """Return a JPEG with a long packet added. It must have no XMP yet, and begin with JFIF."""
    digest = hashlib.md5(packet, usedforsecurity=False).hexdigest().upper().encode()
    segments = [app1_segment(XMP_PREFIX + _POINTER_TO_EXTENDED_XMP % digest)]
    for offset in range(0, len(packet), LONGEST_XMP_PART):
        head = _XMP_PART_HEAD.pack(_XmpPartHead(digest, len(packet), offset))
        part = packet[offset : offset + LONGEST_XMP_PART]
        segments.append(app1_segment(EXTENDED_XMP_PREFIX + head + part))
    jfif = next(jpeg_segments(io.BytesIO(jpeg)))  # It must stay first.
    return jpeg[: jfif.end] + b"".join(segments) + jpeg[jfif.end :]
