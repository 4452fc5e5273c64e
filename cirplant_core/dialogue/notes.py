"""What the sentences so far still ask for, once later ones have overruled earlier ones."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple, TypeVar

from ..language.cues import SCALES
from ..language.grounds import grounds_in
from ..language.reader import Wording, settings_in, understand
from ..language.subjects import nouns_in, subject_of
from ..language.words import content_words, stem, stems

T = TypeVar("T")
_TIMES = "day daytime daylight noon morning sunrise dawn sunset dusk evening night nighttime"
_SEASONS = "spring summer autumn winter"
# Words of which one thing can be only one at a time.
_FAMILIES = [
    frozenset(stems(words))
    for words in (
        "red orange yellow green blue purple violet pink brown black white grey gold silver",
        "one single two three four five six seven eight nine ten many several 1 2 3 4 5 6",
        _TIMES,
        _SEASONS,
        "indoors outdoors",
        "big large huge small tiny",
        "sitting standing lying running",
    )
]
_ATTRIBUTES = frozenset[str]().union(*_FAMILIES)
_OPPOSITES = (*SCALES, ("above", "below"), ("front", "back"), ("more", "fewer"))
_BREAK = re.compile(r"\s*[,;]\s*|\s+(?=(?:and|in|on|at|with|near|under|behind)\s)", re.IGNORECASE)


class Note(NamedTuple):
    key: str
    turn: int
    text: str
    wanted: bool


def _phrases(text: str) -> list[str]:
    """Split where a new detail starts, so that one can be dropped without the others."""
    phrases, lead = [], ""
    for piece in _BREAK.split(text):
        lead = f"{lead} {piece}".strip()
        if content_words(lead):
            phrases.append(lead)
            lead = ""
    return phrases


def notes_in(turn: int, sentence: str) -> list[Note]:
    """A sentence's own notes, before anything overrules them."""
    wanted, removed, _ = understand(sentence).wording
    parts = [(text, True) for text in _phrases(wanted)] + [(text, False) for text in removed]
    return [Note(f"{turn}.{number}", turn, *part) for number, part in enumerate(parts)]


def _without(text: str, gone: Collection[str]) -> str:
    return " ".join(word for word in text.split() if stem(word.strip(".!")) not in gone)


def _names_a_kind_of(text: str, thing: str) -> bool:
    """As "a puppy" does of "dogs". "Black dogs" are too particular to have kinds."""
    if len(content_words(thing)) > 1:
        return False
    return any(kind.is_a(broader) for broader in nouns_in(thing) for kind in nouns_in(text))


def _is_elsewhere(was: set[T], now: set[T]) -> bool:
    return bool(was and now and was.isdisjoint(now))


def _is_contradicted(text: str, later: Wording) -> bool:
    if _is_elsewhere(settings_in(text), settings_in(later.wanted)):
        return True
    if _is_elsewhere(grounds_in(text), grounds_in(later.wanted)):
        return True
    cues, later_cues = understand(text).cues(), understand(later.wanted).cues()
    reversed_ = any(
        (one in cues and other in later_cues) or (other in cues and one in later_cues)
        for one, other in _OPPOSITES
    )
    # "Two dogs further off" says more than "closer" takes back.
    return reversed_ and not nouns_in(text)


@lru_cache(maxsize=4096)
def _still_wanted(text: str, later: Wording) -> str:
    """What a later sentence leaves of a wish. Empty if nothing."""
    for thing in (*later.removed, *later.replaced):
        if stems(thing) <= _ATTRIBUTES:
            text = _without(text, stems(thing))
        elif (stems(thing) - _ATTRIBUTES) & stems(text) or _names_a_kind_of(text, thing):
            return ""
    for phrase in _phrases(later.wanted):
        for family in _FAMILIES:
            old, new = family & stems(text), family & stems(phrase)
            was_of, is_of = stems(text) - _ATTRIBUTES, stems(phrase) - _ATTRIBUTES
            # "A white shirt" and "a black skirt" both hold; "red" and "make it blue" do not.
            if old and new and (not was_of or not is_of or was_of & is_of):
                text = _without(text, old - new)
    return text if content_words(text) and not _is_contradicted(text, later) else ""


