"""What is known of a photo, and which dates and positions are believable."""

import math
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Literal, NamedTuple

from .labels import Labels, SourceLabels

Precision = Literal["second", "day", "month", "year"]

_FIRST_PHOTOGRAPH = 1826
# What a count of zero seconds means to QuickTime, Unix and DOS.
_UNSET_CLOCKS = (datetime(1904, 1, 1), datetime(1970, 1, 1), datetime(1980, 1, 1))
_MILLENNIUM = datetime(2000, 1, 1)  # Where most cameras start after losing their battery.
_USUAL_RESET_YEARS = (1970, 1980, 2000)
_FARTHEST_ZONE = timedelta(hours=14, minutes=1)
_ROUNDING_DEGREES = 0.0001  # About ten metres.


class Moment(NamedTuple):
    """When a photo was taken, as far as is known."""

    taken: datetime  # The local time at the camera, or the start of the period.
    precision: Precision


class Clock(NamedTuple):
    """A time of day as it was written, which may not be a valid one."""

    hour: int
    minute: int
    second: int


class Position(NamedTuple):
    latitude: float
    longitude: float


class Metadata(NamedTuple):
    """All that is known of a photo besides its pixels."""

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
    labels: SourceLabels = SourceLabels()


def moment_of(
    year: int, month: int | None = None, day: int | None = None, clock: Clock | None = None
) -> Moment | None:
    """Return a moment as precise as the parts that are given, or None if it is not believable."""
    if not _FIRST_PHOTOGRAPH <= year <= date.today().year + 1:
        return None
    try:
        if month is None:
            return Moment(datetime(year, 1, 1), "year")
        if day is None:
            return Moment(datetime(year, month, 1), "month")
        if clock is None:
            return Moment(datetime(year, month, day), "day")
        taken = datetime(year, month, day, clock.hour, clock.minute, clock.second)
    except ValueError:
        return None
    return None if _is_unset(taken) else Moment(taken, "second")


def _is_unset(taken: datetime) -> bool:
    """A zero may have been turned into local time, such as 19:00 on 31 December 1969."""
    is_on_a_quarter_hour = taken.second == 0 and taken.minute % 15 == 0
    if not is_on_a_quarter_hour:  # Every time zone is.
        return False
    return any(abs(taken - zero) < _FARTHEST_ZONE for zero in _UNSET_CLOCKS)


def unless_clock_was_reset(recorded: Moment | None, named: Moment | None) -> Moment | None:
    """Return the recorded moment, or else the one that the file's name or folders give.

    A reset clock runs on from New Year's Day. Real photos are taken then too, so it takes a name
    from a later year to overrule one.
    """
    if recorded is None or recorded == Moment(_MILLENNIUM, "second"):
        return named
    taken = recorded.taken
    suspect_days = 31 if taken.year in _USUAL_RESET_YEARS else 1
    looks_reset = recorded.precision == "second" and taken.month == 1 and taken.day <= suspect_days
    if looks_reset and named and named.taken.year > taken.year:
        return named
    return recorded


def moments_agree(one: Moment, other: Moment) -> bool:
    """Whether the coarser moment holds the other, or they differ by no more than a time zone."""
    precisions = (one.precision, other.precision)
    is_same_year = one.taken.year == other.taken.year
    if "year" in precisions:
        return is_same_year
    if "month" in precisions:
        return is_same_year and one.taken.month == other.taken.month
    if "day" in precisions:
        return one.taken.date() == other.taken.date()
    return abs(one.taken - other.taken) < _FARTHEST_ZONE


def position_of(latitude: float, longitude: float) -> Position | None:
    """Return a position, or None if it is not believable."""
    is_on_earth = abs(latitude) <= 90 and abs(longitude) <= 180  # NaN fails this too.
    has_no_fix = latitude == 0 and longitude == 0  # A receiver then writes zeros.
    if not is_on_earth or has_no_fix:
        return None
    return Position(latitude, longitude)


def corrected_position(own: Position | None, sidecars: Sequence[Facts]) -> Position | None:
    """Return the first position in a sidecar that is no mere copy of `own`, or else `own`."""
    for sidecar in sidecars:
        position = sidecar.position
        if position and (own is None or math.dist(position, own) > _ROUNDING_DEGREES):
            return position
    return own


def to_degrees(parts: Sequence[float], hemisphere: str) -> float:
    """Return a signed angle from its degrees, and perhaps its minutes and seconds."""
    if not 1 <= len(parts) <= 3:
        raise ValueError("not an angle")
    angle = sum(abs(part) / 60**place for place, part in enumerate(parts))
    is_negative = hemisphere.upper().startswith(("S", "W")) or parts[0] < 0
    return -angle if is_negative else angle
