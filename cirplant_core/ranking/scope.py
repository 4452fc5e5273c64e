"""Which pictures may answer."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import NamedTuple

import numpy as np

from ..collection.details import WhenAndWhere, seconds_of
from ..errors import CirplantError
from ..index import VectorIndex
from ..language import MONTHS
from ..language.periods import format_period

_LARGEST_SUBSET = 12


class Rows(NamedTuple):
    """Some pictures of an index."""

    rows: np.ndarray
    vectors: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Where:
    """An exact filter: below a subfolder, taken from `after` on, before `before`, in a place."""

    folder: str = ""
    after: date | None = None
    before: date | None = None
    place: str | None = None
    month: int | None = None  # Of any year. It is internal, for a sentence's "in June".

    def __post_init__(self) -> None:
        for bound in (self.after, self.before):
            if not isinstance(bound, date | None):
                raise CirplantError(f"{bound!r} is not a date. Give one such as date(2019, 7, 1).")
        if not isinstance(self.place, str | None):
            raise CirplantError(f"{self.place!r} is not a place. Give a town, region or country.")
        if not isinstance(self.folder, str | os.PathLike | None):
            raise CirplantError(f"{self.folder!r} is not a folder. Give one such as '2019/summer'.")
        object.__setattr__(self, "folder", os.fspath(self.folder or ""))
        object.__setattr__(self, "place", (self.place or "").strip(" ,") or None)

    @property
    def is_dated(self) -> bool:
        return bool(self.after or self.before or self.month)

    @property
    def has_date_or_place(self) -> bool:
        return self.is_dated or bool(self.place)

    @property
    def period(self) -> str:
        """The dates in words, such as "June, 2019"."""
        words = [MONTHS[self.month - 1]] if self.month else []
        if self.after or self.before:
            words.append(format_period(_day(self.after), _day(self.before)))
        return ", ".join(words)

    def narrowed(self, other: "Where") -> "Where":
        """The filter that admits what both do, in this one's folder."""
        afters = [day for day in (self.after, other.after) if day]
        befores = [day for day in (self.before, other.before) if day]
        places = [place for place in (self.place, other.place) if place]
        return Where(
            folder=self.folder,
            after=max(afters, key=seconds_of, default=None),
            before=min(befores, key=seconds_of, default=None),
            place=", ".join(dict.fromkeys(places)),
            month=other.month or self.month,
        )

    def admitted(
        self,
        index: VectorIndex,
        known: Callable[[], WhenAndWhere],
        name_the_place: np.ndarray | None = None,
    ) -> np.ndarray | None:
        """For each row of the index, whether it may answer. None if they all may.

        Pictures that `name_the_place`, as a ticket does, count as from there unless GPS says not.
        """
        masks = []
        folder = self.folder.strip("/")
        if folder:
            masks.append(index.below(folder))
        if self.is_dated:
            masks.append(known().between(self.after, self.before))
        if self.month:
            masks.append(known().in_month(self.month))
        if self.place:
            masks.append(known().within(self.place))
            if name_the_place is not None:
                masks[-1] |= name_the_place & ~known().is_placed
        return np.logical_and.reduce(masks) if masks else None


def _day(moment: date | None) -> date | None:
    return moment.date() if isinstance(moment, datetime) else moment


@dataclass(frozen=True)
class Scope:
    """With `within`, exactly those are scored, less the reference, and nothing is approximate.

    Otherwise all that `where` admits may answer, less the reference, the rejected and their copies.
    """

    within: Sequence[str] | None = None
    where: Where = field(default_factory=Where)
    admitted: np.ndarray | None = None  # What the filters admit, by row of the index. None is all.
    rejected: Sequence[str] = ()
    # By row, where the words matched labels: how many of the names and rare words a picture has,
    # and its share of the weaker matches.
    named: np.ndarray | None = None
    tagged: np.ndarray | None = None
    can_be_listed: bool = False  # Whether it has an answer even with no reference and no words.
    declined: Sequence[str] = ()  # Left out like the rejected, but their look-alikes do not sink.
    _loaded: dict[VectorIndex, Rows] = field(default_factory=dict, init=False, compare=False)

    @property
    def is_subset(self) -> bool:
        """Among a few look-alikes every picture resembles the reference, so other weights apply."""
        return self.within is not None and len(self.within) <= _LARGEST_SUBSET

    @property
    def is_labelled(self) -> bool:
        return self.named is not None or self.tagged is not None

    def tiers(self) -> list[np.ndarray | None]:
        """Masks of the pictures that may answer, widening from the best named to all."""
        if self.named is None:
            return [self.admitted]
        named = self.named if self.admitted is None else self.named * self.admitted
        most_names = int(named.max(initial=0))
        by_names = [named >= count for count in range(most_names, 0, -1)]
        return [*by_names, self.admitted]

    def members(self, gallery: VectorIndex) -> Rows:
        """The rows and vectors of `within`. They are kept, as evaluation asks for each pair."""
        if gallery not in self._loaded:
            rows = np.unique(gallery.rows(self.within or ()))
            rows = rows if self.admitted is None else rows[self.admitted[rows]]
            self._loaded[gallery] = Rows(rows, gallery.at(rows))
        return self._loaded[gallery]

    def count(self, index: VectorIndex, left_out: set[str]) -> int:
        """How many pictures may answer."""

        def among(names: Iterable[str]) -> int:
            rows = index.rows(names)
            return len(rows) if self.admitted is None else int(self.admitted[rows].sum())

        if self.within is not None:
            return among(set(self.within) - left_out)
        everything = len(index) if self.admitted is None else int(np.count_nonzero(self.admitted))
        return everything - among(left_out)
