"""When, where and with what the pictures were taken: of one picture, and of all as arrays."""

from calendar import isleap, monthrange, timegm
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..images import Metadata
from .folding import folded
from .places import Place

NO_PLACE = 0
NO_DATE = -(2**62)
_DAY_SECONDS = 24 * 3600


class Description(NamedTuple):
    """What a picture's file and sidecars say of it, and the place that its position lies in."""

    metadata: Metadata
    place: Place | None


@dataclass(frozen=True)
class PhotoInfo:
    """What is known of one picture.

    `taken` is the camera's local time. A date such as 2019/07 has a coarser `precision`.
    """

    taken: datetime | None
    precision: str
    place: str | None
    latitude: float | None
    longitude: float | None
    camera: str | None
    width: int | None
    height: int | None
    offline: bool
    people: list[str] = field(hash=False)
    keywords: list[str] = field(hash=False)
    title: str | None
    caption: str | None
    rating: int | None
    favourite: bool
    text: str | None  # What could be read in the picture.


def photo_info(description: Description, text: str | None, *, offline: bool) -> PhotoInfo:
    metadata = description.metadata
    labels = metadata.labels
    return PhotoInfo(
        taken=metadata.taken,
        precision=metadata.precision,
        place=str(description.place) if description.place else None,
        latitude=metadata.latitude,
        longitude=metadata.longitude,
        camera=metadata.camera,
        width=metadata.width,
        height=metadata.height,
        offline=offline,
        people=list(labels.people),
        keywords=list(labels.keywords),
        title=labels.title,
        caption=labels.caption,
        rating=labels.rating,
        favourite=labels.favourite,
        text=text,
    )


def seconds_of(moment: date) -> int:
    """Seconds since 1970. Cameras keep no time zone, so every clock is read as if it showed UTC."""
    return timegm(moment.timetuple())


def period_seconds(start: datetime, precision: str) -> int:
    """The length of the second, day, month or year that begins at `start`."""
    if precision == "second":
        return 1
    if precision == "month":
        _, days = monthrange(start.year, start.month)
    elif precision == "year":
        days = 366 if isleap(start.year) else 365
    else:
        days = 1
    return days * _DAY_SECONDS


class _Columns(NamedTuple):
    start: np.ndarray  # Of the period in which each picture was taken, or NO_DATE.
    end: np.ndarray
    place: np.ndarray  # A key of `places`, or NO_PLACE.


class WhenAndWhere:
    """The dates and places of one snapshot's pictures, so that a filter is a few comparisons.

    A mask has one truth value for each row of the snapshot.
    """

    def __init__(self, columns: Callable[[], np.ndarray], places: Mapping[int, Place]) -> None:
        """`columns` is called at first need, since most sentences name no date and no place."""
        self._read_columns = columns
        self.places = places

    def _columns(self) -> _Columns:
        return _Columns(*self._read_columns().T)

    def prepare(self) -> None:
        """Compute now what the first search would otherwise wait for."""
        _ = self.newest_first, self.counts, self.place_names

    # Dates

    @property
    def undated(self) -> int:
        """How many pictures have no date."""
        return int(np.count_nonzero(self._columns().start == NO_DATE))

    @cached_property
    def newest_first(self) -> np.ndarray:
        """The snapshot's rows, newest first. Those without a date come last, by id."""
        return np.argsort(-self._columns().start, kind="stable")

    def between(self, after: date | None, before: date | None) -> np.ndarray:
        """A mask of the pictures certainly taken on or after `after`, and before `before`."""
        columns = self._columns()
        earliest = NO_DATE + 1 if after is None else seconds_of(after)
        mask = columns.start >= earliest
        if before is not None:
            mask &= columns.end <= seconds_of(before)
        return mask

    def in_month(self, month: int) -> np.ndarray:
        """A mask of the pictures certainly taken in this month, of any year."""
        columns = self._columns()
        first_month = _months_since_1970(columns.start)
        last_month = _months_since_1970(columns.end - 1)
        return np.asarray((first_month == last_month) & (first_month % 12 + 1 == month))

    # Places

    @property
    def is_placed(self) -> np.ndarray:
        """A mask of the pictures that have a place."""
        return np.asarray(self._columns().place != NO_PLACE)

    @cached_property
    def counts(self) -> dict[Place, int]:
        """How many pictures each place has, if it has any."""
        counts = np.bincount(self._columns().place).tolist()
        return {
            self.places[number]: count
            for number, count in enumerate(counts)
            if count and number in self.places
        }

    @cached_property
    def place_names(self) -> dict[str, str]:
        """Maps each folded name that finds one of the places to its proper spelling."""
        names = {}
        for place in self.places.values():
            names.update(place.names)
        # One place's own name wins over another's nickname or foreign name.
        for place in self.places.values():
            names.update({folded(name): name for name in place.own_names})
        return names

    def within(self, place: str) -> np.ndarray:
        """A mask of the pictures taken in a town, region or country."""
        return np.isin(self._columns().place, self._place_numbers_in(place))

    def _place_numbers_in(self, name: str) -> list[int]:
        """A country's name means the country, though a state such as Georgia may share it."""
        folded_name = folded(name)
        in_country = [
            number
            for number, place in self.places.items()
            if folded(place.country) == folded_name and place in self.counts
        ]
        return in_country or [number for number, place in self.places.items() if place.is_in(name)]

    def is_southern(self) -> bool:
        """Whether most pictures are from where summer begins in December."""
        southern = sum(count for place, count in self.counts.items() if place.latitude < 0)
        northern = sum(count for place, count in self.counts.items() if place.latitude > 0)
        return southern > northern


def _months_since_1970(seconds: np.ndarray) -> np.ndarray:
    return seconds.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64)
