"""What the sample shows: every combination of five attributes, once."""

import itertools
import random
from typing import NamedTuple

SEED = 2021
THINGS = ("mug", "bottle", "vase", "doughnut", "dice", "candle")
COLOURS = ("red", "blue", "green", "yellow", "purple")
COUNTS = (1, 2, 3)
SURFACES = ("wood", "grass", "marble")
LIGHTS = ("day", "night")


class Scene(NamedTuple):
    thing: str
    colour: str
    number: int
    surface: str
    light: str

    def differences(self, other: "Scene") -> list[str]:
        """The names of the attributes in which the two differ."""
        return [name for name in self._fields if getattr(self, name) != getattr(other, name)]


def all_scenes() -> dict[str, Scene]:
    """Scenes by id. Shuffled, so that an id says nothing about its picture."""
    grid = [Scene(*each) for each in itertools.product(THINGS, COLOURS, COUNTS, SURFACES, LIGHTS)]
    random.Random(SEED).shuffle(grid)
    return {f"still-{number:03}": scene for number, scene in enumerate(grid)}


def split_of(name: str) -> str:
    """A quarter of the pictures are val. The ids are shuffled, so it is a random quarter."""
    return "val" if int(name.removeprefix("still-")) % 4 == 0 else "train"
