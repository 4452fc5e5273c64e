"""Splits a sentence into the dates and places that it asks for, and the words that are left.

Words are taken out only if they clearly are a date or a place, and some picture has it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from ..collection.details import Description, WhenAndWhere
from ..collection.places import Place
from .periods import (
    MONTH_ALONE,
    Calendar,
    FoundPeriod,
    Period,
    format_period,
    month_number,
    period_at,
)
from .phrases import ends_phrase, is_asserted
from .places import Mention, absent_places, named_places, same_places
from .reader import is_spelt_out
from .words import MONTHS, Span, content_words

# Matches at the start of every word, and takes in a preposition if there is one.
_DATE_LEAD = re.compile(
    r"(?<![\w/#$€£.-])(?=\w)(?:(?:taken|shot) )?"
    r"(?:(?P<preposition>in|on|at|from|during|before|prior to|after|since|until|till|up to"
    r"|between) )?"
    r"(?:(?:early|mid|late)[ -])?",
    re.I,
)
# After one of these a date is part of a longer one that we do not read, as in "half a year later".
_BEGUN_BEFORE = re.compile(
    rf"(?:\d|\b(?:half|over|under|least|most|within|twenty|thirty|forty|fifty|days?|weeks?|months?"
    rf"|years?|spring|summer|autumn|fall|winter|{'|'.join(MONTHS)}))(?:,| of| to| and| or)? $",
    re.I,
)
# After one of these a number is no year, though it is in "flowers 2019".
_NUMBERING = re.compile(
    r"\b(?:of|says?|saying|reads?|reading|number|numbered|no|model|room|flight|page|bib|the|a|an"
    r"|with|and|or|to|for|at|on|is|than)[ .:]+$",
    re.I,
)
# These always begin a date, unlike the "before" of "the week before March 2020".
_OPENING_PREPOSITIONS = ("in", "on", "at", "from", "during", "since", "between")
_MONTH_CONTINUES = re.compile(rf"(?:,| and| of| last| this)+ (?:\d|year|{'|'.join(MONTHS)})", re.I)
_SECOND_DATE = re.compile(r" (?P<word>to|until|till|through|and|or) (?:in )?| ?[-–] ?", re.I)
_FILLER = frozenset("photo photos picture pictures pics images taken shot show find all me".split())
_LOOSE_ENDS = re.compile(
    r"^(?:[\s,;:.!?，、。–—-]|(?:and|but)\b)+|(?:[\s,;:，、–—-]|\b(?:and|but))+$", re.I
)
_NO_SUCH_DATE = "no picture has such a date"


@dataclass
class Filters:
    """A sentence's dates and places, and the `rest` of its words."""

    rest: str
    after: date | None = None
    before: date | None = None
    month: int | None = None  # Of any year.
    place: str | None = None
    # Explains why words that look like a date or a place did not become a filter.
    unmet: list[str] = field(default_factory=list)
    absent_places: list[str] = field(default_factory=list)  # No picture is from these.


def read_filters(
    sentence: str, known: WhenAndWhere, reference: Description, today: date
) -> Filters:
    """Split the dates and places off a sentence, unless it is spelt out as "keep: ...".

    `reference` and `today` give meaning to "same place", "a year later" and "last summer".
    """
    if is_spelt_out(sentence):
        return Filters(sentence)
    reader = _FilterReader(sentence, known)
    reader.read_places(reference.place)
    reader.read_dates(Calendar(today, reference.metadata, known.is_southern))
    reader.read_places_after_dates()
    reader.read_months()
    return reader.finish()


def without_spans(sentence: str, spans: list[Span]) -> str:
    """Return the sentence without these spans, or "" if only words like "show me" are left."""
    if not spans:
        return sentence
    pieces = []
    read_to = 0
    for span in sorted(spans):
        pieces.append(sentence[read_to : span.start])
        read_to = max(read_to, span.end)
    pieces.append(sentence[read_to:])
    trimmed = [_LOOSE_ENDS.sub("", piece) for piece in pieces]
    separator = ", " if re.search("[,;]", sentence) else " "
    rest = separator.join(filter(None, trimmed))
    # An emoji, for one, says something without being a word.
    says_something = not rest.isascii() or set(content_words(rest)) - _FILLER
    return rest if says_something else ""


