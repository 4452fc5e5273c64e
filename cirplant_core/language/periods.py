"""Reads and writes words for a stretch of time, such as "March 2020" or "a year later"."""

import re
from calendar import SATURDAY, monthrange
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

from dateutil.easter import easter
from dateutil.relativedelta import TH, relativedelta

from ..images import Metadata
from .words import CARDINALS, MONTHS


class _Holiday(NamedTuple):
    month: int
    day: int
    length: int  # In days. An eve's party runs past midnight.


_FIXED_HOLIDAYS = {
    "christmas eve": _Holiday(12, 24, length=1),
    "christmas day": _Holiday(12, 25, length=1),
    "christmas": _Holiday(12, 24, length=3),
    "xmas": _Holiday(12, 24, length=3),
    "boxing day": _Holiday(12, 26, length=1),
    "new years eve": _Holiday(12, 31, length=2),
    "new years day": _Holiday(1, 1, length=1),
    "halloween": _Holiday(10, 31, length=2),
    "valentines day": _Holiday(2, 14, length=1),
}
_HOLIDAY_NAMES = [*_FIXED_HOLIDAYS, "new years?", "easter", "thanksgiving"]
_HOLIDAY = "|".join(_HOLIDAY_NAMES).replace("s ", "['’]?s ")
# Each season's first month, in the north.
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_UNITS = ("day", "week", "month", "year")
# How far either way "a year later" and the like reach.
_DAYS_EITHER_WAY = {"day": 0, "week": 3, "month": 15, "year": 91}
_MONTH = "|".join([*MONTHS, *(month[:3] for month in MONTHS), "sept"])
# What the capitalised words in the forms below stand for.
_PARTS = {
    "YEAR": r"(?P<year>(?:18|19|20)\d\d)",
    "MONTH": rf"(?P<month>{_MONTH})\b\.?",
    "FIRST": rf"(?P<first_month>{_MONTH})\b\.?",
    "DAY": r"(?P<day>\d\d?)(?:st|nd|rd|th)?",
    "SEASON": rf"(?P<season>{'|'.join(_SEASONS)})",
    "HOLIDAY": rf"(?P<holiday>{_HOLIDAY})",
    "UNIT": rf"(?P<unit>{'|'.join(_UNITS)})",
    "COUNT": rf"(?P<count>an?|\d\d?|{'|'.join(CARDINALS)})",
}

_Groups = dict[str, str]  # A form's named groups that matched, in lower case.


class Period(NamedTuple):
    start: date
    end: date  # The first day that is not in the period.


@dataclass(frozen=True)
class Calendar:
    """What a relative date is relative to."""

    today: date
    reference: Metadata
    is_southern: Callable[[], bool]


class FoundPeriod(NamedTuple):
    period: Period | None  # None if it counts from a reference that has no such date.
    end: int  # Where its words end in the sentence.
    is_unambiguous: bool  # Whether the words could only be a date, whatever stands around them.
    is_number: bool = False  # A year or a decade, which needs a preposition.
    swapped: Period | None = None  # The other reading of a date such as 4/7/2019.


def _shift(day: date, count: int, unit: str) -> date:
    """Move a day by so many units, to the month's last day if it has no such day."""
    if unit in ("day", "week"):
        return day + timedelta(days=count * (7 if unit == "week" else 1))
    months = count * (12 if unit == "year" else 1)
    year, month_from_zero = divmod(12 * day.year + day.month - 1 + months, 12)
    month = month_from_zero + 1
    _, last_day = monthrange(year, month)
    return date(year, month, min(day.day, last_day))


def _first_day(day: date, unit: str) -> date:
    """The start of the day, week, month or year that contains a day."""
    if unit == "week":
        return day - timedelta(days=day.weekday())
    if unit == "month":
        return day.replace(day=1)
    if unit == "year":
        return day.replace(month=1, day=1)
    return day


def _period_from(start: date, count: int, unit: str) -> Period:
    return Period(start, _shift(start, count, unit))


