"""Words that are meant to the letter: a rating, a quotation, a code, a whole caption or name."""

import re
from collections.abc import Iterator
from itertools import islice, product
from textwrap import shorten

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
from ...language.periods import MONTHS
from ...language.phrase_bounds import ends_phrase, is_asserted
from .label import Label, Role, Span, label_of
from .rarity import is_rare, is_visible, telling_words

_COUNTS = ("one", "two", "three", "four", "five")
_STARS = rf"[1-5]|{'|'.join(_COUNTS)}"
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
_CODE = re.compile(r"(?<![\w.])(?=[\w./#-]*\d)[^\W_][\w./#-]{2,}[^\W_]")
_GROUP = r"[(+]{0,2}[A-Za-z]*\d[A-Za-z\d-]*\)?"
_SPACED_CODE = re.compile(rf"(?<![\w.]){_GROUP}(?: {_GROUP})+(?!\w)")
_YEAR_OR_ORDINAL = re.compile(r"(?:18|19|20)\d\ds?|\d+(?:st|nd|rd|th)")
# The reader of text mistakes these for each other, and so do people.
_LOOK_ALIKES = {letter: group for group in ("o0", "i1l") for letter in group}
_MOST_SPELLINGS, _LONGEST_CODE, _LONGEST_QUOTATION = 64, 40, 200
_SHORTEST_GROUPED = 6  # Fewer characters stand side by side by chance.
_MOST_GROUPINGS = 32
_WRITTEN_WHOLE = tuple(field for field in FIELDS if field not in ("people", "text"))
_A_SENTENCE = 3  # So many telling words do not match a label by chance.


def marks_in(sentence: str) -> Iterator[tuple[Span, Label]]:
    def mark(text: str, word: str) -> Label:
        return Label(role="only", field=MARKS, text=text, match=Match((MARKS,), (word,)))

    for found in _RATING.finditer(sentence):
        count = (found["count"] or found["rated"] or str(len(found["drawn"]))).lower()
        stars = _COUNTS.index(count) + 1 if count in _COUNTS else int(count)
        is_whole = ends_phrase(sentence, found.end(), before_participle=False)  # "A 5 star hotel".
        if is_whole and is_asserted(sentence, *found.span()):
            text = f"{stars} star{'s' * (stars > 1)}{' or more' * (stars < 5)}"
            yield found.span(), mark(text, at_least(stars))
    for found in _FAVOURITES.finditer(sentence):
        if is_asserted(sentence, *found.span()):
            yield found.span(), mark("favourites", FAVOURITE)


def quoted(label: str) -> str:
    """A sentence that puts this label's pictures first, however plain its words."""
    words = shorten(re.sub('["“”„«»]', " ", label), _LONGEST_QUOTATION, placeholder="")
    return f'"{words}"'


def quotations_in(sentence: str, search: LabelSearch) -> Iterator[tuple[Span, Label]]:
    for found in _QUOTED.finditer(sentence):
        match = Match(FIELDS, (phrase_of(found[1]),))
        role: Role = "named" if is_asserted(sentence, *found.span()) else "without"
        if label := label_of(search, role, found[1].strip(), match):
            yield found.span(), label


def _as_grouped(code: str, search: LabelSearch) -> tuple[str, ...]:
    """The phrases in the index that are this code with spaces in it, such as "07700 900 418"."""
    found = []
    begun: list[tuple[tuple[str, ...], str]] = [((), code)]  # Groups, and what is left.
    for _ in range(_MOST_GROUPINGS):
        if not begun:
            break
        groups, rest = begun.pop()
        for length in range(1, len(rest) + 1):
            longer = (*groups, rest[:length])
            if not search.count(Match(FIELDS, (" ".join(longer),))):
                continue
            if length == len(rest):
                found.append(" ".join(longer))
            else:
                begun.append((longer, rest[length:]))
    return tuple(found)


def _code(typed: str, search: LabelSearch) -> Label | None:
    code = phrase_of(typed)
    if _YEAR_OR_ORDINAL.fullmatch(typed) or len(code) > _LONGEST_CODE:
        return None
    joined = code.replace(" ", "")
    groupings = _as_grouped(joined, search) if len(joined) >= _SHORTEST_GROUPED else ()
    spellings = map("".join, product(*(_LOOK_ALIKES.get(c, c) for c in code)))
    exact = tuple(dict.fromkeys((code, *groupings)))
    for phrases in (exact, (joined, *islice(spellings, _MOST_SPELLINGS))):
        if label := label_of(search, "named", typed, Match(FIELDS, phrases)):
            return label
    return None


def codes_in(sentence: str, search: LabelSearch) -> Iterator[tuple[Span, Label]]:
    """Such as a booking code, a file's number or a telephone number, however it is spaced."""
    unread = sentence
    for pattern in (_SPACED_CODE, _CODE):
        for found in pattern.finditer(unread):
            is_too_short = " " in found[0] and len(found[0]) <= _SHORTEST_GROUPED
            if not is_too_short and (label := _code(found[0], search)):
                yield found.span(), label
                unread = unread[: found.start()] + " " * len(found[0]) + unread[found.end() :]


def whole_label(sentence: str, search: LabelSearch, *, has_reference: bool) -> Label | None:
    """The caption, title, album or file that has exactly these words, unless they are too plain.

    Beside a reference, a common word says what should differ.
    """
    words = telling_words(folded(sentence))
    is_date = all(word.isdigit() or word.title() in MONTHS for word in words)
    is_telling = len(words) >= _A_SENTENCE or any(map(is_rare, words))
    is_plain = has_reference or (len(words) == 1 and is_visible(words[0]))
    if is_date or (is_plain and not is_telling):
        return None
    match = Match(_WRITTEN_WHOLE, (phrase_of(sentence, starts=True, ends=True),))
    return label_of(search, "named", sentence, match)
