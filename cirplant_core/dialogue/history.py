"""A dialogue's log, replayed: the tree of steps, and where the dialogue stands in it."""

from collections.abc import Iterable
from typing import NamedTuple, assert_never

from ..errors import CirplantError
from . import actions as a
from .actions import Settings
from .picture import Picture


class Marks(NamedTuple):
    """What was struck out by hand. A step starts with those of the step that it was made from."""

    rejected: tuple[Picture, ...] = ()
    forgotten: frozenset[str] = frozenset()


class Step(NamedTuple):
    """Sets the reference (the start, or a pick) or says a sentence."""

    parent: int | None
    marks: Marks
    picture: Picture | None = None
    sentence: str | None = None
    among: tuple[Picture, ...] = ()
    withdrawn: bool = False  # Reworded or undone. It stays, since another tab may go on from it.
    filtering: a.Filtering | None = None
    choice: a.Choose | None = None  # If the sentence is a suggestion that was tapped.
    declines: tuple[a.Decline, ...] = ()
    provisional: a.Provisional | None = None

    @property
    def words(self) -> str:
        """What is left for the composer, once dates and places are taken out."""
        return self.filtering.rest if self.filtering else self.sentence or ""


class Turn(NamedTuple):
    """Steps of a path, by number. One that is open, or that a tap went on from, has no `pick`."""

    reference: int
    said: int | None
    pick: int | None


class _Earlier(NamedTuple):
    """What it takes to reverse one entry."""

    head: int
    settings: Settings
    pins: tuple[Picture, ...]
    steps: dict[int, Step]