def _period_around(day: date, unit: str) -> Period:
    """The whole day, week, month or year that contains a day."""
    return _period_from(_first_day(day, unit), 1, unit)


def _holiday(name: str, year: int) -> Period:
    name = name.replace("'", "").replace("’", "")
    if name in _FIXED_HOLIDAYS:
        fixed = _FIXED_HOLIDAYS[name]
        return _period_from(date(year, fixed.month, fixed.day), fixed.length, "day")
    if name == "easter":
        good_friday = easter(year) - timedelta(days=2)
        return _period_from(good_friday, 4, "day")
    if name == "thanksgiving":
        fourth_thursday = date(year, 11, 1) + relativedelta(weekday=TH(4))
        return _period_from(fourth_thursday, 4, "day")
    # New Year 2020 begins on the last day of 2019.
    return _period_from(date(year - 1, 12, 31), 2, "day")


def _in_year(groups: _Groups, year: int, calendar: Calendar) -> Period:
    """The holiday, season, month or day that the words name in a year, or else that whole year."""
    if "holiday" in groups:
        return _holiday(groups["holiday"], year)
    if "season" in groups:
        first_month = _SEASONS[groups["season"]]
        if calendar.is_southern():
            first_month = (first_month + 5) % 12 + 1
        # "Winter 2019" may begin or end in that year, so it is taken to begin there.
        return _period_from(date(year, first_month, 1), 3, "month")
    if "month" not in groups:
        return _period_from(date(year, 1, 1), 1, "year")
    name = groups["month"]
    month = int(name) if name.isdigit() else month_number(name)
    if "day" in groups:
        return _period_from(date(year, month, int(groups["day"])), 1, "day")
    return _period_from(date(year, month, 1), 1, "month")


def _with_year(groups: _Groups, calendar: Calendar) -> Period:
    return _in_year(groups, int(groups["year"]), calendar)


def _this_or_last_year(groups: _Groups, calendar: Calendar) -> Period:
    years_back = 1 if groups["which"] == "last" else 0
    return _in_year(groups, calendar.today.year - years_back, calendar)


def _decade(groups: _Groups, calendar: Calendar) -> Period:
    return _period_from(date(int(groups["year"]), 1, 1), 10, "year")


def _range(groups: _Groups, calendar: Calendar) -> Period:
    """Days or months that share the rest of their date, as in "March to July 2019"."""
    unit = "month" if "first_month" in groups else "day"
    start = _with_year(groups | {unit: groups[f"first_{unit}"]}, calendar).start
    last = _with_year(groups, calendar)
    if start > last.start:  # As in "November to February 2020".
        start = _shift(start, -1, "year" if unit == "month" else "month")
    if groups.get("joint") in ("and", "or") and _shift(start, 1, unit) != last.start:
        raise ValueError("These are two periods.")
    return Period(start, last.end)


def _weekend(groups: _Groups, calendar: Calendar) -> Period:
    """The latest that has begun, or with "last" the latest that has ended."""
    weekday = calendar.today.weekday()
    days_back = (weekday - SATURDAY) % 7
    if groups["which"] == "last" and weekday >= SATURDAY:
        days_back += 7
    return _period_from(calendar.today - timedelta(days=days_back), 2, "day")


def _this_or_last(groups: _Groups, calendar: Calendar) -> Period:
    """Last summer is the latest that has ended, and this summer the latest that has begun."""
    today = calendar.today
    is_last = groups["which"] == "last"
    if "unit" in groups:
        unit = groups["unit"]
        return _period_around(_shift(today, -1 if is_last else 0, unit), unit)
    latest_first = (_in_year(groups, today.year - back, calendar) for back in range(3))
    if is_last:
        return next(period for period in latest_first if period.end <= today)
    return next(period for period in latest_first if period.start <= today)


def _count(groups: _Groups) -> int:
    count = groups.get("count", "a")
    if count in CARDINALS:
        return CARDINALS.index(count) + 1
    return int(count) if count.isdigit() else 1


