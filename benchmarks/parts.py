"""Prints what the pictures' parts add: `python -m benchmarks.parts FLICKR BOXES`.

Each figure is the default composer's, beside the same composer on the same vectors without parts.
"""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from shutil import copytree

import numpy as np

from cirplant_core import Collection, Composer, Dialogue, Searcher
from cirplant_core.collection import Features
from cirplant_core.composers.relative.composer import Relative
from cirplant_core.language.sides import OPPOSITE_SIDES, Side
from cirplant_core.progress import OnProgress

from .common import (
    add_boxes_argument,
    flickr_parser,
    hide_warnings,
    open_with_parts,
    table,
    table_row,
)
from .dialogue.boxes import ENOUGH_PHOTOS, VISIBLE, Boxes, one, one_placed, tasks_on
from .dialogue.tasks import Task
from .flickr import Flickr

# Gives a value from 0 to 1 for each case.
Measure = Callable[[Collection, Composer], Sequence[float]]


class WithoutParts(Relative):
    def features_of(self, collection: Collection, progress: OnProgress | None = None) -> Features:
        return replace(super().features_of(collection, progress), parts=None)


def _all_ranked(photos: Collection, composer: Composer, words: str) -> list[str]:
    return [hit.id for hit in Searcher(photos, composer).search(None, words, k=len(photos))]


def precisions(
    boxes: Boxes, sized: Callable[[str], set[str]], photos: Collection, composer: Composer
) -> list[float]:
    """For each kind, the average precision of its photos of one size, against those with none."""
    values = []
    for kind in boxes.kinds():
        right = sized(kind)
        if kind == "person" or len(right) < ENOUGH_PHOTOS:
            continue
        unjudged = boxes.largest(kind).keys() - right
        judged = [name for name in _all_ranked(photos, composer, one(kind)) if name not in unjudged]
        places = np.flatnonzero([name in right for name in judged]) + 1
        values.append(float(np.mean(np.arange(1, len(places) + 1) / places)))
    return values


def right_sides(
    boxes: Boxes, sides: Sequence[Side], photos: Collection, composer: Composer
) -> list[float]:
    """Whether each lone thing ranks higher for its own side than for the other. A tie is half."""
    values = []
    for kind in boxes.kinds():
        things = [
            (thing, side) for thing in boxes.lone(kind) for side in sides if side in thing.sides
        ]
        if not things:
            continue
        ranked = {side: _all_ranked(photos, composer, one_placed(kind, side)) for side in sides}
        for thing, side in things:
            lead = ranked[OPPOSITE_SIDES[side]].index(thing.photo) - ranked[side].index(thing.photo)
            values.append(float(np.sign(lead) + 1) / 2)
    return values


def marks_on_things(boxes: Boxes, photos: Collection, composer: Composer) -> list[float]:
    """For each kind that is visible in a photo, whether the mark's centre is in a box of it."""
    values: list[float] = []
    for kind in boxes.kinds():
        names = [name for name, thing in boxes.largest(kind).items() if thing.area > VISIBLE]
        talk = Dialogue.in_memory(photos, composer)
        talk.say(one(kind))
        for name, mark in zip(names, talk.search().marks(talk.chips[0].key, names), strict=True):
            # With no mark, the best guess is the middle of the photo.
            left, top, right, bottom = mark or (0, 0, 1, 1)
            x = (left + right) / 2
            y = (top + bottom) / 2
            own = [thing.box for thing in boxes.things[kind] if thing.photo == name]
            values.append(any(b.left <= x <= b.right and b.top <= y <= b.bottom for b in own))
    return values


def shares_right(tasks: Sequence[Task], photos: Collection, composer: Composer) -> list[float]:
    start = partial(Dialogue.in_memory, photos, composer)
    return [page.share for task in tasks for page in task(start)]


def print_row(title: str, measure: Measure, photos: Collection) -> None:
    with_parts = 100 * np.array(measure(photos, Relative()))
    without = 100 * np.array(measure(photos, WithoutParts()))
    gains = with_parts - without
    error = gains.std(ddof=1) / np.sqrt(len(gains))
    cells = [
        f"{with_parts.mean():.1f}",
        f"{without.mean():.1f}",
        f"{gains.mean():.1f} ± {error:.1f}",
    ]
    print(table_row([title, str(len(gains)), *cells]), flush=True)


def main() -> None:
    parser = flickr_parser(__doc__)
    add_boxes_argument(parser)
    options = parser.parse_args()
    hide_warnings()
    boxes = Boxes(options.boxes)
    tasks = tasks_on(boxes, boxes.kinds())
    small = partial(precisions, boxes, boxes.small)
    measures: dict[str, Measure] = {
        "Small things: average precision": small,
        "Large things: average precision": partial(precisions, boxes, boxes.large),
        "Left or right: ranks higher for its side": partial(right_sides, boxes, ["left", "right"]),
        "Top or bottom: the same": partial(right_sides, boxes, ["top", "bottom"]),
        "Foreground or background: the same": partial(
            right_sides, boxes, ["foreground", "background"]
        ),
        "The mark's centre lies on the thing": partial(marks_on_things, boxes),
        "Pointing at a small thing: hits with its kind": partial(shares_right, tasks["pointing"]),
        '"No people": hits with none': partial(shares_right, tasks["no people"]),
        "Removing a thing: hits with none": partial(shares_right, tasks["no thing"]),
    }
    print(table(["%", "cases", "with parts", "without", "gain"], {}), flush=True)
    photos = open_with_parts(boxes.images)
    for title, measure in measures.items():
        print_row(title, measure, photos)
    with tempfile.TemporaryDirectory() as folder:
        for images in (boxes.images, Flickr(options.flickr).images):
            copytree(images, folder, dirs_exist_ok=True)
        print_row("Small things, among the Flickr photos too", small, open_with_parts(Path(folder)))


if __name__ == "__main__":
    main()
