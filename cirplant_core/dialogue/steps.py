"""A dialogue's tree of steps, and what can be read off the path to one of them."""

from collections.abc import Callable, Hashable, Iterator
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from ..errors import CirplantError
from . import actions as a
from .picture import Picture

T = TypeVar("T")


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


class StepTree:
    def __init__(self, start: Step) -> None:
        self.steps, self.head = [start], 0
        self._folds: list[dict[Hashable, Any]] = [{}]  # For each step, what `folded` has kept.

    @property
    def step(self) -> Step:
        return self.steps[self.head]

    def stand_at(self, number: int) -> None:
        if not 0 <= number < len(self.steps):
            raise CirplantError("That turn is not in the dialogue. Reload the page.")
        self.head = number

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

    def _back_from(self, number: int | None) -> Iterator[int]:
        while number is not None:
            yield number
            number = self.steps[number].parent

    def path(self, end: int | None = None) -> list[int]:
        return list(self._back_from(self.head if end is None else end))[::-1]

    def folded(
        self, key: Hashable, end: int | None, fold: Callable[[T, list[int]], T], start: T
    ) -> T:
        """What the steps up to `end` make of `start`, without going over a long path again.

        The result is kept under `key`, so `fold` may read only what a step says, which is fixed.
        """
        value, new = start, list[int]()
        for number in self._back_from(end):
            if key in self._folds[number]:
                value = self._folds[number][key]
                break
            new.append(number)
        if new:
            value = self._folds[new[0]][key] = fold(value, new[::-1])
        return value

    def last_turns(self, count: int, end: int | None = None) -> list[Turn]:
        back, tail = self._back_from(self.head if end is None else end), list[int]()
        while more := list(islice(back, 3 * count + len(tail))):
            tail += more
            while self.steps[tail[-1]].sentence is not None:
                tail.append(next(back))
            if len(turns := self._turns_along(tail[::-1])) > count:
                break
        return turns[-count:]

    def turns(self, end: int | None = None) -> list[Turn]:
        return self._turns_along(self.path(end))

    def _turns_along(self, path: list[int]) -> list[Turn]:
        start, *rest = path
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


def _is_reframed(before: Picture | None, after: Picture | None) -> bool:
    """Pointing at a part is stored as a pick, but it begins no new turn."""
    return bool(before and after and before.is_same(after) and before.box != after.box)
