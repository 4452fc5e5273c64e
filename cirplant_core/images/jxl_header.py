"""A JPEG XL picture's size, depth and colour space, which its decoder does not tell us.

The fields and their order are those of ISO/IEC 18181-1.
"""

from typing import IO, NamedTuple

from .containers import boxes, read_at
from .decoding.colour_spaces import Point
from .signatures import JXL_CODESTREAM

_HEADER_BYTES = 4096
_RATIOS = {1: (1, 1), 2: (12, 10), 3: (4, 3), 4: (3, 2), 5: (16, 9), 6: (5, 4), 7: (2, 1)}
_ALPHA, _SPOT_COLOUR, _COLOUR_FILTER = 0, 2, 5
_GREY, _XYB = 1, 2
_CUSTOM = 2
_MOST_EXTRA_CHANNELS = 8  # Each takes as much memory as a grey picture of the full size.


class JxlHeader(NamedTuple):
    size: tuple[int, int]  # As stored.
    orientation: int = 1
    bits: int = 8
    is_xyb: bool = True  # Lossy files are stored in this colour space of the format's own.
    is_grey: bool = False
    has_alpha: bool = False
    has_profile: bool = False
    white: int | Point = 1
    primaries: int | tuple[Point, ...] = 1
    transfer: int | float = 13  # One of H.273's numbers, or else a gamma.


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._rest, self._left = int.from_bytes(data, "little"), 8 * len(data)

    def take(self, count: int = 1) -> int:
        self._left -= count
        if self._left < 0:
            raise ValueError("the JPEG XL header is cut short")
        taken, self._rest = self._rest & (1 << count) - 1, self._rest >> count
        return taken

    def number(self, *forms: int | tuple[int, int]) -> int:
        """Two bits choose one of four forms: a constant, or an offset and a count of bits."""
        form = forms[self.take(2)]
        return form if isinstance(form, int) else form[0] + self.take(form[1])

    def choice(self) -> int:
        return self.number(0, 1, (2, 4), (18, 6))

    def point(self) -> Point:
        x, y = (self.number((0, 19), (2**19, 19), (2**20, 20), (2**21, 21)) for _ in "xy")
        return (x >> 1 ^ -(x & 1)) / 1e6, (y >> 1 ^ -(y & 1)) / 1e6


def _size(bits: _Bits) -> tuple[int, int]:
    is_small = bits.take()

    def side() -> int:
        return 8 + 8 * bits.take(5) if is_small else bits.number((1, 9), (1, 13), (1, 18), (1, 30))

    height = side()
    ratio = _RATIOS.get(bits.take(3))
    return height * ratio[0] // ratio[1] if ratio else side(), height


def _skip_display_hints(bits: _Bits) -> None:
    if bits.take():  # A size at which to show it.
        _size(bits)
    if bits.take():  # A preview.
        forms = (16, 32, (1, 5), (33, 9)) if bits.take() else ((1, 6), (65, 8), (321, 10), (1, 12))
        bits.number(*forms)
        if not bits.take(3):
            bits.number(*forms)
    if bits.take():  # An animation.
        bits.number(100, 1000, (1, 10), (1, 30))
        bits.number(1, 1001, (1, 8), (1, 10))
        bits.number(0, (0, 3), (0, 16), (0, 32))
        bits.take()


def _depth(bits: _Bits) -> int:
    if not bits.take():
        return bits.number(8, 10, 12, (1, 6))
    depth = bits.number(32, 16, 24, (1, 6))
    bits.take(4)
    return depth


def _extra_channel(bits: _Bits) -> int:
    if bits.take():
        return _ALPHA
    kind = bits.choice()
    _depth(bits)
    bits.number(0, 3, 4, (1, 3))
    bits.take(8 * bits.number(0, (0, 4), (16, 5), (48, 10)))  # Its name.
    bits.take({_ALPHA: 1, _SPOT_COLOUR: 64}.get(kind, 0))
    if kind == _COLOUR_FILTER:
        bits.number(1, (0, 2), (3, 4), (19, 8))
    return kind


def _with_colour(header: JxlHeader, bits: _Bits) -> JxlHeader:
    if bits.take():
        return header
    has_profile, space = bits.take(), bits.choice()
    header = header._replace(has_profile=bool(has_profile), is_grey=space == _GREY)
    if has_profile or space == _XYB:
        return header
    white = bits.choice()
    header = header._replace(white=bits.point() if white == _CUSTOM else white)
    if space != _GREY:
        known = bits.choice()
        primaries = tuple(bits.point() for _ in "rgb") if known == _CUSTOM else known
        header = header._replace(primaries=primaries)
    return header._replace(transfer=1e7 / bits.take(24) if bits.take() else bits.choice())


def _codestream(file: IO[bytes]) -> bytes:
    start = read_at(file, 0, _HEADER_BYTES)
    if start.startswith(JXL_CODESTREAM):
        return start
    start = b""
    for box in boxes(file):
        if box.kind in (b"jxlc", b"jxlp"):  # The latter is a piece, after its four-byte number.
            start += box.read(file, _HEADER_BYTES + 4)[4 * (box.kind == b"jxlp") :]
        if len(start) >= _HEADER_BYTES:
            break
    return start


def jxl_header(file: IO[bytes]) -> JxlHeader:
    bits = _Bits(_codestream(file)[len(JXL_CODESTREAM) :])
    header = JxlHeader(_size(bits))
    if bits.take():  # All else has its default.
        return header
    if bits.take():
        header = header._replace(orientation=1 + bits.take(3))
        _skip_display_hints(bits)
    depth = _depth(bits)
    bits.take()
    if (count := bits.number(0, 1, (2, 4), (1, 12))) > _MOST_EXTRA_CHANNELS:
        raise ValueError(f"{count} extra channels")
    channels = [_extra_channel(bits) for _ in range(count)]
    header = header._replace(bits=depth, has_alpha=_ALPHA in channels, is_xyb=bool(bits.take()))
    return _with_colour(header, bits)
