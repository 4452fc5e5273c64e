"""Text to dates: in a tag, in a file's name, and in the names of its folders."""

import re

from .facts import Clock, Moment, moment_of
from .headers import IptcFields

_IPTC_DATE = 55
_IPTC_TIME = 60

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    "sept": 9,
    **{name[:3]: number for number, name in enumerate(_MONTHS.split(), 1)},
    **{name: number for number, name in enumerate(_MONTHS.split(), 1)},
}

# Every form of date is built from these, and so has the same named groups.
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_MONTH = rf"(?<![^\W\d_])(?P<month>{'|'.join(_MONTH_NUMBERS)})(?![^\W\d_])"  # No letter touches it.
_DAY = r"(?<!\d)(?P<day>\d\d?)(?:st|nd|rd|th)?"
_GAP = r"[-_., ]{1,3}"
_TIME = r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?(?:\s?(?P<half>[AP])M\b)?"
_END = r"(?![a-z\d])"

# As EXIF, XMP and IPTC write it, from the year to as far as is known.
_IN_TAG = re.compile(
    rf"(?P<year>\d{{4}})(?:[-:/.](?P<month>\d\d?)(?:[-:/.](?P<day>\d\d?)(?:[T ]+{_TIME})?)?)?(?!\d)"
)
_WORDED = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"{_MONTH}{_GAP}{_DAY}{_GAP}{_YEAR}{_END}(?:,? (?:at )?{_TIME})?",  # July 4, 2017
        rf"{_DAY}{_GAP}{_MONTH}{_GAP}{_YEAR}{_END}(?:,? (?:at )?{_TIME})?",  # 04 Jul 2017 10:15
        rf"{_MONTH} +{_DAY} {_TIME} (?:[a-z]+ )?{_YEAR}",  # Jul  4 10:15:00 2017
    )
]
_IN_NAME = re.compile(
    # Letters may touch the digits only as a whole prefix, as in IMG20190704101500: not in a hash.
    r"(?:(?<![a-z\d])|^(?![a-f]+\d)[a-z]+)"
    # The date, with the same mark or none between its parts.
    rf"{_YEAR}(?P<mark>[-_. ]?)(?P<month>\d\d)(?P=mark)(?P<day>\d\d)"
    # Then a time, perhaps with milliseconds, or else no letter or digit.
    r"(?:(?:[-_T ]|, | - | at | um | à )?"
    r"(?P<hour>\d\d|\d(?=[.:]))[-_.:h ]?(?P<minute>\d\d)[-_.:m ]?(?P<second>\d\d)"
    r"(?:\d{3})?(?!\d)(?:\s?(?P<half>[AP])M\b)?|(?![a-z\d]))",
    re.IGNORECASE,
)
# Names with a serial number of eight digits, which now and then reads as a date.
_SERIAL_NUMBER = re.compile(
    r"\d{8}_[\da-f]{10}(_\w{1,2})?(\.|$)|\d{8}_\d{11}"  # Flickr, Facebook
    r"|(.*[^\da-f])?[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}"  # UUID
    r"|pexels|shutterstock|adobestock|istock|gettyimages|depositphotos|dreamstime",
    re.IGNORECASE,
)

_YEAR_FOLDER = re.compile(rf"(?:Photos from |Fotos von |Photos de |Fotos de )?{_YEAR}")
_MONTH_FOLDER = re.compile(rf"{_YEAR}[-_. ](?P<month>\d\d)(?![-_.]?\d|[a-zA-Z])")
_WORDED_MONTH = re.compile(rf"{_MONTH}{_GAP}{_YEAR}{_END}", re.IGNORECASE)
# These two are read only inside a year's folder.
_NUMBER_AND_MONTH = re.compile(r"(?:\d\d?[-_. ]+)?(?P<month>[a-z]+)")
_MONTH_AND_DAY = re.compile(r"(?P<month>\d\d)[-_.](?P<day>\d\d)(?![-_.]?\d)")


