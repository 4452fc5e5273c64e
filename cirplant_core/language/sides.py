"""Where in the picture a sentence wants a thing: "a cup on the left", "trees in the background"."""

import re
from typing import Literal, NamedTuple

Side = Literal["left", "right", "top", "bottom", "foreground", "background"]

_SIDE_OF_WORD: dict[str, Side] = {
    "left": "left",
    "right": "right",
    "top": "top",
    "upper": "top",
    "bottom": "bottom",
    "lower": "bottom",
    "foreground": "foreground",
    "background": "background",
    "distance": "background",
}
OPPOSITE_SIDES: dict[Side, Side] = {
    "left": "right",
    "right": "left",
    "top": "bottom",
    "bottom": "top",
    "foreground": "background",
    "background": "foreground",
}
_FRAME = r"(?:picture|photo|image|frame|shot|screen)"
# "Facing left" and "looking to the left" give a direction, and not a place.
_DIRECTED = re.compile(
    r"\b(?:fac|look|point|turn|head|lean|glanc|star|gaz|walk|runn?|go|mov|fly|swimm?)"
    r"(?:ing|ed|es|s|e)?(?: (?:off|out|away|over))?\s*$",
    re.IGNORECASE,
)
_PLACE = re.compile(
    rf"""
    (?: \b(?P<preposition>on|at|in|to|towards?|near|along)\s+(?:(?:the|my|your)\s+)?
        | (?:^|(?<=[,;]))\s*
        | \b(?=(?:top|bottom|upper|lower)[\s-](?:left|right)|(?:left|right)[\s-](?:hand\s)?side\b)
    )
    (?:(?:far|very|near|distant)\s+)?
    (?P<sides>
        (?:top|bottom|upper|lower)[\s-](?:left|right)
        | left | right | top | bottom | foreground | background | distance
        | (?:upper|lower)(?=\s+(?:half|part)\b)
    )
    (?:[\s-]hand(?=\s+(?:side|corner)))?
    (?:\s+(?:side|corner|edge|half|part))?
    (?:\s+of\s+(?:the\s+)?{_FRAME})?
    # Not "on top of a rock", "in the left hand" or "on the top shelf".
    (?=\s*(?:$|[,;.!]|(?:and|but|with|while|is|are|an?|there)\b))
    """,
    re.IGNORECASE | re.VERBOSE,
)
_CLAUSE_END = re.compile(r"[,;.]|\b(?:and|but|with|while)\b", re.IGNORECASE)
_NAMES_NOTHING = re.compile(
    r"\b(?:it|them|him|her|he|she|they|is|are|put|move|make|more|further|now|be|should)\b|\W",
    re.IGNORECASE,
)


class Placement(NamedTuple):
    thing: str  # Empty where the words name nothing, as in "put it on the left".
    side: Side


def _places(words: str) -> list[re.Match[str]]:
    def is_place(match: re.Match[str]) -> bool:
        preposition = (match["preposition"] or "").lower()
        if match[0].lower() == "on top":  # A cherry on top lies on something.
            return False
        return not (preposition.startswith("to") and _DIRECTED.search(words[: match.start()]))

    return [match for match in _PLACE.finditer(words) if is_place(match)]


def _last_thing(words: str) -> str:
    clauses = [clause.strip() for clause in _CLAUSE_END.split(words)]
    named = [clause for clause in clauses if _NAMES_NOTHING.sub("", clause)]
    return named[-1] if named else ""


def placements_in(words: str) -> list[Placement]:
    """Each thing that these wanted words give a place. A corner counts as two sides."""
    placements: list[Placement] = []
    start = 0
    for match in _places(words):
        thing = _last_thing(words[start : match.start()])
        if not thing and placements:  # "A cup on the left, at the top"
            thing = placements[-1].thing
        if not thing:  # "On the left, a cup"
            thing = _last_thing(without_sides(words[match.end() :]))
        for word in re.split(r"[\s-]", match["sides"].lower()):
            placements.append(Placement(thing, _SIDE_OF_WORD[word]))
        start = match.end()
    return placements


def without_sides(words: str) -> str:
    """The words less those that name a side, of which an encoder makes next to nothing."""
    rest = words
    for match in reversed(_places(words)):
        rest = f"{rest[: match.start()].rstrip(' ,')}{rest[match.end() :]}"
    return words if rest == words else rest.strip(" ,")