def _after(note: Note, later: Wording) -> Note | None:
    if note.wanted:
        return note._replace(text=text) if (text := _still_wanted(note.text, later)) else None
    is_asked_for = stems(note.text) <= stems(later.wanted)
    return None if is_asked_for or _names_a_kind_of(later.wanted, note.text) else note


def _changes_subject(sentence: str, notes: list[Note]) -> bool:
    wishes = [note.text for note in notes if note.wanted]
    named = [each for text in wishes for each in nouns_in(text)]
    # After a dog, "a ball" may be beside it. After a kiwi, "a banana" takes its place.
    was_a_thing = not named and any(subject_of(text, any_thing=True) for text in wishes)
    if not (new := subject_of(sentence, any_thing=was_a_thing)):
        return False
    if new.is_announced or was_a_thing:
        is_named = any(new.noun.stem in stems(text) for text in wishes)
        return not is_named and all(each.stem != new.noun.stem for each in named)
    return any(map(subject_of, wishes)) and not any(map(new.noun.may_be, named))


def _is_of_the_scene(note: Note) -> bool:
    """Where and when outlast a change of subject, and so does what is not wanted."""
    says_where_or_when = settings_in(note.text) or stems(note.text) & stems(f"{_TIMES} {_SEASONS}")
    return not note.wanted or bool(says_where_or_when and not nouns_in(note.text))


def can_be_added(phrase: str, notes: Iterable[Note]) -> bool:
    """Whether the phrase leaves every note as it is, and names no other animal or ground."""
    wording = understand(phrase).wording
    animals = [each for each in nouns_in(phrase) if each.kind == "animal"]
    ground = grounds_in(f"on {phrase}")
    for note in notes:
        if note.wanted and _is_elsewhere(grounds_in(note.text), ground):
            return False
        named = [each for each in nouns_in(note.text) if note.wanted and each.kind == "animal"]
        is_another = named and animals and not any(map(animals[0].may_be, named))
        if is_another or _after(note, wording) != note:
            return False
    return True


def _latest_of_each(notes: list[Note]) -> list[Note]:
    latest = {(note.text.lower(), note.wanted): note for note in notes}
    return [note for note in notes if note in latest.values()]


class Standing(NamedTuple):
    notes: tuple[Note, ...] = ()
    revised: int | None = None  # The last turn that revised the goal rather than adding to it.


NOTHING_SAID = Standing()


def notes_from(
    sentences: Iterable[tuple[int, str]],
    forgotten: Collection[str] = (),
    tapped: Collection[int] = (),
    *,
    before: Standing = NOTHING_SAID,
    faded: bool = False,
) -> Standing:
    """What stands after these sentences.

    The turns in `tapped` were suggestions, which add to what was said and overrule nothing. Of
    sentences that have `faded`, only the removals are kept.
    """
    notes, revised = list(before.notes), before.revised
    for turn, sentence in sentences:
        if turn in tapped:
            new = [Note(f"{turn}.0", turn, sentence, True)]
        else:
            wording = understand(sentence).wording
            standing = notes
            if _changes_subject(sentence, notes):
                standing = list(filter(_is_of_the_scene, notes))
            standing = [kept for note in standing if (kept := _after(note, wording))]
            if standing != notes or wording.replaced:
                revised = turn
            notes, new = standing, notes_in(turn, sentence)
        # Two notes can come to say the same, as "red hat" and "blue hat" do after "green hat".
        notes = [
            note
            for note in _latest_of_each([*notes, *new])
            if note.key not in forgotten and not (faded and note.wanted)
        ]
    return Standing(tuple(notes), revised)
