"""A dialogue as it is stored: a tree of steps, the one it stands at, and its settings."""

from typing import Literal, NamedTuple

from pydantic import BaseModel

from ..composers import DEFAULT, WEIGHT


class Picture(BaseModel, frozen=True):
    """The hash is what follows a moved photo. An upload has no id."""

    id: str | None
    hash: str


class Step(BaseModel):
    """Sets the reference (the start, or a pick) or says a sentence."""

    parent: int | None = None
    picture: Picture | None = None
    sentence: str | None = None
    shown: list[Picture] = []
    pinned: bool = False


class Turn(NamedTuple):
    """Steps of the path, by number. A turn that is still open has no `pick`."""

    reference: int
    said: int | None
    pick: int | None


class Tree(BaseModel):
    format: Literal[1] = 1
    collection: str
    steps: dict[int, Step]
    head: int = 0
    added: int = 0  # Numbers are never used twice, so a stale page cannot mean another step.
    composer: str = DEFAULT
    weight: float = WEIGHT
    memory: bool = True
    folder: str = ""
    pins: list[Picture] = []
    rejected: list[Picture] = []
    forgotten: list[str] = []

    def add(self, step: Step) -> Step:
        self.added += 1
        step.parent, self.head = self.head, self.added
        self.steps[self.head] = step
        return step

    def go_to(self, number: int) -> None:
        """A sentence that led to no pick is not kept as a branch."""
        left, self.head = self.head, number
        if left != number and self.steps[left].sentence is not None and left in self.tips():
            del self.steps[left]

    def tips(self) -> list[int]:
        parents = {step.parent for step in self.steps.values()}
        return [number for number in self.steps if number not in parents]

    def path(self, end: int | None = None) -> list[int]:
        path = [self.head if end is None else end]
        while (parent := self.steps[path[-1]].parent) is not None:
            path.append(parent)
        return path[::-1]

    def turns(self, end: int | None = None) -> list[Turn]:
        start, *rest = self.path(end)
        turns = [Turn(start, None, None)]
        for number in rest:
            if self.steps[number].sentence is None:
                turns[-1:] = [turns[-1]._replace(pick=number), Turn(number, None, None)]
            else:
                turns[-1] = turns[-1]._replace(said=number)
        return turns

    def sentence(self, turn: Turn) -> str | None:
        return None if turn.said is None else self.steps[turn.said].sentence
