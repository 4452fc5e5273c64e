"""Which pictures may answer."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime

import numpy as np

from ..collection.details import WhenAndWhere, seconds_of
from ..errors import CirplantError
from ..index import VectorIndex
from ..language.periods import MONTHS, written

_LARGEST_SUBSET = 12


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
        days = (b.date() if isinstance(b, datetime) else b for b in (self.after, self.before))
        month = [MONTHS[self.month - 1]] if self.month else []
        return ", ".join([*month, written(*days)] if self.after or self.before else month)

    def narrowed(self, other: "Where") -> "Where":
        return Where(
            folder=self.folder,
            after=max(filter(None, (self.after, other.after)), key=seconds_of, default=None),
            before=min(filter(None, (self.before, other.before)), key=seconds_of, default=None),
            place=", ".join(dict.fromkeys(filter(None, (self.place, other.place)))),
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
        if folder := self.folder.strip("/"):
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
    _loaded: dict[VectorIndex, tuple[np.ndarray, np.ndarray]] = field(
        default_factory=dict, init=False, compare=False
    )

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
        return [
            *(named >= count for count in range(int(named.max(initial=0)), 0, -1)),
            self.admitted,
        ]

    def members(self, gallery: VectorIndex) -> tuple[np.ndarray, np.ndarray]:
        """The rows and vectors of `within`. Evaluation asks thousands of times, so they stay."""
        if gallery not in self._loaded:
            rows = np.unique(gallery.rows(self.within or ()))
            rows = rows if self.admitted is None else rows[self.admitted[rows]]
            self._loaded[gallery] = rows, gallery.at(rows)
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
