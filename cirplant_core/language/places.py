"""Words for where a picture was taken, such as "in Paris, France" or "same place"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..collection.details import WhenAndWhere
from ..collection.folding import folded
from ..collection.place_names import is_well_known
from ..collection.places import Place
from .periods import MONTH_ALONE, MONTHS, date_starts_at
from .phrase_bounds import ends_phrase, is_asserted
from .words import COMMON_STEMS, TOWN_WORDS, stem, word_list

_JOURNEY = r"(?:(?:my|our|the|that) )?(?:trip|visit|journey|holiday|vacation) (?:to|in)"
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
_CLEAR_ANYWAY = ("nice", "wales", "phoenix")  # Words, but none that a thing is "in".


class Mention(NamedTuple):
    start: int
    end: int
    place: str
    # False for "in hay": the town Hay would have been written with a capital.
    is_clear: bool = True


def same_places(sentence: str, here: Place) -> Iterator[Mention]:
    wider = {"country": here.country, "region": str(here._replace(town=""))}
    for same in _SAME.finditer(sentence):
        level, (start, end) = same["level"].lower(), same.span()
        is_whole = level == "place" or ends_phrase(sentence, end, before_participle=True)
        if is_whole and is_asserted(sentence, start, end):
            yield Mention(start, end, wider.get(level, str(here)))


def _names_at(sentence: str, start: int) -> Iterator[tuple[str, int]]:
    words = re.finditer(r"\w+", sentence[start : start + 20 * _LONGEST_NAME])
    ends = [start + word.end() for word in words][:_LONGEST_NAME]
    return ((folded(sentence[start:end]), end) for end in reversed(ends))


def _name_at(sentence: str, start: int, known: WhenAndWhere) -> tuple[str, int] | None:
    """The longest of the collection's places that begins here, folded, and its end."""
    return next((each for each in _names_at(sentence, start) if each[0] in known.place_names), None)


def _date_follows(sentence: str, end: int) -> bool:
    if not (gap := _BEFORE_DATE.match(sentence, end)):
        return False
    return date_starts_at(sentence, gap.end()) or bool(MONTH_ALONE.match(sentence, end + 1))


def _stands_alone(sentence: str, end: int, *, has_capital: bool = False) -> bool:
    return ends_phrase(sentence, end, before_participle=has_capital) or _date_follows(sentence, end)


def _narrowed(sentence: str, place: str, end: int, known: WhenAndWhere) -> tuple[str, int]:
    """In "Paris, France" the second name belongs to the first, if some picture is in both."""
    gap = re.match(r",? ", sentence[end:])
    if gap and (wider := _name_at(sentence, end + gap.end(), known)):
        both, rest = f"{place}, {known.place_names[wider[0]]}", sentence[wider[1] :]
        is_name = wider[0] not in word_list(TOWN_WORDS) or not re.match(r" (?:an?|the)\b", rest)
        if is_name and _stands_alone(sentence, wider[1]) and known.within(both).any():
            return _narrowed(sentence, both, wider[1], known)
    return place, end


def _goes_on(sentence: str, end: int, known: WhenAndWhere) -> bool:
    """Whether the place continues, as in "Paris and Rome" or an unknown "Paris, Texas"."""
    if also := re.match(r" and (?:in )?", sentence[end:], re.I):
        return bool(_name_at(sentence, end + also.end(), known))
    wider = re.match(r", ([A-Z][a-z]+)(?: [A-Z][a-z]+)?(?=$|[,;.]| in )", sentence[end:])
    return bool(wider and wider[1] not in MONTHS)


def named_places(sentence: str, known: WhenAndWhere) -> Iterator[Mention]:
    capitals_tell = not (sentence.isupper() or (sentence.istitle() and sentence.count(" ") > 2))
    done = 0
    for lead in _LEAD.finditer(sentence) if known.place_names else ():
        whole = _name_at(sentence, lead.start("the") if lead["the"] else lead.end(), known)
        if lead.start() < done or not (found := whole or _name_at(sentence, lead.end(), known)):
            continue
        key, name = found[0], known.place_names[found[0]]
        place, end = _narrowed(sentence, name, found[1], known)
        has_capital = capitals_tell and sentence[lead.end()].isupper()
        is_word = key in word_list(TOWN_WORDS) and place == name
        if lead["preposition"]:
            is_place = _stands_alone(sentence, end, has_capital=has_capital)
            is_place &= bool(whole or has_capital or _WITH_ARTICLE.search(key))
        else:  # A name by itself. A phone gives any first word a capital.
            ends_clause = sentence[end : end + 1] in ("", ",", ";")
            is_place = not is_word and (ends_clause or _date_follows(sentence, end))
        is_place &= place not in MONTHS and not _goes_on(sentence, end, known)
        if is_place and is_asserted(sentence, lead.start(), end):
            is_country = any(each.country == name for each in known.places.values())
            is_clear = has_capital or not is_word or is_country or key in _CLEAR_ANYWAY
            done = end
            yield Mention(lead.start(), end, place, is_clear)


def absent_places(sentence: str, known: WhenAndWhere) -> Iterator[Mention]:
    """Countries and cities that the sentence asks for, and that no picture is from."""
    for lead in _LEAD.finditer(sentence):
        start, rest = lead.end(), sentence[lead.end() :]
        if not lead["preposition"] or rest.startswith(tuple(MONTHS)):
            continue
        for key, end in _names_at(sentence, start):
            is_name = rest[0].isupper() or stem(key) not in word_list(COMMON_STEMS)
            if (
                is_name
                and _stands_alone(sentence, end)
                and is_asserted(sentence, lead.start(), end)
            ):
                if is_well_known(key) and not known.within(key).any():
                    yield Mention(lead.start(), end, sentence[start:end])
                break