def _ago(groups: _Groups, calendar: Calendar) -> Period:
    unit = groups.get("unit", "day")
    if "today" in groups:
        count = 0
    elif "eve" in groups:  # The day before yesterday.
        count = 2
    else:
        count = _count(groups)
    return _period_around(_shift(calendar.today, -count, unit), unit)


def _reference_day(calendar: Calendar, unit: str) -> date | None:
    """None if its date is coarser than the unit: a picture that is dated 2019/07 has no day."""
    taken = calendar.reference.taken
    precision = calendar.reference.precision
    is_fine_enough = precision == "second" or _UNITS.index(precision) <= _UNITS.index(unit)
    return taken.date() if taken and is_fine_enough else None


def _same_or_next(groups: _Groups, calendar: Calendar) -> Period | None:
    unit = groups["unit"]
    day = _reference_day(calendar, unit)
    if day is None:
        return None
    step = {"same": 0, "previous": -1, "before": -1}.get(groups["which"], 1)
    return _period_around(_shift(day, step, unit), unit)


def _later_or_earlier(groups: _Groups, calendar: Calendar) -> Period | None:
    unit = groups["unit"]
    day = _reference_day(calendar, unit)
    if day is None:
        return None
    direction = 1 if groups["which"] == "later" else -1
    middle = _shift(day, direction * _count(groups), unit)
    if calendar.reference.precision == unit:
        return _period_around(middle, unit)
    margin = timedelta(days=_DAYS_EITHER_WAY[unit])
    return Period(middle - margin, middle + margin + timedelta(days=1))


_Parser = Callable[[_Groups, Calendar], Period | None]


class _Form(NamedTuple):
    """One way to write a period."""

    pattern: re.Pattern[str]
    parse: _Parser
    is_unambiguous: bool  # Whether it can only be a date.


def _compile(template: str) -> re.Pattern[str]:
    expanded = re.sub("|".join(_PARTS), lambda part: _PARTS[part[0]], template)
    return re.compile(rf"(?:{expanded})(?!\w)", re.I)


def _form(template: str, parse: _Parser, *, is_unambiguous: bool = True) -> _Form:
    return _Form(_compile(template), parse, is_unambiguous)


# The first that matches is taken.
_FORMS = [
    _form(r"YEAR[-/.:](?P<month>\d\d?)[-/.:](?P<day>\d\d?)", _with_year),
    _form(r"YEAR[-/](?P<month>\d\d)", _with_year, is_unambiguous=False),
    _form(r"DAY[-/.]MONTH[-/.]?YEAR", _with_year),
    _form(r"HOLIDAY,? (?:of |in )?YEAR", _with_year),
    _form(r"(?:the )?(?P<which>last|this) weekend(?! of| in)", _weekend),
    _form(r"(?<=between )FIRST and MONTH,? YEAR", _range),
    _form(r"FIRST(?: (?P<joint>to|until|through|and|or) | ?[-–] ?)MONTH,? YEAR", _range),
    _form(r"MONTH (?P<first_day>\d\d?)(?: ?[-–] ?| to )DAY,? YEAR", _range),
    _form(r"(?P<first_day>\d\d?)(?: ?[-–] ?| to )DAY MONTH,? YEAR", _range),
    _form(r"(?:the )?(?P<season>winter) (?:of )?YEAR[-–/](?:\d\d){1,2}", _with_year),
    _form(
        r"(?:MONTH|HOLIDAY|(?:the )?SEASON) (?:of )?(?P<which>last|this) year", _this_or_last_year
    ),
    _form(r"(?:the )?DAY (?:of )?MONTH,? YEAR", _with_year),
    _form(r"MONTH DAY,? YEAR", _with_year),
    _form(r"(?:MONTH|(?:the )?SEASON),? (?:of )?YEAR", _with_year),
    _form(r"the (?P<year>(?:19|20)\d0)s", _decade, is_unambiguous=False),
    _form(r"YEAR", _with_year, is_unambiguous=False),
    _form(r"(?<!the )(?P<which>last) (?!day)(?:UNIT|SEASON|MONTH|HOLIDAY)", _this_or_last),
    _form(r"(?P<which>this) (?!day)(?:UNIT|SEASON|MONTH)", _this_or_last, is_unambiguous=False),
    _form(
        r"COUNT UNITs? ago|(?P<eve>the day before )?yesterday|(?P<today>today)",
        _ago,
        is_unambiguous=False,
    ),
    _form(
        r"(?:the |that )?(?P<which>same|next|following|previous) UNIT",
        _same_or_next,
        is_unambiguous=False,
    ),
    _form(r"the UNIT (?P<which>before|after)(?=\s*(?:$|[,;.!?]|in |at |on |but ))", _same_or_next),
    _form(r"COUNT UNITs? (?P<which>later|earlier)", _later_or_earlier),
]
_FIGURES = _compile(r"(?P<one>\d\d?)[-/.](?P<other>\d\d?)[-/.]YEAR")
MONTH_ALONE = _compile(r"\b(?:(?:taken|shot) )?(?:in|during|from) MONTH")


