"""A dialogue's log, replayed into a tree of steps. Each step holds the goal that it led to."""

import copy
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple, Self

from ..errors import CirplantError
from . import moves
from .behaviour import Behaviour, observe
from .chips import ALONE
from .goal import Goal, advance
from .moves import LogEntry
from .pictures import Picture

Change = moves.Amendment | moves.Setting


class State(NamedTuple):
    goal: Goal
    behaviour: Behaviour

    def after(self, *played: moves.StepMove | Change) -> "State":
        goal = self.goal
        behaviour = self.behaviour
        for move in played:
            advanced = advance(goal, move)
            behaviour = observe(behaviour, move, goal, advanced)
            goal = advanced
        return State(goal, behaviour)

    def within(self, goal: Goal) -> "State":
        return State(self.goal.within(goal), self.behaviour)


@dataclass(frozen=True)
class Step:
    """One sentence, tap, pick or like, with the changes that were made while standing at it."""

    parent: int | None
    prelude: tuple[Change, ...]  # What had been changed at the parent when this was made from it.
    move: moves.StepMove
    begun: State  # Straight after the move.
    changes: tuple[Change, ...]
    state: State
    withdrawn: bool = False  # Reworded or undone. It stays, since another tab may go on from it.

    @property
    def sentence(self) -> str | None:
        """As it was typed or tapped."""
        if isinstance(self.move, moves.Tap):
            return self.move.phrase
        return self.move.sentence if isinstance(self.move, moves.Say) else None

    @property
    def is_typed(self) -> bool:
        return isinstance(self.move, moves.Say)

    @property
    def is_tapped(self) -> bool:
        return isinstance(self.move, moves.Tap)

    @property
    def reference(self) -> Picture | None:
        return self.state.goal.reference


class _Earlier(NamedTuple):
    """What it takes to reverse one entry."""

    head: int
    goal: Goal
    steps: dict[int, Step]


