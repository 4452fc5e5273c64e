"""A dialogue's log, replayed: how each action changes its steps, pins and settings."""

import copy
from collections.abc import Iterable
from typing import NamedTuple, Self, assert_never

from ..errors import CirplantError
from . import actions as a
from .actions import Settings
from .picture import Picture
from .steps import Marks, Step, StepTree


class _Earlier(NamedTuple):
    """What it takes to reverse one entry."""

    head: int
    settings: Settings
    pins: tuple[Picture, ...]
    steps: dict[int, Step]


class History(StepTree):
    """Pins and settings belong to the whole dialogue, and marks to a branch."""

    def __init__(self, entries: Iterable[a.LogEntry]) -> None:
        first, *rest = entries
        (start,) = first.actions
        if not isinstance(start, a.Start):
            raise ValueError("The log has no start.")
        self.collection, self.settings = start.collection, start.settings
        self.pins = tuple(start.pins)
        marks = Marks(tuple(start.rejected), frozenset(start.forgotten))
        super().__init__(Step(None, marks, start.picture))
        self.entries = [first]
        self.latest = 0  # Where the last entry left the head, wherever a reader stands since.
        self._undo: list[_Earlier] = []
        self._redo: list[_Earlier] = []
        for entry in rest:
            self.add(entry)

    def copy(self) -> Self:
        """One that can go on by itself."""
        other = copy.copy(self)
        other.steps, other.entries, other._folds = self.steps[:], self.entries[:], self._folds[:]
        other._undo, other._redo = self._undo[:], self._redo[:]
        return other

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    @property
    def can_redo(self) -> bool:
        return bool(self._redo)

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
        self._folds.append({})
        self.head = len(self.steps) - 1
        self._put(self.head, step)

    def _mark(self, marks: Marks) -> None:
        self._put(self.head, self.step._replace(marks=marks))


def _without(pictures: tuple[Picture, ...], picture: Picture) -> tuple[Picture, ...]:
    return tuple(each for each in pictures if not each.is_same(picture))
