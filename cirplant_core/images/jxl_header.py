"""A JPEG XL picture's size, depth and colour space, which its decoder does not tell us.

The fields and their order are those of ISO/IEC 18181-1.
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import IO, NamedTuple

from .containers import BitReader, Size, boxes, read_at
from .decoding.colour import SRGB_CURVE, SRGB_PRIMARIES, Point
from .formats import JXL_CODESTREAM

_HEADER_BYTES = 4096
_PIECE_NUMBER_BYTES = 4
# Width to height, by the number that stands for it. With 0, the width is stored itself.
_ASPECT_RATIOS = {
    1: Fraction(1, 1),
    2: Fraction(12, 10),
    3: Fraction(4, 3),
    4: Fraction(3, 2),
    5: Fraction(16, 9),
    6: Fraction(5, 4),
    7: Fraction(2, 1),
}

# Kinds of extra channel.
_ALPHA = 0
_SPOT_COLOUR = 2
_COLOUR_FILTER = 5
_MOST_EXTRA_CHANNELS = 8  # Each takes as much memory as a grey picture of the full size.

# Colour spaces.
_GREY = 1
_XYB = 2

_D65 = 1
_CUSTOM = 2  # In place of a known white's or known primaries' number. The points follow.


@dataclass
class JxlHeader:
    """The defaults are the format's own. A colour is given by a known number, or by its points."""

    size: Size  # As stored.
    orientation: int = 1
    bits: int = 8
    is_xyb: bool = True  # Lossy files are stored in this colour space of the format's own.
    is_grey: bool = False
    has_alpha: bool = False
    has_profile: bool = False
    white: int | Point = _D65
    primaries: int | tuple[Point, ...] = SRGB_PRIMARIES
    transfer: int | float = SRGB_CURVE  # One of H.273's numbers, or else a gamma.


class _Bits(NamedTuple):
    """A number that is stored in `width` bits, to which `offset` is added."""

    width: int
    offset: int = 0


class _FieldReader(BitReader):
    """Reads the format's types of field."""

    def number(self, *forms: int | _Bits) -> int:
        """Two bits choose one of four forms, each a constant or a count of further bits."""
        form = forms[self.read(2)]
        if isinstance(form, int):
            return form
        return form.offset + self.read(form.width)

    def enum(self) -> int:
        return self.number(0, 1, _Bits(4, 2), _Bits(6, 18))

    def point(self) -> Point:
        x = self._coordinate()
        y = self._coordinate()
        return Point(x, y)

    def _coordinate(self) -> float:
        stored = self.number(_Bits(19), _Bits(19, 2**19), _Bits(20, 2**20), _Bits(21, 2**21))
        is_negative = stored % 2
        millionths = -(stored + 1) // 2 if is_negative else stored // 2
        return millionths / 1e6


def jxl_header(file: IO[bytes]) -> JxlHeader:
    """Return a JPEG XL file's header. Raises one of MALFORMED."""
    fields = _FieldReader(_start_of_codestream(file)[len(JXL_CODESTREAM) :])
    try:
        return _read_header(fields)
    except EOFError:
        raise ValueError("the JPEG XL header is cut short") from None


def _start_of_codestream(file: IO[bytes]) -> bytes:
    """A file is a bare codestream, or boxes that hold one whole (jxlc) or in pieces (jxlp)."""
    head = read_at(file, 0, _HEADER_BYTES)
    if head.startswith(JXL_CODESTREAM):
        return head
    codestream = b""
    for box in boxes(file):
        if box.kind in (b"jxlc", b"jxlp"):
            content = box.read(file, _HEADER_BYTES + _PIECE_NUMBER_BYTES)
            codestream += content[_PIECE_NUMBER_BYTES:] if box.kind == b"jxlp" else content
        if len(codestream) >= _HEADER_BYTES:
            break
    return codestream


