"""Reads words for where a picture was taken, such as "in Paris, France" or "same place"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..collection.details import WhenAndWhere
from ..collection.folding import folded
from ..collection.places import Place, is_well_known
from .periods import MONTH_ALONE, date_starts_at
from .phrases import ends_phrase, is_asserted
from .words import COMMON_STEMS, MONTHS, TOWN_WORDS, Span, stem, word_list

_JOURNEY = r"(?:(?:my|our|the|that) )?(?:trip|visit|journey|holiday|vacation) (?:to|in)"
# A place may begin after a preposition, or at the start of a clause.
_LEAD = re.compile(
    rf"(?:\b(?P<preposition>(?:(?:on|from|during) )?{_JOURNEY}|"
    r"(?:(?:taken|shot) )?(?:in|at|from|near)) |^|(?<=[,;] ))(?P<the>the )?(?=\w)",
    re.I,
)
_SAME = re.compile(
    r"\b(?:(?:taken|shot) )?(?:(?:in|at|from) )?(?:the )?same "
    r"(?P<level>place|location|town|city|region|country)\b",
    re.I,
)
_WITH_ARTICLE = re.compile(r"^(?:united|usa$|uk$|uae$)|(?:lands|ines|bahamas|maldives|republic)$")
_BEFORE_DATE = re.compile(
    r" (?:(?:in|on|at|from|during|before|after|since|until|between) )?(?:(?:early|mid|late)[ -])?",
    re.I,
)
_LONGEST_NAME = 6  # Words.
_CLEAR_ANYWAY = ("nice", "wales", "phoenix")  # Ordinary words, but nothing is "in" them.


class Mention(NamedTuple):
    """A place that a sentence asks for."""

    span: Span  # With its preposition.
    place: str
    # False for "in hay": the town Hay would have been written with a capital.
    is_clear: bool = True


class _Name(NamedTuple):
    """Words that may be a place's name."""

    text: str
    end: int  # In the sentence.


def same_places(sentence: str, here: Place) -> Iterator[Mention]:
    """Find "same place", "same country" and the like, of a reference that was taken `here`."""
    wider_places = {"country": here.country, "region": str(here._replace(town=""))}
    for found in _SAME.finditer(sentence):
        level = found["level"].lower()
        span = Span.of(found)
        is_whole = level == "place" or ends_phrase(sentence, span.end, before_participle=True)
        if is_whole and is_asserted(sentence, span):
            yield Mention(span, wider_places.get(level, str(here)))


def named_places(sentence: str, known: WhenAndWhere) -> Iterator[Mention]:
    """Find the places that the sentence asks for, among those that some picture is from."""
    if not known.place_names:
        return
    read_to = 0
    for lead in _LEAD.finditer(sentence):
        mention = _place_after(lead, sentence, known) if lead.start() >= read_to else None
        if mention:
            read_to = mention.span.end
            yield mention


def absent_places(sentence: str, known: WhenAndWhere) -> Iterator[Mention]:
    """Find the countries and cities that the sentence asks for, and that no picture is from."""
    for lead in _LEAD.finditer(sentence):
        start = lead.end()
        if not lead["preposition"] or sentence.startswith(tuple(MONTHS), start):
            continue
        for name in _possible_names(sentence, start):
            span = Span(lead.start(), name.end)
            is_name = sentence[start].isupper() or stem(name.text) not in word_list(COMMON_STEMS)
            if is_name and _stands_alone(sentence, name.end) and is_asserted(sentence, span):
                if is_well_known(name.text) and not known.within(name.text).any():
                    yield Mention(span, sentence[start : name.end])
                break


