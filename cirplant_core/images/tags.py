"""The directories of tags that TIFF, EXIF and most RAW files share."""

from collections.abc import Mapping
from contextlib import suppress
from typing import IO, Any

from PIL import ExifTags, TiffImagePlugin

from .containers import read_at
from .faults import MALFORMED

Tags = Mapping[int, Any]

_BIG_TIFF = 43
_MOST_DIRECTORIES = 16


def directory(file: IO[bytes], offset: int | None = None) -> TiffImagePlugin.ImageFileDirectory_v2:
    """The first directory, or the one at `offset`."""
    head = read_at(file, 0, 16)
    if head[2] != _BIG_TIFF:  # Olympus and Panasonic put numbers of their own where TIFF has 42.
        head = head[:2] + (b"*\0" if head[:2] == b"II" else b"\0*") + head[4:8]
    tags = TiffImagePlugin.ImageFileDirectory_v2(head)
    file.seek(tags.next if offset is None else offset)
    tags.load(file)
    return tags


def linked(file: IO[bytes], tags: Tags, pointer: int) -> Tags:
    with suppress(*MALFORMED):
        return directory(file, numbers(tags, pointer)[0])
    return {}


def value(tags: Tags, tag: int) -> Any:
    with suppress(*MALFORMED):  # Values are unpacked only now, and may be malformed.
        return tags.get(tag)
    return None


def stored_bytes(tags: Tags, tag: int) -> bytes:
    """Whatever type the writer claimed for them."""
    if not isinstance(tags, TiffImagePlugin.ImageFileDirectory_v2):
        return b""
    return TiffImagePlugin.ImageFileDirectory_v1.from_v2(tags).tagdata.get(tag, b"")


def numbers(tags: Tags, tag: int) -> tuple[Any, ...]:
    """Pillow gives a single value now bare and now in a tuple."""
    found = value(tags, tag)
    return () if found is None else tuple(found) if isinstance(found, tuple | bytes) else (found,)


def text(tags: Tags, tag: int) -> str:
    found = value(tags, tag)
    if isinstance(found, tuple) and found:
        found = found[0]
    if isinstance(found, bytes):
        found = found.decode("latin-1")
    return found.partition("\0")[0].strip() if isinstance(found, str) else ""


def picture_directories(file: IO[bytes]) -> list[Tags]:
    """The first directory and those below it, where a RAW file keeps its sensor's data."""
    first = directory(file)
    found: list[Tags] = [first]
    for offset in numbers(first, ExifTags.Base.SubIFDs)[:_MOST_DIRECTORIES]:
        with suppress(*MALFORMED):
            found.append(directory(file, offset))
    return found
