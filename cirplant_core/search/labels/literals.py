"""Finds words that are meant to the letter: a rating, a quotation, a code or a whole caption."""

import re
from collections.abc import Iterator
from itertools import islice, product
from textwrap import shorten
from typing import NamedTuple

from ...collection.catalogue.label_index import (
    FAVOURITE,
    FIELDS,
    MARKS,
    LabelSearch,
    Match,
    at_least,
    phrase_of,
)
from ...collection.folding import folded
from ...language.phrases import ends_phrase, is_asserted
from ...language.words import CARDINALS, MONTHS, Span
from .label import FoundLabel, Label, Role, find_label
from .words import is_rare, is_visible, telling_words

_STARS = rf"[1-5]|{'|'.join(CARDINALS[:5])}"
_RATING = re.compile(
    rf"(?:\b(?:with|rated) )?(?:\bat least )?(?:\b(?P<count>{_STARS})\+?[ -]?(?:stars?\b|[★*])"
    rf"|\b(?:rated|rating:?) (?P<rated>{_STARS})\b\+?(?! stars?)|(?P<drawn>[★⭐]{{1,5}}))"
    r"(?: (?:or more|or better|and up|and above))?(?: (?:photos|pictures))?",
    re.I,
)
_FAVOURITES = re.compile(
    r"\b(?:(?:in|from|among) )?(?:(?:my|our|only) )?favou?rite(?:s|d| photos?| pictures?|$)(?!\w)",
    re.I,
)

_QUOTED = re.compile(r'["“„«]([^"“”«»]+)["”“»]')
_LONGEST_QUOTATION = 200

_CODE = re.compile(r"(?<![\w.])(?=[\w./#-]*\d)[^\W_][\w./#-]{2,}[^\W_]")
_GROUP = r"[(+]{0,2}[A-Za-z]*\d[A-Za-z\d-]*\)?"
_SPACED_CODE = re.compile(rf"(?<![\w.]){_GROUP}(?: {_GROUP})+(?!\w)")
_YEAR_OR_ORDINAL = re.compile(r"(?:18|19|20)\d\ds?|\d+(?:st|nd|rd|th)")
# Text recognition mistakes these for each other, and so do people.
_LOOK_ALIKES = {"o": "o0", "0": "o0", "i": "i1l", "1": "i1l", "l": "i1l"}
_MOST_SPELLINGS = 64
_LONGEST_CODE = 40
_SHORTEST_SPACED_CODE = 6  # Fewer characters stand side by side by chance.
_MOST_SPACINGS = 32

_WRITTEN_WHOLE = tuple(field for field in FIELDS if field not in ("people", "text"))
_WORDS_OF_A_CAPTION = 3  # So many telling words do not match a label by chance.


def find_marks(sentence: str) -> Iterator[FoundLabel]:
    """Find ratings and favourites, such as "4 stars", whether or not a picture has them."""
    for found in _RATING.finditer(sentence):
        span = Span.of(found)
        # "A 5 star hotel" asks for no rating.
        is_whole = ends_phrase(sentence, span.end, before_participle=False)
        if is_whole and is_asserted(sentence, span):
            stars = _count_stars(found)
            text = "1 star" if stars == 1 else f"{stars} stars"
            if stars < 5:
                text += " or more"
            yield FoundLabel(span, _mark_label(text, at_least(stars)))
    for found in _FAVOURITES.finditer(sentence):
        span = Span.of(found)
        if is_asserted(sentence, span):
            yield FoundLabel(span, _mark_label("favourites", FAVOURITE))


def _count_stars(rating: re.Match[str]) -> int:
    if rating["drawn"]:
        return len(rating["drawn"])
    count = (rating["count"] or rating["rated"]).lower()
    return CARDINALS.index(count) + 1 if count in CARDINALS else int(count)


def _mark_label(text: str, mark: str) -> Label:
    return Label(role="only", field=MARKS, text=text, match=Match((MARKS,), (mark,)))


def quote_label(label: str) -> str:
    """Return a sentence that puts this label's pictures first, however plain its words are."""
    without_quotes = re.sub('["“”„«»]', " ", label)
    words = shorten(without_quotes, _LONGEST_QUOTATION, placeholder="")
    return f'"{words}"'


def find_quotations(sentence: str, search: LabelSearch) -> Iterator[FoundLabel]:
    """Find the quoted words that some label has."""
    for found in _QUOTED.finditer(sentence):
        span = Span.of(found)
        role: Role = "named" if is_asserted(sentence, span) else "without"
        label = find_label(search, role, found[1].strip(), Match(FIELDS, (phrase_of(found[1]),)))
        if label:
            yield FoundLabel(span, label)


def find_codes(sentence: str, search: LabelSearch) -> Iterator[FoundLabel]:
    """Find booking codes, files' numbers and telephone numbers, however they are spaced."""
    unread = sentence
    for pattern in (_SPACED_CODE, _CODE):
        for found in pattern.finditer(unread):
            typed = found[0]
            if " " in typed and len(typed) <= _SHORTEST_SPACED_CODE:
                continue
            label = _code_label(typed, search)
            if label:
                span = Span.of(found)
                yield FoundLabel(span, label)
                unread = span.overwrite(unread, " ")


def _code_label(typed: str, search: LabelSearch) -> Label | None:
    """Look for the code in any spacing, and failing that with look-alike characters."""
    code = phrase_of(typed)
    if _YEAR_OR_ORDINAL.fullmatch(typed) or len(code) > _LONGEST_CODE:
        return None
    unspaced = code.replace(" ", "")
    spacings = _spacings(unspaced, search) if len(unspaced) >= _SHORTEST_SPACED_CODE else []
    exact = tuple(dict.fromkeys([code, *spacings]))
    label = find_label(search, "named", typed, Match(FIELDS, exact))
    if label:
        return label
    choices = [_LOOK_ALIKES.get(character, character) for character in code]
    spellings = ["".join(each) for each in islice(product(*choices), _MOST_SPELLINGS)]
    return find_label(search, "named", typed, Match(FIELDS, (unspaced, *spellings)))


class _PartlySpaced(NamedTuple):
    groups: tuple[str, ...]  # The start of a code, as some label has it.
    rest: str


def _spacings(code: str, search: LabelSearch) -> list[str]:
    """Return the phrases in the index that are this code with spaces, such as "07700 900 418"."""
    spacings = []
    pending = [_PartlySpaced(groups=(), rest=code)]
    for _ in range(_MOST_SPACINGS):
        if not pending:
            break
        groups, rest = pending.pop()
        for length in range(1, len(rest) + 1):
            longer = (*groups, rest[:length])
            phrase = " ".join(longer)
            if not search.count(Match(FIELDS, (phrase,))):
                continue
            if length == len(rest):
                spacings.append(phrase)
            else:
                pending.append(_PartlySpaced(longer, rest[length:]))
    return spacings


def find_whole_label(sentence: str, search: LabelSearch, *, has_reference: bool) -> Label | None:
    """Find the caption, title, album or file name that is exactly this sentence.

    Returns None if there is none, or if the words are too plain to be meant as one.
    """
    words = telling_words(folded(sentence))
    is_date = all(word.isdigit() or word.title() in MONTHS for word in words)
    is_telling = len(words) >= _WORDS_OF_A_CAPTION or any(map(is_rare, words))
    # Beside a reference, a common word says what should differ.
    is_plain = has_reference or (len(words) == 1 and is_visible(words[0]))
    if is_date or (is_plain and not is_telling):
        return None
    match = Match(_WRITTEN_WHOLE, (phrase_of(sentence, starts=True, ends=True),))
    return find_label(search, "named", sentence, match)
