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
from .periods import MONTHS, Calendar, Period, period_at
from .phrase_bounds import ends_phrase, is_asserted
from .places import named_places, same_places
from .reader import is_spelt_out
from .words import content_words

_DATE_LEAD = re.compile(
    r"(?<![\w/#$€£.-])(?=\w)(?:(?:taken|shot) )?"
    r"(?:(?P<lead>in|on|from|during|before|prior to|after|since|until|till|up to|between) )?"
    r"(?:(?:early|mid|late)[ -])?",
    re.I,
)
# After one of these a date is part of a longer one that we do not read, as in "half a year later".
_BEGUN_BEFORE = re.compile(
    rf"(?:\d|\b(?:half|over|under|least|most|within|twenty|thirty|forty|fifty|days?|weeks?|months?"
    rf"|years?|spring|summer|autumn|fall|winter|{'|'.join(MONTHS)}))(?:,| of| to| and| or)? $",
    re.I,
)
_FRESH_LEADS = ("in", "on", "from", "during", "since", "between")
_SECOND_DATE = re.compile(r" (?P<word>to|until|till|through|and|or) (?:in )?| ?[-–] ?", re.I)
_FILLER = frozenset("photo photos picture pictures pics images taken shot show find all me".split())
_LOOSE_ENDS = re.compile(r"^(?:[\s,;:.!?–—-]|(?:and|but)\b)+|(?:[\s,;:–—-]|\b(?:and|but))+$", re.I)


@dataclass
class Filters:
    rest: str
    after: date | None = None
    before: date | None = None
    place: str | None = None
    unmet: list[str] = field(default_factory=list)  # Why words that look like one are no filter.


class _Span(NamedTuple):
    start: int
    end: int


def _bounds(lead: str, period: Period) -> tuple[date | None, date | None]:
    start, end = period
    bounds = dict.fromkeys(("before", "prior to"), (None, start))
    bounds |= dict.fromkeys(("until", "till", "up to"), (None, end))
    return {**bounds, "after": (end, None), "since": (start, None)}.get(lead, period)


def _dates(sentence: str, calendar: Calendar) -> Iterator[tuple[_Span, str, Period | None]]:
    done = 0
    for lead in _DATE_LEAD.finditer(sentence):
        if lead.start() < done or not (found := period_at(sentence, lead.end(), calendar)):
            continue
        word, (period, end, is_plain, is_number) = (lead["lead"] or "").lower(), found
        joint, is_one_stretch = _SECOND_DATE.match(sentence, end), True
        if word == "between":  # Its "and" is inside the first date, or else still to come.
            is_one_stretch = " and " in sentence[lead.end() : end].lower()
        if joint and (second := period_at(sentence, joint.end(), calendar)):
            is_list = word != "between" and (joint["word"] or "").lower() in ("and", "or")
            one, other, end = period, second.period, second.end
            is_one_stretch = bool(one and other and (not is_list or one.end == other.start))
            period = Period(one.start, other.end) if one and other else None
        # A preposition begins a new date, but for the "before" of "the week before March 2020".
        is_fresh = word in _FRESH_LEADS or (done and lead.start() <= done + 2)
        is_fresh = is_fresh or not _BEGUN_BEFORE.search(sentence, 0, lead.start())
        done = end
        opens_clause = re.search(r"(?:^|[,;] )$", sentence[: lead.start()])
        is_own_clause = opens_clause and re.match(r"$| ?[,;.]", sentence[end:])
        if (
            is_one_stretch
            and is_fresh
            and is_asserted(sentence, lead.start(), end)
            and (is_plain or ends_phrase(sentence, end, before_participle=True))
            and (not is_number or word not in ("", "on") or is_own_clause)
        ):
            yield _Span(lead.start(), end), word, period


def _without(sentence: str, spans: list[_Span]) -> str:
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
    """A sentence that is spelt out is taken as it is."""
    filters, spans = Filters(sentence), list[_Span]()
    if is_spelt_out(sentence):
        return filters
    same = same_places(sentence, reference[1]) if reference[1] else ()
    unplaced = sentence  # With commas for the places, so that "Paris 2019" ends in a year alone.
    for start, end, place, is_clear in (*same, *named_places(sentence, known)):
        both = ", ".join(filter(None, (filters.place, place)))
        if not is_clear:
            filters.unmet.append(f"If you mean the place {place}, write it with a capital.")
        elif known.within(both).any():
            filters.place = both
            spans.append(_Span(start, end))
            unplaced = unplaced[:start] + "," * (end - start) + unplaced[end:]
    for span, lead, period in _dates(unplaced, Calendar(today, reference[0], known.is_southern)):
        words = f"“{sentence[span.start : span.end]}” is not used as a filter"
        if period is None:
            filters.unmet.append(f"{words}, since it needs the reference's date.")
            continue
        after, before = _bounds(lead, period)
        after = max(filter(None, (after, filters.after)), default=None)
        before = min(filter(None, (before, filters.before)), default=None)
        if known.between(after, before).any():
            filters.after, filters.before = after, before
            spans.append(span)
        else:
            filters.unmet.append(f"{words}, since no picture has such a date.")
    if spans:
        filters.rest = _without(sentence, spans)
    return filters
