"""Text to dates: in a tag, in a file's name, and in the names of its folders."""

import re
from functools import lru_cache

from .facts import Moment, moment_of

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {"sept": 9} | {
    name[:length]: number for number, name in enumerate(_MONTHS.split(), 1) for length in (3, 9)
}
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_MONTH = rf"(?<![^\W\d_])(?P<month>{'|'.join(_MONTH_NUMBERS)})(?![^\W\d_])"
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
    rf"{_YEAR}(?P<mark>[-_. ]?)(?P<month>\d\d)(?P=mark)(?P<day>\d\d)"
    r"(?:(?:[-_T ]|, | - | at | um | à )?"
    r"(?P<hour>\d\d|\d(?=[.:]))[-_.:h ]?(?P<minute>\d\d)[-_.:m ]?(?P<second>\d\d)"
    r"(?:\d{3})?(?!\d)(?:\s?(?P<half>[AP])M\b)?|(?![a-z\d]))",
    re.IGNORECASE,
)
# Names with a serial number of eight digits, which now and then reads as a date.
_SERIAL = re.compile(
    r"\d{8}_[\da-f]{10}(_\w{1,2})?(\.|$)|\d{8}_\d{11}"  # Flickr, Facebook
    r"|(.*[^\da-f])?[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}"  # UUID
    r"|pexels|shutterstock|adobestock|istock|gettyimages|depositphotos|dreamstime",
    re.IGNORECASE,
)
_YEAR_FOLDER = re.compile(rf"(?:Photos from |Fotos von |Photos de |Fotos de )?{_YEAR}")
_MONTH_FOLDER = re.compile(rf"{_YEAR}[-_. ](?P<month>\d\d)(?![-_.]?\d|[a-zA-Z])")
_WORDED_MONTH = re.compile(rf"{_MONTH}{_GAP}{_YEAR}{_END}", re.IGNORECASE)
_NUMBER_AND_MONTH = re.compile(r"(?:\d\d?[-_. ]+)?([a-z]+)")
_MONTH_AND_DAY = re.compile(r"(\d\d)[-_.](\d\d)(?![-_.]?\d)")


def _moment(found: re.Match[str], *, with_time: bool = True) -> Moment | None:
    """From the named groups that every form shares."""
    parts = {name: text.lower() for name, text in found.groupdict().items() if text}
    names = ["year", "month", "day", *(["hour", "minute", "second"] if with_time else [])]
    fields = [
        _MONTH_NUMBERS.get(parts[name]) or int(parts[name]) for name in names if name in parts
    ]
    if with_time and "half" in parts:
        fields[3] = fields[3] % 12 + 12 * (parts["half"] == "p")
    elif fields[3:4] == [24]:  # Some phones write the hour after midnight so.
        fields[3] = 0
    return moment_of(*fields)


def _worded(text: str) -> Moment | None:
    return next((_moment(found) for form in _WORDED if (found := form.search(text))), None)


def date_in_tag(text: str) -> Moment | None:
    """The time is local already, so a time zone after it is dropped."""
    found = _IN_TAG.match(text.strip())
    return _moment(found) if found else _worded(text)


def date_in_name(name: str) -> Moment | None:
    """A whole date, with the year first or the month in words.

    Other orders are ambiguous, and a year alone may be a counter.
    """
    for found in _IN_NAME.finditer(name):
        if _SERIAL.match(name):
            return None
        is_one_long_number = found.start("hour") == found.end("day")
        if moment := _moment(found) or (not is_one_long_number and _moment(found, with_time=False)):
            return moment
    return _worded(name)


def _period(folder: str) -> Moment | None:
    if moment := date_in_name(folder):
        return moment_of(*moment[0].timetuple()[:3])  # A time would be that of one photo only.
    found = (
        _MONTH_FOLDER.match(folder)
        or _WORDED_MONTH.search(folder)
        or _YEAR_FOLDER.fullmatch(folder)
    )
    return _moment(found) if found else None


def _narrowed(period: Moment, folder: str) -> Moment | None:
    """The month or the day that a folder names inside that of a year or a month."""
    start, precision = period
    number = int(folder) if folder.isdecimal() and len(folder) <= 2 else None
    if precision == "month" and number:
        return moment_of(start.year, start.month, number)
    if precision != "year":
        return None
    if found := _MONTH_AND_DAY.match(folder):
        return moment_of(start.year, int(found[1]), int(found[2]))
    if found := _NUMBER_AND_MONTH.fullmatch(folder.lower()):
        number = _MONTH_NUMBERS.get(found[1])
    return moment_of(start.year, number) if number else None


@lru_cache(maxsize=4096)
def date_in_folders(folders: str) -> Moment | None:
    """`folders` are joined by "/". The innermost that names a period decides."""
    period = parent = None
    for folder in folders.split("/"):
        parent = _period(folder) or (_narrowed(parent, folder) if parent else None)
        period = parent or period
    return period
