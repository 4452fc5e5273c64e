"""What is known of a photo, and which dates and positions are believable."""

import math
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Literal, NamedTuple

from .labels import Labels, Written

Precision = Literal["second", "day", "month", "year"]
Moment = tuple[datetime, Precision]
Position = tuple[float, float]

_FIRST_PHOTOGRAPH = 1826
# What a count of zero seconds means to QuickTime, Unix and DOS.
_UNSET_CLOCKS = (datetime(1904, 1, 1), datetime(1970, 1, 1), datetime(1980, 1, 1))
_MILLENNIUM = datetime(2000, 1, 1)  # Where most cameras start after losing their battery.
_PRECISIONS: dict[int, Precision] = {1: "year", 2: "month", 3: "day"}
_FIELDS = {precision: count for count, precision in _PRECISIONS.items()}
_FARTHEST_ZONE = timedelta(hours=14, minutes=1)
_ROUNDING_DEGREES = 0.0001  # About ten metres.


class Metadata(NamedTuple):
    taken: datetime | None = None  # The local time at the camera, or the start of the period.
    precision: Precision = "second"
    latitude: float | None = None
    longitude: float | None = None
    camera: str | None = None
    width: int | None = None  # Upright, at full size.
    height: int | None = None
    labels: Labels = Labels()
    is_screenshot: bool = False  # Whether the file says so, as Apple's devices have it do.


class Facts(NamedTuple):
    """What one source says."""

    moment: Moment | None = None
    position: Position | None = None
    correction: Moment | None = None  # A date that someone set in place of the file's own.
    labels: Written = Written()


def moment_of(*fields: int) -> Moment | None:
    """From a year, and as many of month, day, hour, minute and second as are known."""
    year, month, day, hour, minute, second = (*fields, *(1, 1, 0, 0, 0)[len(fields) - 1 :])
    with suppress(ValueError):
        taken = datetime(year, month, day, hour, minute, second)
        precision = _PRECISIONS.get(len(fields), "second")
        is_unset = precision == "second" and _is_unset(taken)
        if _FIRST_PHOTOGRAPH <= year <= date.today().year + 1 and not is_unset:
            return taken, precision
    return None


def _is_unset(taken: datetime) -> bool:
    """A zero may have been turned into local time, such as 19:00 on 31 December 1969."""
    is_whole_zone = not (taken.second or taken.minute % 15)
    return is_whole_zone and any(abs(taken - zero) < _FARTHEST_ZONE for zero in _UNSET_CLOCKS)


def unless_reset(moment: Moment | None, named: Moment | None) -> Moment | None:
    """`moment`, or else the date in the file's name or folders if the clock had been reset.

    A reset clock runs on from New Year's Day. Real photos are taken then too, so it takes a name
    from a later year to overrule one.
    """
    if moment is None or moment == (_MILLENNIUM, "second"):
        return named
    taken, precision = moment
    days = 31 if taken.year in (1970, 1980, 2000) else 1
    looks_reset = precision == "second" and taken.month == 1 and taken.day <= days
    return named if looks_reset and named and named[0].year > taken.year else moment


def agree(one: Moment, other: Moment) -> bool:
    """Whether they differ by no more than a time zone, or the coarser one holds the other."""
    if fields := min((_FIELDS[p] for _, p in (one, other) if p != "second"), default=0):
        return one[0].timetuple()[:fields] == other[0].timetuple()[:fields]
    return abs(one[0] - other[0]) < _FARTHEST_ZONE


def position_of(latitude: float, longitude: float) -> Position | None:
    """A receiver without a fix writes 0, 0. NaN fails the comparisons."""
    is_on_earth = abs(latitude) <= 90 and abs(longitude) <= 180
    return (latitude, longitude) if is_on_earth and (latitude or longitude) else None


def corrected_position(own: Position | None, beside: list[Facts]) -> Position | None:
    """The first in a sidecar that is not merely a copy of the picture's own."""
    for position in filter(None, (each.position for each in beside)):
        if own is None or math.dist(position, own) > _ROUNDING_DEGREES:
            return position
    return own


def degrees(parts: list[float], hemisphere: str) -> float:
    """From degrees, and perhaps minutes and seconds."""
    if not 1 <= len(parts) <= 3:
        raise ValueError("not an angle")
    angle = sum(abs(part) / 60**place for place, part in enumerate(parts))
    return -angle if hemisphere.upper().startswith(("S", "W")) or parts[0] < 0 else angle
