"""XMP that is too long for one segment of a JPEG, which the standard calls extended XMP."""

import hashlib
import struct
from collections.abc import Iterable

STANDARD_PREFIX = b"http://ns.adobe.com/xap/1.0/\0"
EXTENDED_PREFIX = b"http://ns.adobe.com/xmp/extension/\0"
LONGEST_PART = 65_000
_PART_HEAD = struct.Struct(">32sII")  # The whole's MD5 in hex, its length, and this part's offset.
_POINTER = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    b'<rdf:Description rdf:about="" xmlns:xmpNote="http://ns.adobe.com/xmp/note/" '
    b'xmpNote:HasExtendedXMP="%s"/></rdf:RDF></x:xmpmeta>'
)


def extended_packet(standard: bytes, segments: Iterable[bytes]) -> bytes:
    """The one that the standard packet points to. An editor may have left older ones behind."""
    parts = {}
    for segment in segments:
        content = segment.removeprefix(EXTENDED_PREFIX)
        digest, _, offset = _PART_HEAD.unpack_from(content)
        if digest in standard:
            parts[offset] = content[_PART_HEAD.size :]
    return b"".join(parts[offset] for offset in sorted(parts))


def with_extended_packet(jpeg: bytes, packet: bytes) -> bytes:
    """`jpeg` has no XMP yet, and begins with a JFIF segment, which must stay first."""
    digest = hashlib.md5(packet, usedforsecurity=False).hexdigest().upper().encode()
    contents = [STANDARD_PREFIX + _POINTER % digest]
    for offset in range(0, len(packet), LONGEST_PART):
        head = _PART_HEAD.pack(digest, len(packet), offset)
        contents.append(EXTENDED_PREFIX + head + packet[offset : offset + LONGEST_PART])
    segments = (b"\xff\xe1" + (len(each) + 2).to_bytes(2) + each for each in contents)
    after_jfif = 4 + int.from_bytes(jpeg[4:6])
    return jpeg[:after_jfif] + b"".join(segments) + jpeg[after_jfif:]