def date_in_tag(text: str) -> Moment | None:
    """Return the date in a tag's text. The time is local already, so any time zone is dropped."""
    match = _IN_TAG.match(text.strip())
    return _matched_moment(match) if match else _worded_date(text)


def date_in_iptc(fields: IptcFields) -> str:
    """Return IPTC's date and time of creation as a text for `date_in_tag`. It may be empty."""
    date = re.fullmatch(rb"(\d{4})(\d\d)(\d\d)", fields.get(_IPTC_DATE, [b""])[0])
    if not date:
        return ""
    text = b"-".join(part for part in date.groups() if int(part))  # 00 is "not known".
    time = re.match(rb"(\d\d)(\d\d)(\d\d)", fields.get(_IPTC_TIME, [b""])[0])
    if time:
        text += b" " + b":".join(time.groups())
    return text.decode()


def date_in_name(name: str) -> Moment | None:
    """Return a whole date that a name holds, with the year first or the month in words.

    Other orders are ambiguous, and a year alone may be a counter.
    """
    for match in _IN_NAME.finditer(name):
        if _SERIAL_NUMBER.match(name):
            return None
        moment = _matched_moment(match)
        # An impossible time leaves the date standing, unless both are one long number.
        is_one_long_number = match.start("hour") == match.end("day")
        if not moment and not is_one_long_number:
            moment = _matched_moment(match, with_time=False)
        if moment:
            return moment
    return _worded_date(name)


def date_in_folders(folders: str) -> Moment | None:
    """Return the period that the innermost folder with one names. `folders` are joined by "/"."""
    innermost = None
    of_parent = None
    for folder in folders.split("/"):
        period = _period_named(folder)
        if of_parent and not period:
            period = _period_within(of_parent, folder)
        innermost = period or innermost
        of_parent = period
    return innermost


def _worded_date(text: str) -> Moment | None:
    for form in _WORDED:
        match = form.search(text)
        if match:
            return _matched_moment(match)
    return None


def _matched_moment(match: re.Match[str], *, with_time: bool = True) -> Moment | None:
    parts = {name: text for name, text in match.groupdict().items() if text}
    return moment_of(
        year=int(parts["year"]),
        month=_month_number(parts["month"]) if "month" in parts else None,
        day=int(parts["day"]) if "day" in parts else None,
        clock=_clock(parts) if with_time and "hour" in parts else None,
    )


def _month_number(text: str) -> int:
    if text.isdecimal():
        return int(text)
    # Three letters suffice, and the rest may be spelt otherwise, as in a Turkish "APRİL".
    return _MONTH_NUMBERS[text[:3].casefold()]


def _clock(parts: dict[str, str]) -> Clock:
    hour = int(parts["hour"])
    if "half" in parts:
        hour %= 12
        if parts["half"].lower() == "p":
            hour += 12
    elif hour == 24:  # Some phones write the hour after midnight so.
        hour = 0
    return Clock(hour, int(parts["minute"]), int(parts.get("second", 0)))


def _period_named(folder: str) -> Moment | None:
    """Return the day, month or year that a folder's name gives by itself."""
    moment = date_in_name(folder)
    if moment:
        day = moment.taken.date()  # A time would be that of one photo only.
        return moment_of(day.year, day.month, day.day)
    match = (
        _MONTH_FOLDER.match(folder)
        or _WORDED_MONTH.search(folder)
        or _YEAR_FOLDER.fullmatch(folder)
    )
    return _matched_moment(match) if match else None


def _period_within(parent: Moment, folder: str) -> Moment | None:
    """Return the month or the day that a folder names inside that of a year or a month."""
    year = parent.taken.year
    number = int(folder) if folder.isdecimal() and len(folder) <= 2 else None
    if parent.precision == "month" and number:
        return moment_of(year, parent.taken.month, number)
    if parent.precision != "year":
        return None
    day = _MONTH_AND_DAY.match(folder)
    if day:
        return moment_of(year, int(day["month"]), int(day["day"]))
    worded = _NUMBER_AND_MONTH.fullmatch(folder.lower())
    month = _MONTH_NUMBERS.get(worded["month"]) if worded else number
    return moment_of(year, month) if month else None
