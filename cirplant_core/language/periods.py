"""Words for a stretch of time, such as "March 2020", "last summer" or "a year later"."""

import re
from calendar import monthrange
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

from ..images.metadata.facts import Metadata
from . import holidays
from .words import CARDINALS
from .words import MONTHS as MONTHS  # SEAM: cirplant_core.language.MONTHS

# Each season's first month.
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_UNITS = ("day", "week", "month", "year")
# How far either way "a year later" and the like reach.
_DAYS_EITHER_WAY = {"day": 0, "week": 3, "month": 15, "year": 91}
_MONTH = "|".join([*MONTHS, *(month[:3] for month in MONTHS), "sept"])
_PARTS = {
    "YEAR": r"(?P<year>(?:18|19|20)\d\d)",
    "MONTH": rf"(?P<month>{_MONTH})\b\.?",
    "FIRST": rf"(?P<first_month>{_MONTH})\b\.?",
    "DAY": r"(?P<day>\d\d?)(?:st|nd|rd|th)?",
    "SEASON": rf"(?P<season>{'|'.join(_SEASONS)})",
    "HOLIDAY": rf"(?P<holiday>{holidays.PATTERN})",
    "UNIT": rf"(?P<unit>{'|'.join(_UNITS)})",
    "COUNT": rf"(?P<count>an?|\d\d?|{'|'.join(CARDINALS)})",
}


class Period(NamedTuple):
    start: date
    end: date  # The end, which is not itself in the period.


@dataclass(frozen=True)
class Calendar:
    """What a relative date is relative to."""

    today: date
    reference: Metadata
    is_southern: Callable[[], bool]


class Found(NamedTuple):
    period: Period | None  # None if it counts from a reference that has no such date.
    end: int
    is_plain: bool  # Whether the words could only be a date, whatever stands around them.
    is_number: bool  # A year or a decade, which needs a preposition.
    swapped: Period | None = None  # The other reading of a date such as 4/7/2019.