def unused_filter_notice(words: str, reason: str) -> str:
    return f"“{words}” is not used as a filter, since {reason}."


class _DateMention(NamedTuple):
    span: Span
    preposition: str  # In lower case, or empty.
    readings: list[Period]  # There are none if it counts from a reference that has no date.
    is_sure: bool  # False for a bare number that may be a year, as in "flowers 2019".


class _Bounds(NamedTuple):
    after: date | None
    before: date | None

    def narrowed(self, filters: Filters) -> "_Bounds":
        after = max(filter(None, (self.after, filters.after)), default=None)
        before = min(filter(None, (self.before, filters.before)), default=None)
        return _Bounds(after, before)


class _FilterReader:
    """Collects one sentence's filters, in several passes."""

    def __init__(self, sentence: str, known: WhenAndWhere) -> None:
        self._sentence = sentence
        self._known = known
        self._filters = Filters(sentence)
        # The sentence with commas over what has been read, so that the year in "Paris 2019" and
        # the place in "July 2019 Paris" come to stand alone.
        self._unread = sentence
        self._used: list[Span] = []
        self._unused_dates: dict[Span, str] = {}  # With the reason for each.

    def read_places(self, reference_place: Place | None) -> None:
        mentions = list(same_places(self._sentence, reference_place)) if reference_place else []
        mentions += named_places(self._sentence, self._known)
        for mention in mentions:
            if self._use_place(mention):
                self._unread = mention.span.overwrite(self._unread, ",")
        absent = absent_places(self._unread, self._known)
        self._filters.absent_places = [mention.place for mention in absent]

    def read_dates(self, calendar: Calendar) -> None:
        for mention in _find_dates(self._unread, calendar):
            self._unread = mention.span.overwrite(self._unread, ",")
            self._use_date(mention)

    def read_places_after_dates(self) -> None:
        ends = {span.end for span in self._used}
        for mention in named_places(self._unread, self._known):
            if mention.is_clear and mention.span.start - 1 in ends:
                self._use_place(mention)

    def read_months(self) -> None:
        """A month with no year, as in "in July", is that month of any year."""
        text = self._unread
        for found in MONTH_ALONE.finditer(text):
            span = Span.of(found)
            is_whole = ends_phrase(text, span.end, before_participle=True)
            if not (is_whole and is_asserted(text, span)) or _MONTH_CONTINUES.match(text, span.end):
                continue
            month = month_number(found["month"])
            in_period = self._known.between(self._filters.after, self._filters.before)
            if (self._known.in_month(month) & in_period).any():
                self._filters.month = month
                self._used.append(span)
            else:
                self._unused_dates[span] = _NO_SUCH_DATE

    def finish(self) -> Filters:
        for span, reason in self._unused_dates.items():
            self._filters.unmet.append(unused_filter_notice(span.text_in(self._sentence), reason))
        self._filters.rest = without_spans(self._sentence, self._used)
        return self._filters

    def _use_place(self, mention: Mention) -> bool:
        """Narrow the filters by a place, if some picture would be left. Returns whether it did."""
        if not mention.is_clear:
            advice = f"If you mean the place {mention.place}, write it with a capital."
            self._filters.unmet.append(advice)
            return False
        both = ", ".join(filter(None, (self._filters.place, mention.place)))
        if not self._known.within(both).any():
            return False
        self._filters.place = both
        self._used.append(mention.span)
        return True

    def _use_date(self, mention: _DateMention) -> None:
        """Narrow the filters by a date, if exactly one of its readings leaves some picture."""
        possible = []
        for period in mention.readings:
            bounds = _bounds(mention.preposition, period).narrowed(self._filters)
            if self._known.between(bounds.after, bounds.before).any():
                possible.append(bounds)
        if len(possible) == 1:
            self._filters.after = possible[0].after
            self._filters.before = possible[0].before
            self._used.append(mention.span)
            return
        if possible:
            readings = [format_period(period.start, period.end) for period in mention.readings]
            reason = f"it may be {' or '.join(readings)}"
        else:
            reason = _NO_SUCH_DATE if mention.readings else "it needs the reference's date"
        if mention.is_sure:
            self._unused_dates[mention.span] = reason


