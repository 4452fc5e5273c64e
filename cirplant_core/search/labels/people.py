"""The people whom a sentence asks for or leaves out, by the names that the owner gave them."""

import re
from collections.abc import Iterator, Sequence

from ...collection.catalogue.label_index import LabelSearch, Match, phrase_of
from ...collection.details import WhenAndWhere
from ...collection.folding import UNSPACED, folded
from ...language.periods import MONTHS
from ...language.phrase_bounds import ends_phrase
from .label import Label, Role, Span
from .rarity import is_rare, is_visible, telling_words

_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")
_LONGEST_NAME = 5  # Words.
_LEAVES_OUT = r"(?:but )?(?:without|w/o|no|not|except|minus|instead of|rather than) |(?<!\S)-"
_BEFORE = re.compile(
    rf"(?:(?P<out>\b{_LEAVES_OUT})|(?P<joint>(?:\b(?:and|or|nor)|[&+]) )|\b(?:with|of|now|add) )?$",
    re.I,
)
_AFTER = re.compile(r" (?:too|as well|instead(?! of)|together)\b", re.I)
_ARTICLE = re.compile(r"\b(?:an?|the|some|one|two|three) $", re.I)
_WHERE_OR_WHEN = re.compile(r"\b(?:in|at|near|from|to|during|since|last|this|\d+\w*) $", re.I)
_PRONOUN = re.compile(rf"\b(?:{_LEAVES_OUT})(?P<who>her|him|them)\b", re.I)
_SAME_PEOPLE = re.compile(r"\b(?:the )?same (?:people|person)\b", re.I)


def person(name: str, role: Role) -> Label:
    return Label(role=role, field="people", text=name, match=Match(("people",), (phrase_of(name),)))


def _is_name(sentence: str, span: Span, search: LabelSearch, known: WhenAndWhere) -> bool:
    """Rose, Mark and May are words too, and Paris is a place."""
    name, before, after = sentence[slice(*span)], sentence[: span[0]], sentence[span[1] :]
    words = telling_words(folded(name))
    if not words or re.match(r"['’]s\b", after):  # Marta is not in a photo of Marta's dog.
        return False
    if name.title() in MONTHS and re.match(r",? \d", after):
        return False
    if _WHERE_OR_WHEN.search(before) and (
        name.title() in MONTHS or folded(name) in known.place_names
    ):
        return False
    if len(words) > 1 or is_rare(words[0]):
        return True
    is_first_name = search.count(Match(("people",), (phrase_of(name, starts=True),)))
    has_capital = name[0].isupper()
    is_whole = (has_capital and bool(before)) or ends_phrase(
        sentence, span[1], before_participle=True
    )
    is_meant = (has_capital or not is_visible(words[0])) and not _ARTICLE.search(before)
    return bool(is_first_name and is_whole and is_meant)


def _names(sentence: str, search: LabelSearch, known: WhenAndWhere) -> Iterator[Span]:
    words, done = [word.span() for word in _WORD.finditer(sentence)], 0
    for number, (start, _) in enumerate(words):
        ends = []
        for _, end in words[number : number + _LONGEST_NAME] if start >= done else ():
            name = sentence[start:end]
            if "," in name or not search.count(person(name, "named").match):
                break
            ends.append(end)
        if ends and _is_name(sentence, (start, ends[-1]), search, known):
            yield start, (done := ends[-1])


def _as_tagged(name: str, search: LabelSearch) -> str:
    """The whole name as the owner spelt it, if only one person can be meant."""
    meant = search.names_with("people", f"{phrase_of(name)} ", 2)
    return meant[0] if len(meant) == 1 else name


def people_in(
    sentence: str,
    search: LabelSearch,
    known: WhenAndWhere,
    sought: Sequence[str],
    in_reference: Sequence[str],
) -> Iterator[tuple[Span, Label]]:
    """A pronoun stands for those whom earlier turns `sought`, or else those `in_reference`."""
    role: Role = "named"
    done = 0
    for start, end in _names(sentence, search, known):
        lead = _BEFORE.search(sentence, done, start)
        assert lead
        if not (lead["joint"] and not sentence[done : lead.start()].strip(" ,")):
            role = "without" if lead["out"] else "named"
        done = after.end() if (after := _AFTER.match(sentence, end)) else end
        name = sentence[start:end]
        label = person(name, role).model_copy(update={"text": _as_tagged(name, search)})
        yield (lead.start(), done), label
    for found in _PRONOUN.finditer(sentence):
        meant = sought or in_reference
        is_clear = len(meant) == 1 or found["who"].lower() == "them"
        # "Without her hat" leaves out a hat.
        if is_clear and ends_phrase(sentence, found.end(), before_participle=False):
            yield from ((found.span(), person(name, "without")) for name in meant)
    for found in _SAME_PEOPLE.finditer(sentence):
        yield from ((found.span(), person(name, "named")) for name in sought or in_reference)