def _read_header(fields: _FieldReader) -> JxlHeader:
    header = JxlHeader(_read_size(fields))
    is_all_default = fields.flag()
    if is_all_default:
        return header
    has_extra_fields = fields.flag()
    if has_extra_fields:
        header.orientation = 1 + fields.read(3)
        _skip_display_hints(fields)
    header.bits = _read_depth(fields)
    fields.skip(1)  # Whether buffers of 16 bits suffice.
    channel_count = fields.number(0, 1, _Bits(4, 2), _Bits(12, 1))
    if channel_count > _MOST_EXTRA_CHANNELS:
        raise ValueError(f"{channel_count} extra channels")
    channel_kinds = [_read_extra_channel(fields) for _ in range(channel_count)]
    header.has_alpha = _ALPHA in channel_kinds
    header.is_xyb = fields.flag()
    _read_colour(fields, header)
    return header


def _read_size(fields: _FieldReader) -> Size:
    is_small = fields.flag()

    def read_side() -> int:
        if is_small:
            return 8 * (fields.read(5) + 1)
        return fields.number(_Bits(9, 1), _Bits(13, 1), _Bits(18, 1), _Bits(30, 1))

    height = read_side()
    ratio = _ASPECT_RATIOS.get(fields.read(3))
    width = int(height * ratio) if ratio else read_side()
    return Size(width, height)


def _skip_display_hints(fields: _FieldReader) -> None:
    has_display_size = fields.flag()
    if has_display_size:
        _read_size(fields)
    has_preview = fields.flag()
    if has_preview:
        _skip_preview_size(fields)
    has_animation = fields.flag()
    if has_animation:
        fields.number(100, 1000, _Bits(10, 1), _Bits(30, 1))  # Ticks a second: the numerator,
        fields.number(1, 1001, _Bits(8, 1), _Bits(10, 1))  # and the denominator.
        fields.number(0, _Bits(3), _Bits(16), _Bits(32))  # The number of loops.
        fields.skip(1)  # Whether the frames have time codes.


def _skip_preview_size(fields: _FieldReader) -> None:
    is_in_eighths = fields.flag()

    def skip_side() -> None:
        if is_in_eighths:
            fields.number(16, 32, _Bits(5, 1), _Bits(9, 33))
        else:
            fields.number(_Bits(6, 1), _Bits(8, 65), _Bits(10, 321), _Bits(12, 1345))

    skip_side()
    aspect_ratio = fields.read(3)
    if not aspect_ratio:
        skip_side()


def _read_depth(fields: _FieldReader) -> int:
    """Return the number of bits in a sample."""
    is_float = fields.flag()
    if not is_float:
        return fields.number(8, 10, 12, _Bits(6, 1))
    depth = fields.number(32, 16, 24, _Bits(6, 1))
    fields.skip(4)  # How many of them are the exponent.
    return depth


def _read_extra_channel(fields: _FieldReader) -> int:
    """Pass over the description of a channel, and return its kind."""
    is_all_default = fields.flag()
    if is_all_default:
        return _ALPHA
    kind = fields.enum()
    _read_depth(fields)
    fields.number(0, 3, 4, _Bits(3, 1))  # How much smaller than the picture it is.
    name_length = fields.number(0, _Bits(4), _Bits(5, 16), _Bits(10, 48))
    fields.skip(8 * name_length)
    if kind == _ALPHA:
        fields.skip(1)  # Whether it is premultiplied.
    elif kind == _SPOT_COLOUR:
        fields.skip(64)  # The colour, as four half floats.
    elif kind == _COLOUR_FILTER:
        fields.number(1, _Bits(2), _Bits(4, 3), _Bits(8, 19))  # The filter's channel.
    return kind


def _read_colour(fields: _FieldReader, header: JxlHeader) -> None:
    is_all_default = fields.flag()
    if is_all_default:
        return
    header.has_profile = fields.flag()
    space = fields.enum()
    header.is_grey = space == _GREY
    if header.has_profile or space == _XYB:
        return
    white = fields.enum()
    header.white = fields.point() if white == _CUSTOM else white
    if not header.is_grey:
        primaries = fields.enum()
        if primaries == _CUSTOM:
            header.primaries = tuple(fields.point() for _ in ("red", "green", "blue"))
        else:
            header.primaries = primaries
    has_gamma = fields.flag()
    header.transfer = 1e7 / fields.read(24) if has_gamma else fields.enum()