def _bounds(preposition: str, period: Period) -> _Bounds:
    match preposition:
        case "before" | "prior to":
            return _Bounds(after=None, before=period.start)
        case "until" | "till" | "up to":
            return _Bounds(after=None, before=period.end)
        case "after":
            return _Bounds(after=period.end, before=None)
        case "since":
            return _Bounds(after=period.start, before=None)
        case _:
            return _Bounds(after=period.start, before=period.end)


class _Stretch(NamedTuple):
    """One period, or two that are joined, as in "March 2019 to May 2020"."""

    readings: list[Period]
    end: int  # Where its words end in the sentence.
    is_continuous: bool  # "2018 and 2019" is, and "2015 and 2019" is not.


def _find_dates(sentence: str, calendar: Calendar) -> Iterator[_DateMention]:
    read_to = 0
    for lead in _DATE_LEAD.finditer(sentence):
        first = period_at(sentence, lead.end(), calendar) if lead.start() >= read_to else None
        if first is None:
            continue
        preposition = (lead["preposition"] or "").lower()
        stretch = _read_stretch(sentence, lead.end(), preposition, first, calendar)
        span = Span(lead.start(), stretch.end)
        follows_a_date = read_to > 0 and span.start <= read_to + 2
        read_to = span.end

        if not (stretch.is_continuous and is_asserted(sentence, span)):
            continue
        if not follows_a_date and _is_tail_of_a_date(sentence, span.start, preposition):
            continue
        if not (first.is_unambiguous or ends_phrase(sentence, span.end, before_participle=True)):
            continue

        opens_clause = bool(re.search(r"(?:^|[,;] )$", sentence[: span.start]))
        ends_clause = bool(re.match(r"$| ?[,;.]", sentence[span.end :]))
        is_bare_number = first.is_number and preposition in ("", "on", "at")
        is_sure = not is_bare_number or (opens_clause and ends_clause)
        is_numbering = _NUMBERING.search(sentence, 0, span.start)
        may_be_year = not preposition and ends_clause and not is_numbering
        if is_sure or may_be_year:
            yield _DateMention(span, preposition, stretch.readings, is_sure)


def _read_stretch(
    sentence: str, start: int, preposition: str, first: FoundPeriod, calendar: Calendar
) -> _Stretch:
    """Extend the period that begins at `start` by a second one, if one is joined to it."""
    joint = _SECOND_DATE.match(sentence, first.end)
    second = period_at(sentence, joint.end(), calendar) if joint else None
    if joint is None or second is None:
        readings = [period for period in (first.period, first.swapped) if period]
        # "Between" needs an "and", which is inside the period in "between March and July 2019".
        has_and = " and " in sentence[start : first.end].lower()
        return _Stretch(readings, first.end, is_continuous=preposition != "between" or has_and)
    if first.period is None or second.period is None:
        return _Stretch([], second.end, is_continuous=False)
    is_list = preposition != "between" and (joint["word"] or "").lower() in ("and", "or")
    is_continuous = not is_list or first.period.end == second.period.start
    return _Stretch([Period(first.period.start, second.period.end)], second.end, is_continuous)


def _is_tail_of_a_date(sentence: str, start: int, preposition: str) -> bool:
    """Whether the words from `start` on only finish a longer date, which cannot be read."""
    if preposition in _OPENING_PREPOSITIONS:
        return False
    if preposition and sentence.endswith(", ", 0, start):
        return False
    return bool(_BEGUN_BEFORE.search(sentence, 0, start))
