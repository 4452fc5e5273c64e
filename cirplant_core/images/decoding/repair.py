"""A second try for files that Pillow refuses although all their pixels are there.

Pillow's own switch, LOAD_TRUNCATED_IMAGES, is process-wide and also accepts half a picture.
"""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from PIL import ExifTags, Image

from ..containers import (
    MARKER_BYTES,
    PNG_CHECKSUM_BYTES,
    PNG_CHUNK_HEAD,
    PNG_SIGNATURE_BYTES,
    SEGMENT_HEAD,
    START_OF_SCAN,
    Layout,
    app1_segment,
)
from ..faults import MALFORMED
from ..formats import CheckSize, open_bytes
from .pixels import orientation_of

_JPEG_MARKER = re.compile(rb"\xff(?P<kind>[\xc0-\xcf\xd9-\xfe])")
_END_OF_IMAGE = b"\xff\xd9"
_APPLICATION_DATA = bytes(range(0xE0, 0xF0))  # The kinds of segment from APP0 to APP15.
_COLOUR_SEGMENTS = (b"JFIF", b"Adobe", b"ICC_PROFILE")
_SHORTEST_COLOUR_SEGMENT = 16
_FREQUENCIES = 64  # In each block of each channel.
_READ_AHEAD = 8  # Bytes that libjpeg fetches beyond those that it needs.
_NOISE = bytes(range(255)) * 16  # 255 would start a marker.

_PNG_LENGTH_BYTES = 4  # A chunk begins with these, and its kind follows.
_PNG_PIXELS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
_PNG_COLOURS_OR_ORIENTATION = re.compile(
    rb"iCCP|eXIf|(tE|zT|iT)Xt(Raw profile type exif|XML:com\.adobe\.xmp)"
)


def repair(format_name: str, data: bytes, check_size: CheckSize) -> bytes | None:
    """Return a file without what may have tripped Pillow, or None for a format with no repair.

    If pixels are missing, the result still fails to decode.
    """
    if format_name == "JPEG":
        return _repair_jpeg(data, check_size)
    if format_name == "PNG":
        return _repair_png(data)
    return None


class _Segment(NamedTuple):
    kind: bytes
    start: int  # At its marker.
    end: int


class _ScanCoverage(NamedTuple):
    """What a scan of a progressive JPEG brings. These fields end its segment."""

    first_frequency: int
    last_frequency: int
    bit_range: int  # Its low four bits count the bits that later scans still have to bring.


_SCAN_COVERAGE = Layout(_ScanCoverage, "BBB")


def _repair_jpeg(data: bytes, check_size: CheckSize) -> bytes:
    data = _jpeg_with_plain_metadata(data)
    header = open_bytes("JPEG", data)
    check_size(header.size)
    if data.endswith(_END_OF_IMAGE):
        return data
    # Given an end marker, libjpeg paints whatever is missing grey. So the file counts as whole only
    # if two different endings give the same pixels.
    body = data.removesuffix(b"\xff")
    if not header.info.get("progressive"):  # This kind needs no marker at all.
        ended = body + bytes(_READ_AHEAD)
        ended_otherwise = body + _NOISE[-_READ_AHEAD:]
    elif _has_every_scan(body, len(header.getbands())):
        ended = body + _END_OF_IMAGE
        ended_otherwise = body + _NOISE + _END_OF_IMAGE
    else:
        return data
    return ended if _pixels_hash(ended) == _pixels_hash(ended_otherwise) else data


def _all_segments(data: bytes) -> Iterator[_Segment]:
    """Yield a JPEG's segments, also those between its scans, however much junk lies between."""
    marker = _JPEG_MARKER.search(data)
    while marker and marker[0] != _END_OF_IMAGE:
        length = int.from_bytes(data[marker.end() : marker.start() + SEGMENT_HEAD.size])
        segment = _Segment(marker["kind"], marker.start(), marker.end() + length)
        yield segment
        marker = _JPEG_MARKER.search(data, segment.end)


def _jpeg_with_plain_metadata(data: bytes) -> bytes:
    """Keep only the metadata that decides the colours, and write the orientation afresh."""
    kept = []
    exif_holder = Image.new("1", (1, 1))
    for segment in _all_segments(data):
        if segment.kind == START_OF_SCAN:
            kept.append(data[segment.start :])
            break
        content = data[segment.start + SEGMENT_HEAD.size : segment.end]
        is_long_enough = segment.end - segment.start >= _SHORTEST_COLOUR_SEGMENT
        decides_colours = content.startswith(_COLOUR_SEGMENTS) and is_long_enough
        if segment.kind not in _APPLICATION_DATA or decides_colours:
            kept.append(data[segment.start : segment.end])
        elif content.startswith(b"Exif"):
            exif_holder.info.setdefault("exif", content)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation_of(exif_holder)
    start_of_image = data[:MARKER_BYTES]
    return b"".join([start_of_image, app1_segment(exif.tobytes()), *kept])


def _has_every_scan(data: bytes, channel_count: int) -> bool:
    """Whether a progressive JPEG's scans bring every channel's frequencies to their last bit."""
    finished: set[tuple[int, int]] = set()
    for segment in _all_segments(data):
        if segment.kind != START_OF_SCAN or segment.end >= len(data):
            continue
        coverage_start = segment.end - _SCAN_COVERAGE.size
        coverage = _SCAN_COVERAGE.parse(data, coverage_start)
        if coverage.bit_range & 0x0F:
            continue
        # After a byte that counts the channels come two for each: its id, and its tables.
        channels_start = segment.start + SEGMENT_HEAD.size + 1
        channel_ids = data[channels_start:coverage_start:2]
        for channel in channel_ids[:channel_count]:
            for frequency in range(coverage.first_frequency, coverage.last_frequency + 1):
                finished.add((channel, frequency))
    return len(finished) == _FREQUENCIES * channel_count


def _pixels_hash(jpeg: bytes) -> bytes:
    return hashlib.sha256(open_bytes("JPEG", jpeg).tobytes()).digest()


def _repair_png(data: bytes) -> bytes:
    """Keep the pixels, and those chunks about colours and orientation that Pillow can read."""
    kept = [data[:PNG_SIGNATURE_BYTES]]
    tried = set()
    for chunk in _whole_png_chunks(data):
        if chunk.startswith(_PNG_PIXELS, _PNG_LENGTH_BYTES):
            kept.append(chunk)
            continue
        kind = _PNG_COLOURS_OR_ORIENTATION.match(chunk, _PNG_LENGTH_BYTES)
        if kind and kind[0] not in tried:
            tried.add(kind[0])
            signature_and_header = b"".join(kept[:2])
            if _pillow_opens(signature_and_header + chunk):
                kept.append(chunk)
    return b"".join(kept)


def _whole_png_chunks(data: bytes) -> Iterator[bytes]:
    """Yield each chunk with its head and its checksum, even if its kind is garbled."""
    start = PNG_SIGNATURE_BYTES
    while start < len(data):
        length = int.from_bytes(data[start : start + _PNG_LENGTH_BYTES])
        end = start + PNG_CHUNK_HEAD.size + length + PNG_CHECKSUM_BYTES
        yield data[start:end]
        start = end


def _pillow_opens(start_of_png: bytes) -> bool:
    """Pillow reads all chunks up to the first pixels when it opens a file, so none need follow."""
    head_of_pixels = bytes(_PNG_LENGTH_BYTES) + b"IDAT"
    with suppress(*MALFORMED):
        open_bytes("PNG", start_of_png + head_of_pixels)
        return True
    return False
