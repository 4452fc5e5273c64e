"""Photos whose things have boxes, and the simulated people who look for those things.

The folder holds `images/` and `objects.json`, which gives each file's name a list of
`[kind, [left, top, right, bottom]]`, with the sides from 0 to 1.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple

from cirplant_core.encoders.parts import Box
from cirplant_core.language.sides import OPPOSITE_SIDES, Side

from ..common import PAGE
from ..flickr import Half
from .people import Page, Start
from .tasks import Task

# These are shares of a photo's area.
_SPECK = 0.002
VISIBLE = 0.01
_SMALL = 0.03
_LARGE = 0.1
_NEAR = 0.2

_OFF_CENTRE = 0.15  # Of a photo's width or height.
ENOUGH_PHOTOS = 5
_POINTS_FOR_A_KIND = 4
_REMOVALS_FOR_A_KIND = 2
_REMOVALS_OF_PEOPLE = 30
_PREPOSITIONS = {"left": "on", "right": "on", "top": "at", "bottom": "at"}


class Thing(NamedTuple):
    photo: str
    kind: str
    box: Box

    @property
    def area(self) -> float:
        return (self.box.right - self.box.left) * (self.box.bottom - self.box.top)

    @property
    def sides(self) -> list[Side]:
        """Where it plainly is. Boxes tell no depth, so size stands in for that."""
        x = (self.box.left + self.box.right) / 2 - 0.5
        y = (self.box.top + self.box.bottom) / 2 - 0.5
        is_on: dict[Side, bool] = {
            "left": x < -_OFF_CENTRE,
            "right": x > _OFF_CENTRE,
            "top": y < -_OFF_CENTRE,
            "bottom": y > _OFF_CENTRE,
            "foreground": self.area > _NEAR,
            "background": self.area <= _SMALL,
        }
        return [side for side in is_on if is_on[side]]


def one(kind: str) -> str:
    return f"{'an' if kind[0] in 'aeiou' else 'a'} {kind}"


def one_placed(kind: str, side: str) -> str:
    return f"{one(kind)} {_PREPOSITIONS.get(side, 'in')} the {side}"


class Boxes:
    """The things in a folder's photos, which go by their file names."""

    def __init__(self, folder: Path) -> None:
        listed = json.loads((folder / "objects.json").read_bytes())
        self.images = folder / "images"
        self.photos = list(listed)
        self.things: dict[str, list[Thing]] = defaultdict(list)  # By kind.
        for photo, objects in listed.items():
            for kind, box in objects:
                self.things[kind].append(Thing(photo, kind, Box(*box)))

    def kinds(self, half: Half | None = None) -> list[str]:
        """Weights are fitted on every other kind. People are in both halves."""
        kinds = sorted(self.things)
        if half is None:
            return kinds
        return sorted({*kinds[0 if half == "fitted" else 1 :: 2], *({"person"} & set(kinds))})

    def largest(self, kind: str) -> dict[str, Thing]:
        """The photos that show this kind, each with its largest one."""
        by_size = sorted(self.things[kind], key=lambda thing: thing.area)
        return {thing.photo: thing for thing in by_size}

    def small(self, kind: str) -> set[str]:
        return {photo for photo, thing in self.largest(kind).items() if thing.area <= _SMALL}

    def large(self, kind: str) -> set[str]:
        return {photo for photo, thing in self.largest(kind).items() if thing.area > _LARGE}

    def lone(self, kind: str) -> list[Thing]:
        """The visible things that are alone of their kind in their photo."""
        counts = Counter(thing.photo for thing in self.things[kind])
        alone = [thing for thing in self.things[kind] if counts[thing.photo] == 1]
        return [thing for thing in alone if thing.area > VISIBLE]


def _seek(words: str, right: Set[str], unjudged: Set[str], start: Start) -> Iterator[Page]:
    talk = start(None)
    hits = [hit.id for hit in talk.say(words, PAGE)]
    yield Page(talk, 0, hits, right, unjudged)


def _remove(boxes: Boxes, thing: Thing, start: Start) -> Iterator[Page]:
    """Starts from a photo with the thing, and wants one with none of its kind, however small."""
    talk = start(thing.photo)
    sentence = "no people" if thing.kind == "person" else f"no {thing.kind}"
    hits = [hit.id for hit in talk.say(sentence, PAGE)]
    yield Page(talk, 0, hits, set(boxes.photos) - boxes.largest(thing.kind).keys())


def _point(boxes: Boxes, thing: Thing, start: Start) -> Iterator[Page]:
    """Points at a small thing, and wants other photos with its kind."""
    talk = start(thing.photo)
    talk.point(thing.box)
    hits = [hit.id for hit in talk.say("", PAGE)]
    yield Page(talk, 0, hits, set(boxes.largest(thing.kind)))


def tasks_on(boxes: Boxes, kinds: Sequence[str]) -> dict[str, list[Task]]:
    """The tasks about these kinds of thing, by the kind of task."""
    rng = Random(0)
    tasks: dict[str, list[Task]] = defaultdict(list)
    for kind in kinds:
        showing = boxes.largest(kind)
        for name, right in [
            ("small things", boxes.small(kind)),
            ("large things", boxes.large(kind)),
        ]:
            if len(right) > 1 and kind != "person":
                tasks[name].append(partial(_seek, one(kind), right, showing.keys() - right))

        for side, opposite in OPPOSITE_SIDES.items():
            right = {thing.photo for thing in boxes.lone(kind) if side in thing.sides}
            wrong = {thing.photo for thing in boxes.lone(kind) if opposite in thing.sides}
            if right and wrong:
                unjudged = showing.keys() - right - wrong
                tasks["sides"].append(partial(_seek, one_placed(kind, side), right, unjudged))

        if len(showing) <= ENOUGH_PHOTOS:
            continue
        things = list(showing.values())
        if kind == "person":
            chosen = rng.sample(things, min(len(things), _REMOVALS_OF_PEOPLE))
            tasks["no people"] += [partial(_remove, boxes, thing) for thing in chosen]
            continue
        chosen = rng.sample(things, _REMOVALS_FOR_A_KIND)
        tasks["no thing"] += [partial(_remove, boxes, thing) for thing in chosen]
        small = [thing for thing in things if _SPECK < thing.area <= _SMALL]
        chosen = rng.sample(small, min(len(small), _POINTS_FOR_A_KIND))
        tasks["pointing"] += [partial(_point, boxes, thing) for thing in chosen]
    return dict(tasks)