class History:
    """The steps of a log. It stands at one of them, the `head`, where `goal` is wanted."""

    def __init__(self, entries: Iterable[LogEntry]) -> None:
        first, *rest = entries
        (start,) = first.moves
        if not isinstance(start, moves.Start):
            raise ValueError("The log has no start.")
        state = State(Goal(), Behaviour()).after(start)
        self.collection = start.collection
        self.steps = [Step(None, (), start, state, (), state)]
        self.entries = [first]
        self.head = 0
        self.latest = 0  # Where the last entry left the head, wherever a reader stands since.
        self.goal = state.goal
        self._undo: list[_Earlier] = []
        self._redo: list[_Earlier] = []
        for entry in rest:
            self.add(entry)

    def copy(self) -> Self:
        """Return a copy that can be added to without changing this one."""
        other = copy.copy(self)
        other.steps = self.steps[:]
        other.entries = self.entries[:]
        other._undo = self._undo[:]
        other._redo = self._redo[:]
        return other

    @property
    def step(self) -> Step:
        return self.steps[self.head]

    @property
    def behaviour(self) -> Behaviour:
        return self.step.state.behaviour

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    @property
    def can_redo(self) -> bool:
        return bool(self._redo)

    def stand_at(self, number: int) -> None:
        if not 0 <= number < len(self.steps):
            raise CirplantError("That turn is not in the dialogue. Reload the page.")
        if number != self.head:
            self.head = number
            self.goal = self.step.state.goal.within(self.goal)

    def add(self, entry: LogEntry) -> None:
        self.stand_at(entry.step)
        self._add(*entry.moves)

    def begin_entry(self) -> None:
        """The moves that are played from now on are stored, and undone, together."""
        self.entries.append(LogEntry(step=self.head, moves=[]))

    def play(self, move: moves.Move) -> None:
        entry = self.entries[-1]
        is_reversal = isinstance(move, moves.Undo | moves.Redo)
        if isinstance(move, moves.Start) or (is_reversal and entry.moves):
            raise ValueError(f"{move.type} must be an entry by itself.")
        if not (entry.moves or is_reversal):
            self._undo.append(_Earlier(self.head, self.goal, {}))
            self._redo.clear()
        match move:
            case moves.Undo():
                self._reverse(self._undo, self._redo, "undo: the dialogue is at its start")
            case moves.Redo():
                self._reverse(self._redo, self._undo, "redo")
            case moves.Go():
                self.stand_at(move.step)
            case moves.TakeBack():
                self._take_back()
            case moves.Say() | moves.Tap() | moves.Pick() | moves.Like():
                self._grow(move)
            case _:
                state = State(self.goal, self.behaviour).after(move)
                self._put(replace(self.step, changes=(*self.step.changes, move), state=state))
        entry.moves.append(move)
        self.latest = self.head

    def before(self, say: moves.Say) -> State:
        """What a sentence goes on from."""
        return self._at_parent().state if self._rewords(say) else State(self.goal, self.behaviour)

    def _rewords(self, move: moves.StepMove) -> bool:
        return isinstance(move, moves.Say) and move.reword and self.step.is_typed

    def _put(self, step: Step) -> None:
        self._undo[-1].steps.setdefault(self.head, self.step)
        self.steps[self.head] = step
        self.goal = step.state.goal

    def _withdraw(self) -> None:
        self._undo[-1].steps.setdefault(self.head, self.step)
        self.steps[self.head] = replace(self.step, withdrawn=True)

    def _grow(self, move: moves.StepMove) -> None:
        parent = self.head
        prelude = self.step.changes
        state = State(self.goal, self.behaviour)
        if self._rewords(move):
            before = self._at_parent()
            parent = self.step.parent or 0
            prelude = before.changes
            state = before.state
            self._withdraw()
        state = state.after(move)
        step = Step(parent, prelude, move, state, (), state)
        self.steps.append(replace(step, withdrawn=True))  # As undoing this entry will leave it.
        self.head = len(self.steps) - 1
        self._put(step)

    def _at_parent(self) -> Step:
        """The step before this one, without the chips that were removed since."""
        step = self.step
        parent = self.steps[step.parent or 0]
        has_picked = step.state.goal.round != parent.state.goal.round
        # What an earlier wording of this step had carried back is not in the parent either.
        inherited = [change for change in step.prelude if change not in parent.changes]
        carried = [
            change
            for change in (*inherited, *step.changes)
            if not isinstance(change, moves.Decline | moves.Pin | moves.Reject)
            and not (has_picked and isinstance(change, moves.Point))
        ]
        state = parent.state.after(*carried).within(self.goal)
        return replace(parent, changes=(*parent.changes, *carried), state=state)

    def _take_back(self) -> None:
        step = self.step
        own = [place for place, change in enumerate(step.changes) if _can_be_taken_back(change)]
        if own:
            changes = step.changes[: own[-1]] + step.changes[own[-1] + 1 :]
            state = step.begun.after(*changes).within(self.goal)
            self._put(replace(step, changes=changes, state=state))
        elif step.parent is None:
            raise CirplantError("There is nothing to undo: the dialogue is at its start.")
        else:
            parent = self._at_parent()
            self._withdraw()
            self.head = step.parent
            self._put(parent)

    def _reverse(self, source: list[_Earlier], opposite: list[_Earlier], what: str) -> None:
        if not source:
            raise CirplantError(f"There is nothing to {what}.")
        earlier = source.pop()
        touched = {number: self.steps[number] for number in earlier.steps}
        opposite.append(_Earlier(self.head, self.goal, touched))
        for number, step in earlier.steps.items():
            self.steps[number] = step
        self.head = earlier.head
        self.goal = earlier.goal

    def _back_from(self, number: int | None) -> Iterator[int]:
        while number is not None:
            yield number
            number = self.steps[number].parent

    def path(self, end: int | None = None) -> list[int]:
        """The steps from the start to `end`, or else to the head."""
        return list(self._back_from(self.head if end is None else end))[::-1]

    def turns(self, end: int | None = None, most: int | None = None) -> list[int]:
        """The last steps of a path that a trail lists. A pick is listed with what is said of it."""

        def listed() -> Iterator[int]:
            following = None
            for number in self._back_from(self.head if end is None else end):
                step = self.steps[number]
                is_pick = isinstance(step.move, moves.Start | moves.Pick)
                stays = following and following.begun.goal.round == step.state.goal.round
                if not (is_pick and stays):
                    yield number
                following = step

        return list(islice(listed(), most))[::-1]

    def other_branches(self) -> list[int]:
        """The end of each path but the one that ends here, newest first."""
        ends = []
        led_on = set[int | None](self.path()[:-1])
        for number in reversed(range(len(self.steps))):
            step = self.steps[number]
            if number in led_on or not step.withdrawn:
                if number not in led_on and number != self.head:
                    ends.append(number)
                led_on.add(step.parent)
        return ends

    def only_the_path(self) -> "History":
        """The way to the head, with nothing that was undone, reworded or left on a branch."""
        first, *later = (self.steps[number] for number in self.path())
        assert isinstance(first.move, moves.Start)
        settings = self.goal.settings.model_copy(update={"when": moves.When(), "place": ""})
        shared = {"pins": self.goal.pins, "rejected": (), "settings": settings}
        way = History([LogEntry(step=0, moves=[first.move.model_copy(update=shared)])])
        entries: list[list[moves.Move]] = []
        for step in later:
            move = step.move
            if isinstance(move, moves.Say):
                move = move.model_copy(update={"reword": False})
            memory = moves.Configure(memory=step.begun.goal.settings.memory)
            entries.append([*_of_the_branch(step.prelude), memory, move])
        last: list[moves.Move] = list(_of_the_branch(self.step.changes))
        for chip in self.goal.all_chips:
            if chip.kind == "unlike" and chip.picture:
                last.append(moves.Reject(picture=chip.picture, alone=chip.role == ALONE))
            elif chip.role in ("when", "place") and chip not in self.goal.said:  # Set by hand.
                last.append(moves.Configure(when=chip.when, place=None if chip.when else chip.text))
        if entries:
            entries[-1] += [*last, moves.Configure(memory=settings.memory)]
        elif last:
            entries.append(last)
        for played in entries:
            way._add(*played)
        return way

    def _add(self, *played: moves.Move) -> None:
        self.begin_entry()
        for move in played:
            self.play(move)


def _can_be_taken_back(change: Change) -> bool:
    """Not so the dropping of a rejection or a folder, since those belong to the whole dialogue."""
    if isinstance(change, moves.Drop):
        return not change.key.startswith(("unlike:", "folder:"))
    return isinstance(change, moves.Decline | moves.Edit)


def _of_the_branch(changes: Iterable[Change]) -> Iterator[Change]:
    """What they did to their step's own chips, without the pictures and filters that they name."""
    for change in changes:
        if isinstance(change, moves.Configure):
            when = None if change.when is None else moves.When()
            yield moves.Configure(when=when, place=None if change.place is None else "")
        elif not isinstance(change, moves.Pin | moves.Reject):
            yield change
