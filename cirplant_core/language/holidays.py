"""The days of the holidays that people name to date a photo."""

from datetime import date, timedelta

from dateutil.easter import easter
from dateutil.relativedelta import TH, relativedelta

# The month and day of the first day, and how many days it lasts. Eves run past midnight.
_FIXED = {
    "christmas eve": (12, 24, 1), "christmas day": (12, 25, 1), "christmas": (12, 24, 3),
    "xmas": (12, 24, 3), "boxing day": (12, 26, 1), "new years eve": (12, 31, 2),
    "new years day": (1, 1, 1), "halloween": (10, 31, 2), "valentines day": (2, 14, 1),
}  # fmt: skip
PATTERN = "|".join([*_FIXED, "new years?", "easter", "thanksgiving"]).replace("s ", "['’]?s ")


def holiday(name: str, year: int) -> tuple[date, date]:
    """Its first day, and the day after its last."""
    name = name.replace("'", "").replace("’", "")
    if name in _FIXED:
        month, day, days = _FIXED[name]
        first = date(year, month, day)
    elif name == "easter":
        first, days = easter(year) - timedelta(2), 4
    elif name == "thanksgiving":
        first, days = date(year, 11, 1) + relativedelta(weekday=TH(4)), 4
    else:  # New Year 2020 begins on the last day of 2019.
        first, days = date(year - 1, 12, 31), 2
    return first, first + timedelta(days)