def shifted(day: date, count: int, unit: str) -> date:
    if unit in ("day", "week"):
        return day + timedelta(count * (7 if unit == "week" else 1))
    year, month = divmod(12 * day.year + day.month - 1 + count * (12 if unit == "year" else 1), 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def whole(day: date, unit: str) -> Period:
    """The whole day, week, month or year that contains a day."""
    starts = {"week": day - timedelta(day.weekday()), "month": day.replace(day=1)}
    start = (starts | {"year": date(day.year, 1, 1)}).get(unit, day)
    return Period(start, shifted(start, 1, unit))


def _named(words: dict[str, str], year: int, calendar: Calendar) -> Period:
    if name := words.get("holiday"):
        return Period(*holidays.holiday(name, year))
    if season := words.get("season"):
        first = (_SEASONS[season] + 6 * calendar.is_southern() - 1) % 12 + 1
        # "Winter 2019" may begin or end in that year, so it is taken to begin there.
        return Period(start := date(year, first, 1), shifted(start, 3, "month"))
    if not (name := words.get("month")):
        return whole(date(year, 1, 1), "year")
    month = int(name) if name.isdigit() else month_number(name)
    return whole(date(year, month, int(words.get("day", 1))), "day" if "day" in words else "month")


def _dated(words: dict[str, str], calendar: Calendar) -> Period:
    return _named(words, int(words["year"]), calendar)


def _in_figures(words: dict[str, str]) -> list[Period]:
    """The day may come first or second."""
    numbers, days = (int(words["one"]), int(words["other"])), []
    for day, month in dict.fromkeys((numbers, numbers[::-1])):
        with suppress(ValueError):
            days.append(whole(date(int(words["year"]), month, day), "day"))
    return days


def _weekend(words: dict[str, str], calendar: Calendar) -> Period:
    """The latest that has begun, or with "last" the latest that has ended."""
    today = calendar.today
    back = (today.weekday() - 5) % 7 + 7 * (words["which"] == "last" and today.weekday() >= 5)
    return Period(saturday := today - timedelta(back), saturday + timedelta(2))


def _run_of(words: dict[str, str], calendar: Calendar) -> Period:
    """Days or months that share the rest of their date, as in "March to July 2019"."""
    first = {key.removeprefix("first_"): words[key] for key in words if key.startswith("first_")}
    start, last = _dated(words | first, calendar).start, _dated(words, calendar)
    start = (
        start
        if start <= last.start
        else shifted(start, -1, "year" if "month" in first else "month")
    )
    if words.get("joint") in ("and", "or") and shifted(start, 1, *first) != last.start:
        raise ValueError("These are two periods.")
    return Period(start, last.end)


def _in_recent_year(words: dict[str, str], calendar: Calendar) -> Period:
    return _named(words, calendar.today.year - (words["which"] == "last"), calendar)


def _decade(words: dict[str, str], calendar: Calendar) -> Period:
    return Period(start := date(int(words["year"]), 1, 1), shifted(start, 10, "year"))


def _recent(words: dict[str, str], calendar: Calendar) -> Period:
    """ "Last summer" is the latest that has ended, and "this summer" the latest that has begun."""
    today, is_last = calendar.today, words["which"] == "last"
    if unit := words.get("unit"):
        return whole(shifted(today, -is_last, unit), unit)
    periods = (_named(words, today.year - back, calendar) for back in range(3))
    return next(each for each in periods if (each.end if is_last else each.start) <= today)


def _count(words: dict[str, str]) -> int:
    count = words.get("count", "a")
    if count in CARDINALS:
        return CARDINALS.index(count) + 1
    return int(count) if count.isdigit() else 1


def _ago(words: dict[str, str], calendar: Calendar) -> Period:
    unit = words.get("unit", "day")
    count = 0 if "today" in words else 2 if "eve" in words else _count(words)
    return whole(shifted(calendar.today, -count, unit), unit)


def _reference_day(calendar: Calendar, unit: str) -> date | None:
    """A picture that is dated 2019/07 has a month and a year, but no day."""
    taken, precision = calendar.reference.taken, calendar.reference.precision
    is_fine_enough = precision == "second" or _UNITS.index(precision) <= _UNITS.index(unit)
    return taken.date() if taken and is_fine_enough else None


def _same_or_next(words: dict[str, str], calendar: Calendar) -> Period | None:
    step = 0 if words["which"] == "same" else -1 if words["which"] in ("previous", "before") else 1
    day = _reference_day(calendar, unit := words["unit"])
    return whole(shifted(day, step, unit), unit) if day else None


def _later(words: dict[str, str], calendar: Calendar) -> Period | None:
    unit, count = words["unit"], _count(words) * (1 if words["which"] == "later" else -1)
    if not (day := _reference_day(calendar, unit)):
        return None
    if calendar.reference.precision == unit:
        return whole(shifted(day, count, unit), unit)
    then, room = shifted(day, count, unit), timedelta(_DAYS_EITHER_WAY[unit])
    return Period(then - room, then + room + timedelta(1))


Meaning = Callable[[dict[str, str], Calendar], Period | None]
# Each pattern, its parser, and whether it can only be a date. The first match is taken.
_FORMS: list[tuple[str, Meaning, bool]] = [
    (r"YEAR[-/.:](?P<month>\d\d?)[-/.:](?P<day>\d\d?)", _dated, True),
    (r"YEAR[-/](?P<month>\d\d)", _dated, False),
    (r"DAY[-/.]MONTH[-/.]?YEAR", _dated, True),
    (r"HOLIDAY,? (?:of |in )?YEAR", _dated, True),
    (r"(?:the )?(?P<which>last|this) weekend(?! of| in)", _weekend, True),
    (r"(?<=between )FIRST and MONTH,? YEAR", _run_of, True),
    (r"FIRST(?: (?P<joint>to|until|through|and|or) | ?[-–] ?)MONTH,? YEAR", _run_of, True),
    (r"MONTH (?P<first_day>\d\d?)(?: ?[-–] ?| to )DAY,? YEAR", _run_of, True),
    (r"(?P<first_day>\d\d?)(?: ?[-–] ?| to )DAY MONTH,? YEAR", _run_of, True),
    (r"(?:the )?(?P<season>winter) (?:of )?YEAR[-–/](?:\d\d){1,2}", _dated, True),
    (r"(?:MONTH|HOLIDAY|(?:the )?SEASON) (?:of )?(?P<which>last|this) year", _in_recent_year, True),
    (r"(?:the )?DAY (?:of )?MONTH,? YEAR", _dated, True),
    (r"MONTH DAY,? YEAR", _dated, True),
    (r"(?:MONTH|(?:the )?SEASON),? (?:of )?YEAR", _dated, True),
    (r"the (?P<year>(?:19|20)\d0)s", _decade, False),
    (r"YEAR", _dated, False),
    (r"(?<!the )(?P<which>last) (?!day)(?:UNIT|SEASON|MONTH|HOLIDAY)", _recent, True),
    (r"(?P<which>this) (?!day)(?:UNIT|SEASON|MONTH)", _recent, False),
    (r"COUNT UNITs? ago|(?P<eve>the day before )?yesterday|(?P<today>today)", _ago, False),
    (r"(?:the |that )?(?P<which>same|next|following|previous) UNIT", _same_or_next, False),
    (r"the UNIT (?P<which>before|after)(?=\s*(?:$|[,;.!?]|in |at |on |but ))", _same_or_next, True),
    (r"COUNT UNITs? (?P<which>later|earlier)", _later, True),
]


def _pattern(form: str) -> re.Pattern[str]:
    return re.compile(re.sub("|".join(_PARTS), lambda m: _PARTS[m[0]], rf"(?:{form})(?!\w)"), re.I)


_PATTERNS = [(_pattern(form), meaning, is_plain) for form, meaning, is_plain in _FORMS]
_FIGURES = _pattern(r"(?P<one>\d\d?)[-/.](?P<other>\d\d?)[-/.]YEAR")
MONTH_ALONE = _pattern(r"\b(?:(?:taken|shot) )?(?:in|during|from) MONTH")


def month_number(name: str) -> int:
    return [month[:3].lower() for month in MONTHS].index(name[:3].casefold()) + 1


def date_starts_at(sentence: str, start: int) -> bool:
    patterns = (_FIGURES, *(pattern for pattern, _, _ in _PATTERNS))
    return any(pattern.match(sentence, start) for pattern in patterns)


def period_at(sentence: str, start: int, calendar: Calendar) -> Found | None:
    if figures := _FIGURES.match(sentence, start):
        days = _in_figures(figures.groupdict())
        return Found(days[0], figures.end(), True, False, *days[1:]) if days else None
    for pattern, meaning, is_plain in _PATTERNS:
        if found := pattern.match(sentence, start):
            words = {key: word.casefold() for key, word in found.groupdict().items() if word}
            with suppress(ValueError, KeyError):  # Such as 31 February.
                return Found(meaning(words, calendar), found.end(), is_plain, [*words] == ["year"])
            return None
    return None


def written(after: date | None, before: date | None) -> str:
    """The shortest words for the time from `after` until `before`."""

    def name(day: date, unit: str) -> str:
        parts = [str(day.day), MONTHS[day.month - 1][:3], str(day.year)]
        return " ".join(parts[("day", "month", "year").index(unit) :])

    ends = [day for day in (after, before) if day]
    units = (u for u in ("year", "month", "day") if all(day == _start(day, u) for day in ends))
    unit = next(units)
    if not (after and before):
        return f"{'from' if after else 'before'} {name(ends[0], unit)}"
    if before <= after:
        return f"from {name(after, unit)} and before {name(before, unit)}"
    first, last = name(after, unit), name(before - timedelta(1), unit)
    return first if first == last else f"{first} to {last}"


def _start(day: date, unit: str) -> date:
    return day if unit == "day" else date(day.year, day.month if unit == "month" else 1, 1)