def month_number(name: str) -> int:
    """Return 1 to 12 for a month's name or its abbreviation."""
    abbreviations = [month[:3].lower() for month in MONTHS]
    return abbreviations.index(name[:3].casefold()) + 1


def date_starts_at(sentence: str, start: int) -> bool:
    """Whether words in the form of a date begin at this character."""
    if _FIGURES.match(sentence, start):
        return True
    return any(form.pattern.match(sentence, start) for form in _FORMS)


def period_at(sentence: str, start: int, calendar: Calendar) -> FoundPeriod | None:
    """Read the period whose words begin at this character. None if there is no valid one."""
    figures = _FIGURES.match(sentence, start)
    if figures:
        return _read_figures(figures)
    for form in _FORMS:
        found = form.pattern.match(sentence, start)
        if not found:
            continue
        groups = {name: text.casefold() for name, text in found.groupdict().items() if text}
        try:
            period = form.parse(groups, calendar)
        except (ValueError, KeyError):  # Such as 31 February.
            return None
        is_number = list(groups) == ["year"]
        return FoundPeriod(period, found.end(), form.is_unambiguous, is_number)
    return None


def _read_figures(figures: re.Match[str]) -> FoundPeriod | None:
    """In 4/7/2019, the day may come first or second."""
    one = int(figures["one"])
    other = int(figures["other"])
    readings = []
    for day, month in dict.fromkeys([(one, other), (other, one)]):
        with suppress(ValueError):
            readings.append(_period_from(date(int(figures["year"]), month, day), 1, "day"))
    if not readings:
        return None
    swapped = readings[1] if len(readings) > 1 else None
    return FoundPeriod(readings[0], figures.end(), is_unambiguous=True, swapped=swapped)


def format_period(after: date | None, before: date | None) -> str:
    """Return the shortest words for the time from `after` until `before`. One may be None."""
    bounds = [day for day in (after, before) if day]
    unit = _coarsest_unit(bounds)
    if not (after and before):
        lead = "from" if after else "before"
        return f"{lead} {_format_day(bounds[0], unit)}"
    first = _format_day(after, unit)
    if before <= after:
        return f"from {first} and before {_format_day(before, unit)}"
    last = _format_day(before - timedelta(days=1), unit)
    return first if first == last else f"{first} to {last}"


def _coarsest_unit(days: list[date]) -> str:
    for unit in ("year", "month"):
        if all(day == _first_day(day, unit) for day in days):
            return unit
    return "day"


def _format_day(day: date, unit: str) -> str:
    if unit == "year":
        return str(day.year)
    month_and_year = f"{MONTHS[day.month - 1][:3]} {day.year}"
    return month_and_year if unit == "month" else f"{day.day} {month_and_year}"
