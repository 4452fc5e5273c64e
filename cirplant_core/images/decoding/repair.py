"""A second try for files that Pillow refuses although all their pixels are there.

Pillow's own switch, LOAD_TRUNCATED_IMAGES, is process-wide and also accepts half a picture.
"""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress

from PIL import ExifTags, Image

from ..faults import MALFORMED
from ..formats import CheckSize, open_as
from .orientation import orientation_of

_JPEG_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")
_END_OF_IMAGE = b"\xff\xd9"
_START_OF_SCAN = 0xDA
_APPLICATION_DATA = range(0xE0, 0xF0)
_DECIDES_COLOURS = (b"JFIF", b"Adobe", b"ICC_PROFILE")
_SHORTEST_COLOUR_SEGMENT = 16
_READ_AHEAD = 8  # Bytes that libjpeg fetches beyond those that it needs.
_NOISE = bytes(range(255)) * 16  # 255 would start a marker.

_PNG_SIGNATURE_BYTES = 8
_PNG_PIXELS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
_PNG_COLOURS_OR_ORIENTATION = re.compile(
    rb"iCCP|eXIf|(tE|zT|iT)Xt(Raw profile type exif|XML:com\.adobe\.xmp)"
)


def _segments(data: bytes) -> Iterator[tuple[int, int, int]]:
    """A JPEG's segments: each one's marker, start and end."""
    end = 0
    while (found := _JPEG_MARKER.search(data, end)) and found[0] != _END_OF_IMAGE:
        start = found.start()
        end = found.end() + int.from_bytes(data[start + 2 : start + 4])
        yield found[0][1], start, end


def _jpeg_with_plain_metadata(data: bytes) -> bytes:
    """Only what decides the colours is kept, and the orientation is written afresh."""
    kept, metadata = [], Image.new("1", (1, 1))
    for marker, start, end in _segments(data):
        if marker == _START_OF_SCAN:
            kept.append(data[start:])
            break
        content = data[start + 4 : end]
        colours = content.startswith(_DECIDES_COLOURS) and end - start >= _SHORTEST_COLOUR_SEGMENT
        if marker not in _APPLICATION_DATA or colours:
            kept.append(data[start:end])
        elif content.startswith(b"Exif"):
            metadata.info.setdefault("exif", content)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation_of(metadata)
    written = exif.tobytes()
    return b"".join([data[:2], b"\xff\xe1", (len(written) + 2).to_bytes(2), written, *kept])


def _has_every_scan(data: bytes, channels: int) -> bool:
    """Whether a progressive JPEG's scans bring all 64 frequencies to their last bit."""
    finished: set[tuple[int, int]] = set()
    for marker, start, end in _segments(data):
        if marker == _START_OF_SCAN and end < len(data):
            first, last, bits = data[end - 3 : end]
            if bits % 16 == 0:
                components = data[start + 5 : end - 3 : 2][:channels]
                finished |= {(c, number) for c in components for number in range(first, last + 1)}
    return len(finished) == 64 * channels


def _pixels_hash(data: bytes) -> bytes:
    return hashlib.sha256(open_as("JPEG", data).tobytes()).digest()


def _repair_jpeg(data: bytes, check_size: CheckSize) -> bytes:
    data = _jpeg_with_plain_metadata(data)
    header = open_as("JPEG", data)
    check_size(header.size)
    if data.endswith(_END_OF_IMAGE):
        return data
    # Given an end marker, libjpeg paints whatever is missing grey. So the file counts as whole only
    # if two different endings give the same pixels.
    body = data.removesuffix(b"\xff")
    if not header.info.get("progressive"):
        ending, other = bytes(_READ_AHEAD), _NOISE[-_READ_AHEAD:]  # These need no marker at all.
    elif _has_every_scan(body, len(header.getbands())):
        ending, other = _END_OF_IMAGE, _NOISE + _END_OF_IMAGE
    else:
        return data
    return body + ending if _pixels_hash(body + ending) == _pixels_hash(body + other) else data


def _is_readable(header: bytes, chunk: bytes) -> bool:
    """Pillow reads all chunks up to the first pixels when it opens a file."""
    with suppress(*MALFORMED):
        open_as("PNG", header + chunk + bytes(4) + b"IDAT")
        return True
    return False


def _repair_png(data: bytes) -> bytes:
    """The pixels, and those chunks about colours and orientation that Pillow can read."""
    kept, tried, start = [data[:_PNG_SIGNATURE_BYTES]], set(), _PNG_SIGNATURE_BYTES
    while start < len(data):
        chunk = data[start : start + 12 + int.from_bytes(data[start : start + 4])]
        start += len(chunk)
        if chunk[4:8] in _PNG_PIXELS:
            kept.append(chunk)
        elif (kind := _PNG_COLOURS_OR_ORIENTATION.match(chunk, 4)) and kind[0] not in tried:
            tried.add(kind[0])
            if _is_readable(b"".join(kept[:2]), chunk):
                kept.append(chunk)
    return b"".join(kept)


def repaired(name: str, data: bytes, check_size: CheckSize) -> bytes | None:
    """The file without what may have tripped Pillow. If pixels are missing, it still fails."""
    if name == "JPEG":
        return _repair_jpeg(data, check_size)
    return _repair_png(data) if name == "PNG" else None
