"""What the sentences so far still ask for, once later ones have overruled earlier ones."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from ..composers import Composer
from ..language.reading import settings_in
from ..language.wording import Wording, content_words

# Words of which one thing can be only one at a time.
_FAMILIES = [
    frozenset(words.split())
    for words in (
        "red orange yellow green blue purple violet pink brown black white grey gray gold silver",
        "one single two three four five six seven eight nine ten many several 1 2 3 4 5 6",
        "day daytime daylight noon morning sunrise dawn sunset dusk evening night nighttime",
        "spring summer autumn winter",
        "indoors outdoors",
        "big large huge small tiny",
    )
]
_BREAK = re.compile(r"\s*[,;]\s*|\s+(?=(?:and|in|on|at|with|near|under|behind)\s)", re.IGNORECASE)


class Note(NamedTuple):
    key: str
    turn: int
    text: str
    wanted: bool


def stems(text: str) -> set[str]:
    return {re.sub(r"(?<=\w{3})(e?s|e)$", "", word) for word in content_words(text)}


def _phrases(text: str) -> list[str]:
    """Split where a new detail starts, so that one can be dropped without the others."""
    phrases, lead = [], ""
    for piece in _BREAK.split(text):
        lead = f"{lead} {piece}".strip()
        if content_words(lead):
            phrases.append(lead)
            lead = ""
    return phrases


def _overruled(note: Note, later: Wording) -> Note | None:
    """The note as a later sentence leaves it."""
    if not note.wanted:
        return None if stems(note.text) <= stems(later.wanted) else note
    text = note.text
    for thing in (*later.removed, *later.replaced):
        if any(stems(thing) <= family for family in _FAMILIES):
            text = _without(text, content_words(thing))
        elif stems(thing) - stems(" ".join(set().union(*_FAMILIES))) & stems(text):
            return None
    for phrase in _phrases(later.wanted):
        for family in _FAMILIES:
            old, new = (family.intersection(content_words(each)) for each in (text, phrase))
            was_of, is_of = stems(_without(text, old)), stems(_without(phrase, new))
            # "A white shirt" and "a black skirt" both hold; "red" and "make it blue" do not.
            if old and new and (not was_of or not is_of or was_of & is_of):
                text = _without(text, old - new)
    return note._replace(text=text) if content_words(text) else None


def _is_elsewhere(note: Note, later: Wording) -> bool:
    was, now = settings_in(note.text), settings_in(later.wanted)
    return note.wanted and bool(was and now) and was.isdisjoint(now)


def _without(text: str, words: Collection[str]) -> str:
    return " ".join(word for word in text.split() if word.lower().strip(".!") not in words)


def notes_from(
    composer: Composer,
    sentences: Iterable[tuple[int, str]],
    forgotten: Collection[str],
    remembered_from: int = 0,
    tapped: Collection[int] = (),
) -> tuple[list[Note], int | None]:
    """The notes that stand, and the last turn that revised the goal rather than adding to it.

    What was wanted before the turn `remembered_from` has faded. A removal never does. The turns in
    `tapped` were suggestions, which add to what was said and overrule nothing.
    """
    notes: list[Note] = []
    revised = None
    for turn, sentence in sentences:
        if turn in tapped:
            if f"{turn}.0" not in forgotten and turn >= remembered_from:
                notes.append(Note(f"{turn}.0", turn, sentence, True))
            continue
        wording = composer.wording(sentence)
        standing = [kept for note in notes if (kept := _overruled(note, wording))]
        if composer.reads_parts:
            standing = [note for note in standing if not _is_elsewhere(note, wording)]
        if standing != notes or wording.replaced:
            revised = turn
        parts = [(text, True) for text in _phrases(wording.wanted)]
        parts += [(text, False) for text in wording.removed]
        new = [Note(f"{turn}.{number}", turn, *part) for number, part in enumerate(parts)]
        faded = turn < remembered_from
        notes = standing + [n for n in new if n.key not in forgotten and not (faded and n.wanted)]
    return notes, revised
