"""Telling RAW, JPEG XL and video files by their content."""

import re
from contextlib import suppress
from typing import IO

from PIL.ExifTags import Base as Tag

from .faults import MALFORMED
from .tags import Tags, numbers, picture_directories

SIGNATURE_BYTES = 600  # Four packets of an MPEG transport stream begin within these.
RAW_SUFFIXES = frozenset(".arw .cr2 .cr3 .dng .nef .nrw .orf .pef .raf .rw2 .rwl .sr2 .srw".split())

JXL_CODESTREAM = b"\xff\x0a"
JXL_CONTAINER = b"\0\0\0\x0cJXL \r\n\x87\n"
RAF = b"FUJIFILM"
RW2 = b"IIU\0"
CR3_BRAND = b"ftypcrx "
_RAW = re.compile(rb"FUJIFILM|IIU\0|IIR[OS]|MMOR|II\*\0....CR\x02|....ftypcrx ", re.DOTALL)

_SENSOR_DATA = {32803, 34892}  # The photometric interpretations "colour filter array", "linear raw"
_MAKERS_COMPRESSIONS = {32767, 32769, 32770, 32772, 34713, 65535}  # Sony, Samsung, Nikon, Pentax

_STILL_BRANDS = {b"mif1", b"mif2", b"msf1", b"miaf", b"avif", b"avis", b"crx ", b"jxl "}
_STILL_BRANDS |= {b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx"}
_SOUND_BRANDS = (b"M4A ", b"M4B ", b"M4P ")
_MATROSKA = b"\x1a\x45\xdf\xa3"
_VIDEO = re.compile(
    rb"RIFF....AVI |\0\0\x01\xba|FLV\x01"  # AVI, MPEG, Flash
    rb"|....(moov|mdat)|\0\0\0\x08wide"  # QuickTime from before it had brands
    rb"|(G.{187}){3}G|(....G.{187}){3}....G",  # Transport streams, and AVCHD's
    re.DOTALL,
)


def has_raw_signature(head: bytes) -> bool:
    """DNG, NEF and ARW have none: they begin as any TIFF does."""
    return bool(_RAW.match(head))


def holds_sensor_data(tags: Tags) -> bool:
    return bool(
        _SENSOR_DATA.intersection(numbers(tags, Tag.PhotometricInterpretation))
        or _MAKERS_COMPRESSIONS.intersection(numbers(tags, Tag.Compression))
    )


def is_raw_tiff(file: IO[bytes]) -> bool:
    # Make and DNGVersion prove nothing, since editors copy them into the TIFFs that they export.
    with suppress(*MALFORMED):
        return any(map(holds_sensor_data, picture_directories(file)))
    return False


def is_video(head: bytes) -> bool:
    """`head` is the first SIGNATURE_BYTES of a file."""
    if head[4:8] == b"ftyp":
        brands = {head[at : at + 4] for at in range(8, min(int.from_bytes(head[:4]), 256), 4)}
        return not brands & _STILL_BRANDS and head[8:12] not in _SOUND_BRANDS
    # Text can have a G every 188 bytes, or "moov" as its second word, but it has no zero byte.
    return head.startswith(_MATROSKA) or (b"\0" in head and bool(_VIDEO.match(head)))
