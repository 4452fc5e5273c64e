"""Every figure about ranking, beside its baselines: `python -m benchmarks.dialogue FLICKR_FOLDER`.

Simulated people use a dialogue on the half of the data that the weights were not fitted on.
"""

import argparse
import logging
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cirplant_core import Collection, Dialogue
from cirplant_core.composers import open_composer

from . import tasks
from .common import Chaining, Joining, table
from .flickr import Flickr
from .people import Page, Start
from .tasks import Task

Score = Callable[[list[Page]], list[float]]  # One dialogue's pages, as values from 0 to 1.
_BASELINES = ("memory off", "last picture and sentence", "all sentences joined")


def _found(pages: list[Page]) -> list[float]:
    return [any(page.has_one for page in pages)]


def _on_page(turns: slice = slice(None)) -> Score:
    return lambda pages: [page.has_one for page in pages[turns]]


def _share(turns: slice = slice(None)) -> Score:
    return lambda pages: [page.share for page in pages[turns]]


def _first(pages: list[Page]) -> list[float]:
    return [page.hits[0] in page.right for page in pages]


class Other(NamedTuple):
    """A baseline that only one row has: the same composer, used or scored in another way."""

    title: str
    options: dict[str, bool]
    score: Score


class Row(NamedTuple):
    title: str
    kind: str  # Of task.
    score: Score
    other: Other | None = None
    baselines: Sequence[str] = _BASELINES


_FIRST_TURN, _LATER = slice(1), slice(1, None)
_ONE_TURN = _BASELINES[1:2]
_MORE = Other("pressing More", {"taps": False}, _found)
_SPELT_OUT = {"spelt_out": True}
_ONE_SEARCH = Other("spelt out", _SPELT_OUT, _share())
_NO_PICTURE = (_BASELINES[0], _BASELINES[2])
ROWS = [
    Row(
        "Follow-up, no pick: hits that show it all", "follow-up", _share(), _ONE_SEARCH, _NO_PICTURE
    ),
    Row("Correction, no pick: the same", "correction", _share(), _ONE_SEARCH, _NO_PICTURE),
    Row("New search, no pick: the same", "new search", _share(), _ONE_SEARCH, _NO_PICTURE),
    Row(
        "Hunt by three phrases, no pick: found",
        "words alone",
        _found,
        Other("spelt out", _SPELT_OUT, _found),
        _NO_PICTURE,
    ),
    Row(
        "A result by its number: hits that a click would give", "named results", _share(), None, ()
    ),
    Row(
        "A pick, then another setting: hits with it and the colour",
        "change after a pick",
        _share(),
        _ONE_SEARCH,
        _NO_PICTURE,
    ),
    Row("Hunt, near: found in three turns", "near", _found),
    Row("Hunt, far: found in three turns", "far", _found),
    Row("Hunt, detour: found in three turns", "detour", _found),
    Row("Approach: the goal comes first", "approaches", _found),
    Row("Terse pair: in the top 12 of a single search", "terse alone", _on_page(), None, _ONE_TURN),
    Row("Terse chain: in the top 12 on turns 2 to 5", "terse", _on_page(slice(1, 5))),
    Row("Fuller chain: in the top 12 on turns 2 to 5", "changes", _on_page(slice(1, 5))),
    Row(
        "Wandering: hits that show the subject",
        "wandering",
        _share(),
        Other("on the first turn", {}, _share(_FIRST_TURN)),
    ),
    Row("Swap: hits with subject and setting", "swaps", _share(), _ONE_SEARCH, _ONE_TURN),
    Row("Swap: hits with subject and activity", "swaps of who", _share(), _ONE_SEARCH, _ONE_TURN),
    Row(
        "Tap: hits that still show the subject",
        "narrowing",
        _share(_LATER),
        Other("before the tap", {}, _share(_FIRST_TURN)),
        (),
    ),
    Row("Tapping, near: found in three taps", "near by tapping", _found, _MORE, ()),
    Row("Tapping, far: found in three taps", "far by tapping", _found, _MORE, ()),
    Row("Pinned six, terse: RecallSubset@1", "terse pinned", _first, None, _ONE_TURN),
    Row("Pinned six, fuller: RecallSubset@1", "changes pinned", _first, None, _ONE_TURN),
    Row("Removal: hits without the thing", "removals", _share(_FIRST_TURN), None, _ONE_TURN),
    Row("Removal: hits still without it a turn later", "removals", _share(slice(2, 3))),
    Row("Straight after a pick: found", "after a pick", _found, None, _BASELINES[:1]),
    Row(
        "Straight after a pick: hits without the thing",
        "removal and pick",
        _share(),
        None,
        _BASELINES[:1],
    ),
    Row("Walk on the sample: comes first", "walks", _first),
    Row("Walk on the sample, pinned: comes first", "walks pinned", _first, None, _ONE_TURN),
]


def _percent(dialogues: list[list[float]]) -> str:
    """With its standard error, which allows for the turns of one dialogue going together."""
    sums, counts = np.array([[sum(each), len(each)] for each in dialogues], float).T
    mean = sums.sum() / counts.sum()
    error = np.linalg.norm(sums - mean * counts) / counts.sum()
    return f"{100 * mean:.1f} ± {100 * error:.1f}"


def measure(row: Row, dialogues: list[Task], photos: Collection, composer_name: str) -> list[str]:
    composer = open_composer(composer_name, on=photos.location)
    own = partial(Dialogue.in_memory, composer.features_of(photos), composer)
    plain: list[Start] = [partial(own, memory=False), partial(Chaining, photos)]
    starts = dict(zip(_BASELINES, [*plain, partial(Joining, photos)], strict=True))
    scores: dict[str, list[list[float]]] = {}
    for task in dialogues:  # The methods take turns, while a sentence's vector is still cached.
        scores.setdefault("own", []).append(row.score(list(task(own))))
        for name in row.baselines:
            scores.setdefault(name, []).append(row.score(list(task(starts[name]))))
        if other := row.other:
            scores.setdefault("other", []).append(other.score(list(task(own, **other.options))))
    cells = [_percent(scores[name]) if name in scores else "" for name in ("own", *_BASELINES)]
    return [*cells, f"{_percent(scores['other'])} {row.other.title}" if row.other else ""]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds images/, the captions and the dialogues")
    parser.add_argument("--composer", default="relative")
    parser.add_argument("--only", nargs="+", choices={row.kind for row in ROWS}, metavar="KIND")
    options = parser.parse_args()
    logging.getLogger("cirplant").setLevel(logging.ERROR)
    photos, sample = Collection.open(options.folder / "images"), Collection.open("sample")
    on_sample = tasks.on_sample("held out")
    by_kind = tasks.on_flickr(Flickr(options.folder), photos, "held out") | on_sample
    print(table(["%", f"`{options.composer}`", *_BASELINES, "also"], {}), flush=True)
    for row in ROWS:
        if row.kind in (options.only or by_kind):
            where = sample if row.kind in on_sample else photos
            cells = measure(row, by_kind[row.kind], where, options.composer)
            print(f"| {' | '.join([row.title, *cells])} |", flush=True)


if __name__ == "__main__":
    main()
