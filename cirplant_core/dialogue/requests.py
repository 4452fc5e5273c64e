"""A dialogue's history, as the request that the ranker is given."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from ..language.reader import understand
from ..ranking import Turn, Upload
from .history import History
from .notes import NOTHING_SAID, Note, Standing, notes_from, notes_in
from .picture import Picture

REMEMBERED_TURNS = 8
Find = Callable[[Picture | None], str | Upload | None]


def notes_of(history: History) -> Standing:
    steps, forgotten = history.steps, history.step.marks.forgotten

    def after(before: Standing, numbers: list[int], *, faded: bool = False) -> Standing:
        said = [(n, steps[n].words) for n in numbers if steps[n].sentence is not None]
        tapped = {number for number in numbers if steps[number].choice}
        return notes_from(said, forgotten, tapped, before=before, faded=faded)

    turns = history.last_turns(REMEMBERED_TURNS)
    long_ago = steps[turns[0].said or turns[0].reference].parent
    old = history.folded(("notes", forgotten), long_ago, partial(after, faded=True), NOTHING_SAID)
    return after(old, [turn.said for turn in turns if turn.said])


def _wishes(history: History, number: int, notes: Iterable[Note]) -> str:
    """What a step still asks for."""
    step, standing = history.steps[number], [n for n in notes if n.turn == number and n.wanted]
    if not step.choice and standing == [n for n in notes_in(number, step.words) if n.wanted]:
        return understand(step.words).wording.wanted  # Word for word, its vector is still cached.
    return " ".join(note.text for note in standing)


def latest_sentence(history: History) -> tuple[int, str]:
    """The step and the words that the composer ranks by, and which any later taps narrow.

    Where nothing typed stands, the first tap serves. While pinned, the last does.
    """
    forgotten = history.step.marks.forgotten
    for number in [] if history.pins else history.since_typing():
        step = history.steps[number]
        own = notes_in(number, step.words)
        standing = [note for note in own if note.key not in forgotten]
        if step.words and (standing == own or number == history.head):
            return number, step.words
        if standing and not step.choice:
            return number, ", ".join(n.text if n.wanted else f"no {n.text}" for n in standing)
    return history.head, history.step.words


class Remembered(NamedTuple):
    earlier: tuple[Turn, ...] = ()
    unwanted: tuple[str, ...] = ()
    revises: bool = False


def remembered(
    history: History, latest: int, find: Find, ids: Callable[[Iterable[Picture]], list[str]]
) -> Remembered:
    """What the chips show of the turns before the step `latest`, and the picks made toward that."""
    standing, revised = notes_of(history)
    if not (notes := [note for note in standing if note.turn < latest]):
        return Remembered()
    first, turns = min(note.turn for note in notes), []
    for turn in history.last_turns(REMEMBERED_TURNS, latest)[:-1]:
        if (number := turn.said or turn.reference) < first:
            continue
        wishes = _wishes(history, number, notes) if turn.said else ""
        reference, pick = find(history.steps[turn.reference].picture), history.steps[turn.pick or 0]
        # A pick that was made toward a goal since revised says nothing now.
        if turn.pick and pick.picture and number >= (revised or 0):
            picked = next(iter(ids([pick.picture])), None)
            turns.append(Turn(reference, wishes, ids(pick.among), picked))
        else:
            turns.append(Turn(reference, wishes))
    unwanted = tuple(note.text for note in notes if not note.wanted)
    return Remembered(tuple(turns), unwanted, revised == latest)
