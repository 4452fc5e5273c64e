"""A sentence -> the dates and places that it asks for, and the words that are left.

Words are taken out only if they clearly are a date or a place, and some picture has it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from ..collection.catalogue.descriptions import Description
from ..collection.details import WhenAndWhere
from .periods import MONTH_ALONE, MONTHS, Calendar, Period, month_number, period_at, written
from .phrase_bounds import ends_phrase, is_asserted
from .places import Mention, absent_places, named_places, same_places
from .reader import is_spelt_out
from .words import content_words

_DATE_LEAD = re.compile(
    r"(?<![\w/#$€£.-])(?=\w)(?:(?:taken|shot) )?"
    r"(?:(?P<lead>in|on|at|from|during|before|prior to|after|since|until|till|up to|between) )?"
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
_FRESH_LEADS = ("in", "on", "at", "from", "during", "since", "between")
_GOES_ON = re.compile(rf"(?:,| and| of| last| this)+ (?:\d|year|{'|'.join(MONTHS)})", re.I)
_SECOND_DATE = re.compile(r" (?P<word>to|until|till|through|and|or) (?:in )?| ?[-–] ?", re.I)
_FILLER = frozenset("photo photos picture pictures pics images taken shot show find all me".split())
_LOOSE_ENDS = re.compile(
    r"^(?:[\s,;:.!?，、。–—-]|(?:and|but)\b)+|(?:[\s,;:，、–—-]|\b(?:and|but))+$", re.I
)


@dataclass
class Filters:
    rest: str
    after: date | None = None
    before: date | None = None
    month: int | None = None  # Of any year.
    place: str | None = None
    # Explains why words that look like a date or a place did not become a filter.
    unmet: list[str] = field(default_factory=list)
    absent_places: list[str] = field(default_factory=list)  # No picture is from these.


class _Date(NamedTuple):
    span: tuple[int, int]
    lead: str
    readings: list[Period]  # There are none if it counts from a reference that has no date.
    is_sure: bool


def _bounds(lead: str, period: Period) -> tuple[date | None, date | None]:
    start, end = period
    bounds = dict.fromkeys(("before", "prior to"), (None, start))
    bounds |= dict.fromkeys(("until", "till", "up to"), (None, end))
    return {**bounds, "after": (end, None), "since": (start, None)}.get(lead, period)


def _dates(sentence: str, calendar: Calendar) -> Iterator[_Date]:
    done = 0
    for lead in _DATE_LEAD.finditer(sentence):
        if lead.start() < done or not (found := period_at(sentence, lead.end(), calendar)):
            continue
        word, (period, end, is_plain, is_number, swapped) = (lead["lead"] or "").lower(), found
        joint, is_one_stretch = _SECOND_DATE.match(sentence, end), True
        if word == "between":  # Its "and" is inside the first date, or else still to come.
            is_one_stretch = " and " in sentence[lead.end() : end].lower()
        if joint and (second := period_at(sentence, joint.end(), calendar)):
            is_list = word != "between" and (joint["word"] or "").lower() in ("and", "or")
            one, other, end = period, second.period, second.end
            is_one_stretch = bool(one and other and (not is_list or one.end == other.start))
            period, swapped = Period(one.start, other.end) if one and other else None, None
        # A preposition begins a new date, but for the "before" of "the week before March 2020".
        is_fresh = word in _FRESH_LEADS or (done and lead.start() <= done + 2)
        is_fresh = is_fresh or bool(word and sentence.endswith(", ", 0, lead.start()))
        is_fresh = is_fresh or not _BEGUN_BEFORE.search(sentence, 0, lead.start())
        done = end
        opens_clause = re.search(r"(?:^|[,;] )$", sentence[: lead.start()])
        ends_clause = re.match(r"$| ?[,;.]", sentence[end:])
        is_sure = not is_number or word not in ("", "on", "at") or (opens_clause and ends_clause)
        may_be_year = not word and ends_clause and not _NUMBERING.search(sentence, 0, lead.start())
        if (
            is_one_stretch
            and is_fresh
            and is_asserted(sentence, lead.start(), end)
            and (is_plain or ends_phrase(sentence, end, before_participle=True))
            and (is_sure or may_be_year)
        ):
            yield _Date(
                (lead.start(), end), word, [*filter(None, (period, swapped))], bool(is_sure)
            )


def _take_date(filters: Filters, found: _Date, known: WhenAndWhere) -> str | None:
    """Narrow the filters by it, or give the reason why not."""
    met = []
    for after, before in (_bounds(found.lead, period) for period in found.readings):
        after = max(filter(None, (after, filters.after)), default=None)
        before = min(filter(None, (before, filters.before)), default=None)
        met += [(after, before)] if known.between(after, before).any() else []
    if len(met) == 1:
        filters.after, filters.before = met[0]
        return None
    if met:
        return f"it may be {' or '.join(written(*each) for each in found.readings)}"
    return "no picture has such a date" if found.readings else "it needs the reference's date"


def _take_place(filters: Filters, mention: Mention, known: WhenAndWhere) -> bool:
    """Narrow the filters by it, if some picture is from there."""
    if not mention.is_clear:
        filters.unmet.append(f"If you mean the place {mention.place}, write it with a capital.")
        return False
    both = ", ".join(filter(None, (filters.place, mention.place)))
    if not known.within(both).any():
        return False
    filters.place = both
    return True


def _blanked(sentence: str, start: int, end: int) -> str:
    return sentence[:start] + "," * (end - start) + sentence[end:]


def without_spans(sentence: str, spans: list[tuple[int, int]]) -> str:
    """Empty if only such words as "show me photos" are left."""
    if not spans:
        return sentence
    pieces, done = [], 0
    for start, end in sorted(spans):
        pieces.append(sentence[done:start])
        done = max(done, end)
    kept = [_LOOSE_ENDS.sub("", piece) for piece in (*pieces, sentence[done:])]
    rest = (", " if re.search("[,;]", sentence) else " ").join(filter(None, kept))
    has_symbols = any(not character.isascii() for character in rest)
    return rest if has_symbols or set(content_words(rest)) - _FILLER else ""


def read_filters(
    sentence: str, known: WhenAndWhere, reference: Description, today: date
) -> Filters:
    """Split the dates and places off a sentence, unless it is spelt out as "keep: ..."."""
    filters, spans = Filters(sentence), list[tuple[int, int]]()
    if is_spelt_out(sentence):
        return filters
    same = same_places(sentence, reference[1]) if reference[1] else ()
    # Put commas where the places were, so that the year in "Paris 2019" stands alone.
    unplaced = sentence
    for mention in (*same, *named_places(sentence, known)):
        if _take_place(filters, mention, known):
            spans.append((mention.start, mention.end))
            unplaced = _blanked(unplaced, mention.start, mention.end)
    filters.absent_places = [each.place for each in absent_places(unplaced, known)]
    reasons, undated = {}, unplaced
    for found in _dates(unplaced, Calendar(today, reference[0], known.is_southern)):
        undated = _blanked(undated, *found.span)
        if not (reason := _take_date(filters, found, known)):
            spans.append(found.span)
        elif found.is_sure:
            reasons[found.span] = reason
    # The same for the dates, so that the place in "July 2019 Paris" stands alone.
    ends = {end for _, end in spans}
    for mention in named_places(undated, known):
        if mention.is_clear and mention.start - 1 in ends and _take_place(filters, mention, known):
            spans.append((mention.start, mention.end))
    for alone in MONTH_ALONE.finditer(undated):
        (start, end), month = alone.span(), month_number(alone["month"])
        is_whole = ends_phrase(undated, end, before_participle=True)
        if is_whole and is_asserted(undated, start, end) and not _GOES_ON.match(undated, end):
            if (known.in_month(month) & known.between(filters.after, filters.before)).any():
                filters.month = month
                spans.append((start, end))
            else:
                reasons[start, end] = "no picture has such a date"
    for (start, end), reason in reasons.items():
        filters.unmet.append(unused(sentence[start:end], reason))
    filters.rest = without_spans(sentence, spans)
    return filters


def unused(words: str, reason: str) -> str:
    return f"“{words}” is not used as a filter, since {reason}."