class History:
    """Pins and settings belong to the whole dialogue, and marks to a branch."""

    def __init__(self, entries: Iterable[a.LogEntry]) -> None:
        first, *rest = entries
        (start,) = first.actions
        if not isinstance(start, a.Start):
            raise ValueError("The log has no start.")
        self.collection, self.settings = start.collection, start.settings
        self.pins, self.head = tuple(start.pins), 0
        marks = Marks(tuple(start.rejected), frozenset(start.forgotten))
        self.steps = [Step(None, marks, start.picture)]
        self.entries = [first]
        self.latest = 0  # Where the last entry left the head, wherever a reader stands since.
        self._undo: list[_Earlier] = []
        self._redo: list[_Earlier] = []
        for entry in rest:
            self.add(entry)

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    @property
    def can_redo(self) -> bool:
        return bool(self._redo)

    @property
    def step(self) -> Step:
        return self.steps[self.head]

    def stand_at(self, number: int) -> None:
        if not 0 <= number < len(self.steps):
            raise CirplantError("That turn is not in the dialogue. Reload the page.")
        self.head = number

    def repeats_last(self, actions: list[a.Action]) -> bool:
        meant_again = any(isinstance(action, a.Undo | a.Redo) for action in actions)
        return not meant_again and self.entries[-1] == a.LogEntry(step=self.head, actions=actions)

    def add(self, entry: a.LogEntry) -> None:
        match entry.actions:
            case [a.Undo()]:
                self._reverse(self._undo, self._redo, "undo: the dialogue is at its start")
            case [a.Redo()]:
                self._reverse(self._redo, self._undo, "redo")
            case _:
                self.stand_at(entry.step)
                self._undo.append(_Earlier(self.head, self.settings, self.pins, {}))
                self._redo.clear()
                for action in entry.actions:
                    self._apply(action)
        self.entries.append(entry)
        self.latest = self.head

    def _reverse(self, source: list[_Earlier], opposite: list[_Earlier], what: str) -> None:
        if not source:
            raise CirplantError(f"There is nothing to {what}.")
        earlier = source.pop()
        touched = {number: self.steps[number] for number in earlier.steps}
        opposite.append(_Earlier(self.head, self.settings, self.pins, touched))
        self.head, self.settings, self.pins = earlier[:3]
        for number, step in earlier.steps.items():
            self.steps[number] = step

    def _apply(self, action: a.Action) -> None:
        step, marks = self.step, self.step.marks
        match action:
            case a.Say(sentence=sentence, filtering=filtering):
                parent: int | None = self.head
                if step.sentence is not None and not step.choice:
                    parent = step.parent
                    self._put(self.head, step._replace(withdrawn=True))
                said = Step(parent, marks, sentence=sentence, filtering=filtering)
                self._grow(said._replace(provisional=action.provisional))
            case a.Choose(phrase=phrase):
                self._grow(Step(self.head, marks, sentence=phrase, choice=action))
            case a.Pick(picture=picture, among=among):
                self._grow(Step(self.head, marks, picture, among=tuple(among)))
            case a.Decline():
                self._put(self.head, step._replace(declines=(*step.declines, action)))
            case a.TakeBack() if step.declines:
                self._put(self.head, step._replace(declines=step.declines[:-1]))
            case a.TakeBack():
                if step.parent is None:
                    raise CirplantError("There is nothing to undo: the dialogue is at its start.")
                self._put(self.head, step._replace(withdrawn=True))
                self.head = step.parent
                self._mark(marks)
            case a.Go(step=number):
                self.stand_at(number)
            case a.Pin(pictures=pictures):
                self.pins = tuple(pictures)
            case a.Reject(picture=picture):
                self._mark(marks._replace(rejected=(*_without(marks.rejected, picture), picture)))
            case a.Allow(picture=picture):
                self._mark(marks._replace(rejected=_without(marks.rejected, picture)))
            case a.Forget(note=key):
                self._mark(marks._replace(forgotten=marks.forgotten | {key}))
            case a.Configure():
                self.settings = action.applied_to(self.settings)
            case a.Start() | a.Undo() | a.Redo():
                raise ValueError(f"{action.type} must be an entry by itself.")
            case _:
                assert_never(action)

    def _put(self, number: int, step: Step) -> None:
        self._undo[-1].steps.setdefault(number, self.steps[number])
        self.steps[number] = step

    def _grow(self, step: Step) -> None:
        self.steps.append(step._replace(withdrawn=True))  # As undoing this entry will leave it.
        self.head = len(self.steps) - 1
        self._put(self.head, step)

    def _mark(self, marks: Marks) -> None:
        self._put(self.head, self.step._replace(marks=marks))

    def other_branches(self) -> list[int]:
        """The end of each path but the one that ends here, newest first."""
        ends, led_on = [], set[int | None](self.path()[:-1])
        for number in reversed(range(len(self.steps))):
            step = self.steps[number]
            if number in led_on or not step.withdrawn:
                if number not in led_on and number != self.head:
                    ends.append(number)
                led_on.add(step.parent)
        return ends

    def path(self, end: int | None = None) -> list[int]:
        path = [self.head if end is None else end]
        while (parent := self.steps[path[-1]].parent) is not None:
            path.append(parent)
        return path[::-1]

    def turns(self, end: int | None = None) -> list[Turn]:
        start, *rest = self.path(end)
        turns = [Turn(start, None, None)]
        for number in rest:
            step, turn = self.steps[number], turns[-1]
            if step.sentence is not None and turn.said is not None:
                turns.append(Turn(turn.reference, number, None))
            elif step.sentence is not None:
                turns[-1] = turn._replace(said=number)
            elif turn.said is None and _is_reframed(
                self.steps[turn.reference].picture, step.picture
            ):
                turns[-1] = turn._replace(reference=number)
            else:
                turns[-1:] = [turn._replace(pick=number), Turn(number, None, None)]
        return turns

    def sentence(self, turn: Turn) -> str | None:
        return None if turn.said is None else self.steps[turn.said].sentence

    @property
    def reference(self) -> Picture | None:
        step = self.step
        while step.sentence is not None:
            step = self.steps[step.parent or 0]
        return step.picture

    def since_typing(self) -> list[int]:
        """The last step that was no tap, and the taps since."""
        run = [self.head]
        while (step := self.steps[run[0]]).choice:
            run.insert(0, step.parent or 0)
        return run

    def choices(self) -> dict[int, a.Choose]:
        """Those taps by their steps, but for the ones whose chips were removed."""
        standing = (n for n in self.since_typing() if f"{n}.0" not in self.step.marks.forgotten)
        return {number: choice for number in standing if (choice := self.steps[number].choice)}

    def passed_phrases(self) -> list[str]:
        """The suggestions that were read past or declined since the last typed sentence."""
        declines = (each for number in self.since_typing() for each in self.steps[number].declines)
        lists = [*(c.passed for c in self.choices().values()), *(d.phrases for d in declines)]
        return list(dict.fromkeys(phrase for phrases in lists for phrase in phrases))


def _without(pictures: tuple[Picture, ...], picture: Picture) -> tuple[Picture, ...]:
    return tuple(each for each in pictures if not each.is_same(picture))


def _is_reframed(before: Picture | None, after: Picture | None) -> bool:
    """Pointing at a part is stored as a pick, but it begins no new turn."""
    return bool(before and after and before.is_same(after) and before.box != after.box)
