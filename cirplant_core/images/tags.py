"""The directories of tags that TIFF, EXIF and most RAW files share.

Any tag may be missing, malformed or of the wrong type, so each reader here has an empty answer.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import IO, Any

from PIL import ExifTags
from PIL.TiffImagePlugin import ImageFileDirectory_v1, ImageFileDirectory_v2

from .containers import read_at
from .faults import MALFORMED

Tags = Mapping[int, Any]

_BIG_TIFF = 43  # The number after the byte order, where plain TIFF has 42.
_BIG_TIFF_HEAD_BYTES = 16
_MOST_DIRECTORIES = 16


def read_directory(file: IO[bytes], offset: int | None = None) -> ImageFileDirectory_v2:
    """Return the first directory, or the one at `offset`. Raises one of MALFORMED."""
    head = read_at(file, 0, _BIG_TIFF_HEAD_BYTES)
    if head[2] != _BIG_TIFF:
        # Olympus and Panasonic put numbers of their own where Pillow insists on 42.
        byte_order = head[:2]
        first_offset = head[4:8]
        forty_two = b"*\0" if byte_order == b"II" else b"\0*"
        head = byte_order + forty_two + first_offset
    tags = ImageFileDirectory_v2(head)
    file.seek(tags.next if offset is None else offset)
    tags.load(file)
    return tags


def linked_directory(file: IO[bytes], tags: Tags, pointer: int) -> Tags:
    """Return the directory that the tag `pointer` leads to."""
    with suppress(*MALFORMED):
        return read_directory(file, tag_numbers(tags, pointer)[0])
    return {}


def picture_directories(file: IO[bytes]) -> list[Tags]:
    """Return the first directory and those below it, where a RAW file keeps its sensor's data."""
    first = read_directory(file)
    directories: list[Tags] = [first]
    for offset in tag_numbers(first, ExifTags.Base.SubIFDs)[:_MOST_DIRECTORIES]:
        with suppress(*MALFORMED):
            directories.append(read_directory(file, offset))
    return directories


def tag_value(tags: Tags, tag: int) -> Any:
    """Return a tag's value as Pillow gives it, or None."""
    with suppress(*MALFORMED):  # Pillow unpacks a value only when it is asked for.
        return tags.get(tag)
    return None


def tag_bytes(tags: Tags, tag: int) -> bytes:
    """Return a tag's stored bytes, whatever type the writer claimed for them."""
    if not isinstance(tags, ImageFileDirectory_v2):
        return b""
    return ImageFileDirectory_v1.from_v2(tags).tagdata.get(tag, b"")


def tag_numbers(tags: Tags, tag: int) -> tuple[Any, ...]:
    """Return a tag's numbers. Pillow gives a single one sometimes bare, sometimes in a tuple."""
    value = tag_value(tags, tag)
    if value is None:
        return ()
    if isinstance(value, tuple | bytes):
        return tuple(value)
    return (value,)


def tag_number(tags: Tags, tag: int, default: int | None = None) -> Any:
    """Return a tag's first number, or `default`."""
    numbers = tag_numbers(tags, tag)
    return numbers[0] if numbers else default


def tag_text(tags: Tags, tag: int) -> str:
    """Return a tag's text, up to any zero byte and without the spaces around it."""
    value = tag_value(tags, tag)
    if isinstance(value, tuple) and value:
        value = value[0]
    if isinstance(value, bytes):
        value = value.decode("latin-1")
    if not isinstance(value, str):
        return ""
    return value.partition("\0")[0].strip()
