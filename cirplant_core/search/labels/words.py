"""A sentence's ordinary words, where a label or the text in a picture has them too."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from ...collection.catalogue.label_index import FIELDS, LabelSearch, Match
from ...collection.folding import SPACED_WORD, folded
from ...language.cues import KINDS, SETTINGS
from ...language.reader import understand
from .label import Label, Role, label_of
from .names import roster_of
from .rarity import is_rare, is_visible, telling_words

_ASSIGNED = ("people", "keywords", "folder", "camera")  # The owner chose these for the picture.
_NOT_PEOPLE = ("keywords", "folder", "camera")
_TAGS = ("keywords", "folder")
_FEW = 6  # Pictures. So few can go first without hiding any that show the thing.
_MOST_WORDS = 12
_KINDS_OF_DOCUMENT = frozenset({"screenshot", "screenshots", "document", "scan", "chat", "message"})


def _with_plurals(word: str) -> tuple[str, ...]:
    if not (word.isascii() and word.isalpha()) or len(word) < 3:
        return (word,)
    singulars = (word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word))
    return tuple(
        dict.fromkeys((word, *singulars, f"{word}s", f"{word}es", re.sub("y$", "ies", word)))
    )


def _unmarked(text: str) -> str:
    """The reader would split a word at each vowel sign."""
    return "".join(c for c in text if not unicodedata.category(c).startswith("M"))


def _by_role(sentence: str) -> tuple[dict[str, str], dict[str, str]]:
    """The wanted and the removed words, folded -> as typed, less colours, counts and views."""
    roles = {
        folded(part.text[word.start : word.end]): (part.role, word.cue)
        for part in understand(_unmarked(sentence)).parts
        for word in part.words
    }
    wanted, removed = dict[str, str](), dict[str, str]()
    for typed in SPACED_WORD.findall(sentence):
        word = folded(typed)
        role, cue = roles.get(folded(_unmarked(typed)), ("change", ""))
        if telling_words(word) and (cue in ("", *KINDS, *SETTINGS) or is_rare(word)):
            (removed if role in ("remove", "replace") else wanted)[word] = typed
    return wanted, removed


def _one_word(search: LabelSearch, word: str, typed: str, *, may_lead: bool) -> Label | None:
    def found(role: Role, fields: tuple[str, ...]) -> Label | None:
        return label_of(search, role, typed, Match(fields, _with_plurals(word)))

    if not is_rare(word):
        return found("tagged", _TAGS)
    is_few = may_lead and search.count(Match(FIELDS, _with_plurals(word)), _FEW + 1) <= _FEW
    leads = is_few or not typed.islower()
    return found("named", _ASSIGNED) or found("named" if leads else "tagged", FIELDS)


def words_in(
    sentence: str, search: LabelSearch, places: Sequence[str], *, has_reference: bool
) -> Iterator[Label]:
    """`places` are those in the sentence that no picture is from."""
    wanted, removed = _by_role(sentence)
    roster = roster_of(search)
    for word, typed in removed.items():
        # People were left out by their names already. "Jean" is no name of Jean-Luc's.
        if is_rare(word) and not roster.has_word(word):
            match = Match(_NOT_PEOPLE, _with_plurals(word))
            if label := label_of(search, "without", typed, match):
                yield label
    for place in places:
        for word in filter(roster.has_word, folded(place).split()):
            wanted.pop(word, None)  # "In Paris" does not ask for someone called Paris.
    words = ([word for word in wanted if word not in _KINDS_OF_DOCUMENT] or [*wanted])[:_MOST_WORDS]
    present = [word for word in words if search.count(Match(FIELDS, _with_plurals(word)))]
    found = (_one_word(search, word, wanted[word], may_lead=not has_reference) for word in present)
    yield from (labels := list(filter(None, found)))
    is_settled = len(words) == 1 and any(label.role == "named" for label in labels)
    if words and present == words and not (has_reference or is_settled):
        # Plain words that all stand in one caption or screenshot were probably read there.
        match = Match(FIELDS, tuple(words), every=True)
        leads = search.count(match, _FEW + 1) <= _FEW and not all(map(is_visible, words))
        text = " ".join(map(wanted.__getitem__, words))
        if (leads or not labels) and (
            label := label_of(search, "named" if leads else "tagged", text, match)
        ):
            yield label
