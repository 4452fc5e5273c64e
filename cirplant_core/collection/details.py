"""When, where and with what the pictures were taken: of one picture, and of all as arrays."""

from calendar import isleap, monthrange, timegm
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..images.metadata.facts import Metadata
from .folding import folded
from .places import Place

NO_PLACE = 0
NO_DATE = -(2**62)
_DAY = 24 * 3600


@dataclass(frozen=True)
class PhotoInfo:
    """`taken` is the camera's local time. A date such as 2019/07 has a coarser `precision`."""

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


def photo_info(
    found: Metadata, place: Place | None, text: str | None, *, offline: bool
) -> PhotoInfo:
    labels = found.labels
    return PhotoInfo(
        taken=found.taken,
        precision=found.precision,
        place=str(place) if place else None,
        latitude=found.latitude,
        longitude=found.longitude,
        camera=found.camera,
        width=found.width,
        height=found.height,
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
    """Cameras keep no time zone, so every clock is read as if it showed UTC."""
    return timegm(moment.timetuple())


def length_of(taken: datetime, precision: str) -> int:
    """The length in seconds of the period that begins at `taken`."""
    days = {"month": monthrange(taken.year, taken.month)[1], "year": 365 + isleap(taken.year)}
    return 1 if precision == "second" else _DAY * days.get(precision, 1)


class _Columns(NamedTuple):
    start: np.ndarray
    end: np.ndarray
    place: np.ndarray


class WhenAndWhere:
    """A value for each picture of one snapshot, so that a filter is a few array comparisons.

    They are read at first need, since most sentences name no date and none of the `places`.
    """

    def __init__(self, columns: Callable[[], np.ndarray], places: Mapping[int, Place]) -> None:
        self._read, self.places = columns, places

    def _columns(self) -> _Columns:
        return _Columns(*self._read().T)

    def prepare(self) -> None:
        _ = self.newest_first, self.counts, self.place_names

    @cached_property
    def undated(self) -> int:
        return int((self._columns().start == NO_DATE).sum())

    @cached_property
    def is_placed(self) -> np.ndarray:
        return np.asarray(self._columns().place != NO_PLACE)

    @cached_property
    def counts(self) -> dict[Place, int]:
        counts = np.bincount(self._columns().place).tolist()
        return {
            self.places[n]: count for n, count in enumerate(counts) if count and n in self.places
        }

    def between(self, after: date | None, before: date | None) -> np.ndarray:
        """Which pictures were certainly taken on or after `after`, and before `before`."""
        start, end, _ = self._columns()
        admitted = start > (NO_DATE if after is None else seconds_of(after) - 1)
        return admitted if before is None else admitted & (end <= seconds_of(before))

    def in_month(self, month: int) -> np.ndarray:
        """Which pictures were certainly taken in this month, of any year."""
        start, end, _ = self._columns()
        first, last = (s.astype("datetime64[s]").astype("datetime64[M]") for s in (start, end - 1))
        return np.asarray((first == last) & (first.astype(int) % 12 + 1 == month))

    def within(self, place: str) -> np.ndarray:
        return np.isin(self._columns().place, self._numbers_in(place))

    def _numbers_in(self, place: str) -> list[int]:
        """A country's name means the country, though a state such as Georgia may share it."""
        name, places = folded(place), self.places.items()
        country = [n for n, each in places if folded(each.country) == name and each in self.counts]
        return country or [number for number, each in places if each.is_in(place)]

    @cached_property
    def place_names(self) -> dict[str, str]:
        """Each place name without case or accents -> its proper spelling."""
        places = self.places.values()
        own = {folded(name): name for place in places for name in place[:3] if name}
        return {key: name for place in places for key, name in place.names.items()} | own

    def is_southern(self) -> bool:
        """Whether most pictures are from where summer begins in December."""
        return sum(count * np.sign(place.latitude) for place, count in self.counts.items()) < 0

    @cached_property
    def newest_first(self) -> np.ndarray:
        """The snapshot's rows, newest first. Those without a date come last, by id."""
        return np.argsort(-self._columns().start, kind="stable")