def _place_after(lead: re.Match[str], sentence: str, known: WhenAndWhere) -> Mention | None:
    # An article may be part of the name, as in "The Hague".
    first_word = lead.start("the") if lead["the"] else lead.end()
    from_first_word = _known_name_at(sentence, first_word, known)
    found = from_first_word or _known_name_at(sentence, lead.end(), known)
    if found is None:
        return None
    name = known.place_names[found.text]
    place = _with_wider_names(sentence, _Name(name, found.end), known)
    has_capital = _capitals_mark_names(sentence) and sentence[lead.end()].isupper()
    is_ordinary_word = found.text in word_list(TOWN_WORDS) and place.text == name

    if lead["preposition"]:
        article_fits = bool(from_first_word or has_capital or _WITH_ARTICLE.search(found.text))
        is_place = article_fits and _stands_alone(sentence, place.end, has_capital=has_capital)
    else:
        # The name opens a clause, so its capital proves nothing: a phone gives it to any word.
        ends_clause = sentence[place.end : place.end + 1] in ("", ",", ";")
        is_place = not is_ordinary_word and (ends_clause or _date_follows(sentence, place.end))
    if not is_place or place.text in MONTHS or _place_continues(sentence, place.end, known):
        return None
    span = Span(lead.start(), place.end)
    if not is_asserted(sentence, span):
        return None

    is_country = any(each.country == name for each in known.places.values())
    is_clear = has_capital or not is_ordinary_word or is_country or found.text in _CLEAR_ANYWAY
    return Mention(span, place.text, is_clear)


def _capitals_mark_names(sentence: str) -> bool:
    """They do not in a sentence that is all in capitals, or that gives one to every word."""
    is_title_case = sentence.istitle() and sentence.count(" ") > 2
    return not (sentence.isupper() or is_title_case)


def _possible_names(sentence: str, start: int) -> Iterator[_Name]:
    """Each run of words that begins here, folded, and the longest first."""
    words = re.finditer(r"\w+", sentence[start : start + 20 * _LONGEST_NAME])
    ends = [start + word.end() for word in words][:_LONGEST_NAME]
    for end in reversed(ends):
        yield _Name(folded(sentence[start:end]), end)


def _known_name_at(sentence: str, start: int, known: WhenAndWhere) -> _Name | None:
    """The longest of the collection's places that begins here, folded."""
    for name in _possible_names(sentence, start):
        if name.text in known.place_names:
            return name
    return None


def _date_follows(sentence: str, end: int) -> bool:
    gap = _BEFORE_DATE.match(sentence, end)
    if not gap:
        return False
    return date_starts_at(sentence, gap.end()) or bool(MONTH_ALONE.match(sentence, end + 1))


def _stands_alone(sentence: str, end: int, *, has_capital: bool = False) -> bool:
    return ends_phrase(sentence, end, before_participle=has_capital) or _date_follows(sentence, end)


def _with_wider_names(sentence: str, place: _Name, known: WhenAndWhere) -> _Name:
    """In "Paris, France" the second name belongs to the first, if some picture is in both."""
    gap = re.match(r",? ", sentence[place.end :])
    wider = _known_name_at(sentence, place.end + gap.end(), known) if gap else None
    if wider is None:
        return place
    # In "Paris, reading a book", the town Reading is not meant.
    has_object = re.match(r" (?:an?|the)\b", sentence[wider.end :])
    if has_object and wider.text in word_list(TOWN_WORDS):
        return place
    both = f"{place.text}, {known.place_names[wider.text]}"
    if _stands_alone(sentence, wider.end) and known.within(both).any():
        return _with_wider_names(sentence, _Name(both, wider.end), known)
    return place


def _place_continues(sentence: str, end: int, known: WhenAndWhere) -> bool:
    """As it does in "Paris and Rome", or in a "Paris, Texas" that no picture is from."""
    conjunction = re.match(r" and (?:in )?", sentence[end:], re.I)
    if conjunction:
        return _known_name_at(sentence, end + conjunction.end(), known) is not None
    wider = re.match(r", ([A-Z][a-z]+)(?: [A-Z][a-z]+)?(?=$|[,;.]| in )", sentence[end:])
    return bool(wider and wider[1] not in MONTHS)
