"""Matches a sentence's ordinary words against labels, and weighs each by how rare it is.

That a label says "dog" tells little, since the encoder sees dogs anyway. "Allotment" tells much.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from ...collection.catalogue.label_index import FIELDS, LabelSearch, Match
from ...collection.folding import SPACED_WORD, folded
from ...composers.relative.vocabulary import SUBJECTS
from ...language.cues import THING_CUES
from ...language.reader import Word, understand
from ...language.subjects import PREPOSITIONS, noun
from ...language.words import COMMON_STEMS, content_words, stem, word_list
from ...ranking.phrases.vocabulary import phrases
from .label import Label, Role, find_label
from .roster import roster_of

_OWNERS_FIELDS = ("people", "keywords", "folder", "camera")  # The owner chose these.
_OWNERS_FIELDS_BUT_PEOPLE = ("keywords", "folder", "camera")
_TAG_FIELDS = ("keywords", "folder")
_FEW_PICTURES = 6  # So few can go first without hiding any that show the thing.
_MOST_WORDS = 12
_KINDS_OF_DOCUMENT = frozenset({"screenshot", "screenshots", "document", "scan", "chat", "message"})
# These only frame a search, as in "the screenshot that says refund".
_FRAMING = PREPOSITIONS | frozenset(
    "photos pictures pics images img jpg find me my our his her their album folder tagged keyword "
    "called named titled says saying said mentions mentioning containing word text about for or "
    "no not one ones was were where when which who s t".split()
)


def telling_words(text: str) -> list[str]:
    """Return the words that are worth looking up in labels."""
    return [word for word in content_words(text) if word not in _FRAMING]


def is_visible(word: str) -> bool:
    """Whether the word names something that the encoder is known to see, tagged or not."""
    return _stem_unless_gerund(word) in _visible_stems() or bool(noun(word).kind)


def is_rare(word: str) -> bool:
    """Whether the word is neither short, a number, common nor visible."""
    is_short = word.isascii() and len(word) < 3
    if is_short or word.isdigit():
        return False
    return stem(word) not in word_list(COMMON_STEMS) and not is_visible(word)


@cache
def _visible_stems() -> frozenset[str]:
    texts = [phrase.text for phrase in phrases()]
    texts += [subject.singular for subject in SUBJECTS]
    return frozenset(map(_stem_unless_gerund, content_words(" ".join(texts))))


def _stem_unless_gerund(word: str) -> str:
    """One can see "working", but not "work"."""
    return word if word.endswith("ing") else stem(word)


class _WordsByRole(NamedTuple):
    """Each maps a folded word to the word as it was typed."""

    wanted: dict[str, str]
    removed: dict[str, str]


def find_word_labels(
    sentence: str, search: LabelSearch, absent_places: Sequence[str], *, has_reference: bool
) -> list[Label]:
    """Return the labels that the sentence's wanted and removed words match.

    `absent_places` are the places in the sentence that no picture is from.
    """
    words = _words_by_role(sentence)
    roster = roster_of(search)
    labels = []
    for word, typed in words.removed.items():
        # People were left out by their names already, and "Jean" must not remove Jean-Luc.
        if is_rare(word) and not roster.has_word(word):
            match = Match(_OWNERS_FIELDS_BUT_PEOPLE, _with_plurals(word))
            label = find_label(search, "without", typed, match)
            if label:
                labels.append(label)
    for place in absent_places:
        for word in filter(roster.has_word, folded(place).split()):
            words.wanted.pop(word, None)  # "In Paris" does not ask for someone called Paris.
    return labels + _wanted_labels(search, words.wanted, has_reference=has_reference)


def _words_by_role(sentence: str) -> _WordsByRole:
    """Colours, counts and views are left out, unless they are rare words."""
    readings: dict[str, Word] = {}
    for part in understand(_without_marks(sentence)).parts:
        for each in part.words:
            readings[folded(part.text_of(each))] = each._replace(role=part.role)
    words = _WordsByRole(wanted={}, removed={})
    for typed in SPACED_WORD.findall(sentence):
        word = folded(typed)
        reading = readings.get(folded(_without_marks(typed)))
        is_thing = reading is None or reading.cue in THING_CUES
        if not (telling_words(word) and (is_thing or is_rare(word))):
            continue
        if reading and reading.role in ("remove", "replace"):
            words.removed[word] = typed
        else:
            words.wanted[word] = typed
    return words


def _without_marks(text: str) -> str:
    """The reader would split a word at each vowel sign."""
    return "".join(each for each in text if not unicodedata.category(each).startswith("M"))


def _wanted_labels(
    search: LabelSearch, wanted: dict[str, str], *, has_reference: bool
) -> list[Label]:
    words = [word for word in wanted if word not in _KINDS_OF_DOCUMENT] or list(wanted)
    words = words[:_MOST_WORDS]
    present = [word for word in words if search.count(Match(FIELDS, _with_plurals(word)))]
    labels = []
    for word in present:
        label = _label_for_word(search, word, wanted[word], has_reference=has_reference)
        if label:
            labels.append(label)

    is_settled = len(words) == 1 and any(label.role == "named" for label in labels)
    if not words or present != words or has_reference or is_settled:
        return labels
    # Plain words that all stand in one caption or screenshot were probably read there.
    all_together = Match(FIELDS, tuple(words), every=True)
    goes_first = _matches_few(search, all_together) and not all(map(is_visible, words))
    if goes_first or not labels:
        text = " ".join(wanted[word] for word in words)
        label = find_label(search, "named" if goes_first else "tagged", text, all_together)
        if label:
            labels.append(label)
    return labels


def _label_for_word(
    search: LabelSearch, word: str, typed: str, *, has_reference: bool
) -> Label | None:
    forms = _with_plurals(word)
    if not is_rare(word):
        return find_label(search, "tagged", typed, Match(_TAG_FIELDS, forms))
    chosen_by_owner = find_label(search, "named", typed, Match(_OWNERS_FIELDS, forms))
    if chosen_by_owner:
        return chosen_by_owner
    anywhere = Match(FIELDS, forms)
    goes_first = not typed.islower() or (not has_reference and _matches_few(search, anywhere))
    role: Role = "named" if goes_first else "tagged"
    return find_label(search, role, typed, anywhere)


def _matches_few(search: LabelSearch, match: Match) -> bool:
    return search.count(match, _FEW_PICTURES + 1) <= _FEW_PICTURES


def _with_plurals(word: str) -> tuple[str, ...]:
    """The word, and each form that may be its English singular or plural."""
    if not (word.isascii() and word.isalpha()) or len(word) < 3:
        return (word,)
    singulars = [word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word)]
    plurals = [f"{word}s", f"{word}es", re.sub("y$", "ies", word)]
    return tuple(dict.fromkeys([word, *singulars, *plurals]))
