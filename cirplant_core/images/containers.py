"""Walking the parts of a file without reading those that hold the pixels."""

import io
import zlib
from collections.abc import Iterator
from typing import IO, NamedTuple

LARGEST_METADATA = 2**26
_PNG_SIGNATURE_BYTES = 8
_START_OF_SCAN = 0xDA


class Chunk(NamedTuple):
    """Where the content of a box, chunk or segment lies."""

    kind: bytes
    start: int
    end: int

    def read(self, file: IO[bytes], limit: int = LARGEST_METADATA) -> bytes:
        return read_at(file, self.start, min(max(self.end - self.start, 0), limit))


def read_at(file: IO[bytes], start: int, length: int) -> bytes:
    file.seek(start)
    return file.read(length)


def boxes(file: IO[bytes], start: int = 0, end: int | None = None) -> Iterator[Chunk]:
    """One level of an ISO media file: HEIF, AVIF, CR3 or JPEG XL."""
    end = file.seek(0, io.SEEK_END) if end is None else end
    while start + 8 <= end and len(head := read_at(file, start, 16)) >= 8:
        length, content = int.from_bytes(head[:4]), start + 8
        if length == 1:
            length, content = int.from_bytes(head[8:]), start + 16
        elif length == 0:
            length = end - start
        if start + length < content:
            return
        yield Chunk(head[4:8], content, min(start + length, end))
        start += length


def png_chunks(file: IO[bytes]) -> Iterator[Chunk]:
    start = _PNG_SIGNATURE_BYTES
    while len(head := read_at(file, start, 8)) == 8 and head[4:].isalpha():
        end = start + 8 + int.from_bytes(head[:4])
        yield Chunk(head[4:], start + 8, end)
        start = end + 4


def png_text(kind: bytes, content: bytes) -> tuple[bytes, bytes]:
    """The keyword and the text of a tEXt, zTXt or iTXt chunk."""
    keyword, _, text = content.partition(b"\0")
    is_packed = kind == b"zTXt" or (kind == b"iTXt" and text[:1] == b"\1")
    if kind == b"iTXt":  # After two flags come a language and a translated keyword.
        text = text[2:].split(b"\0", 2)[-1]
    elif kind == b"zTXt":
        text = text[1:]
    return keyword, zlib.decompressobj().decompress(text, LARGEST_METADATA) if is_packed else text


def webp_chunks(file: IO[bytes]) -> Iterator[Chunk]:
    start = 12
    while len(head := read_at(file, start, 8)) == 8 and head[4:] != bytes(4):
        end = start + 8 + int.from_bytes(head[4:], "little")
        yield Chunk(head[:4], start + 8, end)
        start = end + end % 2


def jpeg_segments(file: IO[bytes], start: int = 0) -> Iterator[Chunk]:
    """Those before the pixels, of the JPEG that begins at `start`."""
    start += 2
    while len(head := read_at(file, start, 64)) >= 4 and head[:2] != bytes([255, _START_OF_SCAN]):
        if head[0] != 255 or head[1] in (0, 255):  # Padding, which decoders skip as well.
            if (marker := head.find(255, 1)) < 0:
                return
            start += marker
            continue
        end = start + 2 + int.from_bytes(head[2:4])
        yield Chunk(head[1:2], start + 4, end)
        start = end
