"""Prints the ranking figures beside their baselines: `python -m benchmarks.dialogue FLICKR`.

Simulated people use a dialogue on the half of the data that the weights were not fitted on.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from cirplant_core import Collection, Dialogue
from cirplant_core.composers import open_composer

from ..common import flickr_parser, hide_warnings, open_with_parts, table, table_row
from ..flickr import Flickr
from . import tasks
from .baselines import JoinedSentences, LastPictureAndSentence
from .people import Page, Start
from .tasks import Task

# Turns the pages of one dialogue into values from 0 to 1.
Score = Callable[[list[Page]], list[float]]

NO_MEMORY = "memory off"
LAST_TURN = "last picture and sentence"
JOINED = "all sentences joined"
BASELINES = (NO_MEMORY, LAST_TURN, JOINED)
_WITHOUT_PICTURE = (NO_MEMORY, JOINED)


def found(pages: list[Page]) -> list[float]:
    """One value for the dialogue: whether any page had a right hit."""
    return [any(page.has_one for page in pages)]


def on_page(pages: list[Page]) -> list[float]:
    return [page.has_one for page in pages]


def comes_first(pages: list[Page]) -> list[float]:
    return [page.hits[0] in page.right for page in pages]


def share_right(pages: list[Page]) -> list[float]:
    return [page.share for page in pages]


def _of_pages(score: Score, first: int, last: int) -> Score:
    """The score of some pages alone, which are counted from 1."""
    return lambda pages: score(pages[first - 1 : last])


class Variant(NamedTuple):
    """A comparison that only some rows have: the same composer, used or scored in another way."""

    title: str
    score: Score
    options: Mapping[str, bool]  # For the simulated person.


class Row(NamedTuple):
    title: str
    kind: str  # Of task.
    score: Score
    baselines: Sequence[str] = ()
    variant: Variant | None = None


_SPELT_OUT = Variant("spelt out", share_right, {"spelt_out": True})
_PRESSING_MORE = Variant("pressing More", found, {"taps": False})
ROWS = [
    Row(
        "Follow-up, no pick: hits that show it all",
        "follow-up",
        share_right,
        _WITHOUT_PICTURE,
        _SPELT_OUT,
    ),
    Row("Correction, no pick: the same", "correction", share_right, _WITHOUT_PICTURE, _SPELT_OUT),
    Row("New search, no pick: the same", "new search", share_right, _WITHOUT_PICTURE, _SPELT_OUT),
    Row(
        "Hunt by three phrases, no pick: found",
        "words alone",
        found,
        _WITHOUT_PICTURE,
        Variant("spelt out", found, {"spelt_out": True}),
    ),
    Row("A result by its number: hits that a click would give", "named results", share_right),
    Row(
        "A pick, then another setting: hits with it and the colour",
        "change after a pick",
        share_right,
        _WITHOUT_PICTURE,
        _SPELT_OUT,
    ),
    Row("Hunt, near: found in three turns", "near", found, BASELINES),
    Row("Hunt, far: found in three turns", "far", found, BASELINES),
    Row("Hunt, detour: found in three turns", "detour", found, BASELINES),
    Row("Approach: the goal comes first", "approaches", found, BASELINES),
    Row("Terse pair: in the top 12 of a single search", "terse alone", on_page, [LAST_TURN]),
    Row("Terse chain: in the top 12 on turns 2 to 5", "terse", _of_pages(on_page, 2, 5), BASELINES),
    Row(
        "Fuller chain: in the top 12 on turns 2 to 5",
        "changes",
        _of_pages(on_page, 2, 5),
        BASELINES,
    ),
    Row(
        "Wandering: hits that show the subject",
        "wandering",
        share_right,
        BASELINES,
        Variant("on the first turn", _of_pages(share_right, 1, 1), {}),
    ),
    Row("Swap: hits with subject and setting", "swaps", share_right, [LAST_TURN], _SPELT_OUT),
    Row(
        "Swap: hits with subject and activity", "swaps of who", share_right, [LAST_TURN], _SPELT_OUT
    ),
    Row(
        "Tap: hits that still show the subject",
        "narrowing",
        _of_pages(share_right, 2, 2),
        variant=Variant("before the tap", _of_pages(share_right, 1, 1), {}),
    ),
    Row("Tapping, near: found in three taps", "near by tapping", found, variant=_PRESSING_MORE),
    Row("Tapping, far: found in three taps", "far by tapping", found, variant=_PRESSING_MORE),
    Row("Pinned six, terse: RecallSubset@1", "terse pinned", comes_first, [LAST_TURN]),
    Row("Pinned six, fuller: RecallSubset@1", "changes pinned", comes_first, [LAST_TURN]),
    Row("Whole caption: comes first", "captions", comes_first, [JOINED]),
    Row("Whole caption, pinned six: comes first", "captions pinned", comes_first, [JOINED]),
    # A removal yields each of its two turns twice. Pages 1 and 3 are judged by absence alone.
    Row("Removal: hits without the thing", "removals", _of_pages(share_right, 1, 1), [LAST_TURN]),
    Row(
        "Removal: hits still without it a turn later",
        "removals",
        _of_pages(share_right, 3, 3),
        BASELINES,
    ),
    Row("Straight after a pick: found", "after a pick", found, [NO_MEMORY]),
    Row(
        "Straight after a pick: hits without the thing",
        "removal and pick",
        share_right,
        [NO_MEMORY],
    ),
    Row("Walk on the sample: comes first", "walks", comes_first, BASELINES),
    Row("Walk on the sample, pinned: comes first", "walks pinned", comes_first, [LAST_TURN]),
]


def percent(dialogues: list[list[float]]) -> str:
    """The mean of all the values, with a standard error that takes each dialogue as one cluster."""
    sums = np.array([sum(values) for values in dialogues], float)
    counts = np.array([len(values) for values in dialogues], float)
    mean = sums.sum() / counts.sum()
    error = np.linalg.norm(sums - mean * counts) / counts.sum()
    return f"{100 * mean:.1f} ± {100 * error:.1f}"


def measure(row: Row, dialogues: list[Task], photos: Collection, composer_name: str) -> list[str]:
    """The row's cells: for the composer, for each baseline, and for the variant."""
    composer = open_composer(composer_name, on=photos.location)
    start = partial(Dialogue.in_memory, composer.features_of(photos), composer)
    start_baseline: dict[str, Start] = {
        NO_MEMORY: partial(start, memory=False),
        LAST_TURN: partial(LastPictureAndSentence, photos),
        JOINED: partial(JoinedSentences, photos),
    }
    own_scores = []
    baseline_scores = defaultdict(list)
    variant_scores = []
    # All the methods run one task before the next, while its sentences' vectors are still cached.
    for task in dialogues:
        own_scores.append(row.score(list(task(start))))
        for name in row.baselines:
            pages = list(task(start_baseline[name]))
            baseline_scores[name].append(row.score(pages))
        if row.variant:
            pages = list(task(start, **row.variant.options))
            variant_scores.append(row.variant.score(pages))

    cells = [percent(own_scores)]
    for name in BASELINES:
        cells.append(percent(baseline_scores[name]) if name in row.baselines else "")
    cells.append(f"{percent(variant_scores)} {row.variant.title}" if row.variant else "")
    return cells


def main() -> None:
    kinds = sorted({row.kind for row in ROWS})
    parser = flickr_parser(__doc__)
    parser.add_argument("--composer", default="relative")
    parser.add_argument("--only", nargs="+", choices=kinds, default=kinds, metavar="KIND")
    options = parser.parse_args()
    hide_warnings()

    flickr = Flickr(options.flickr)
    photos = open_with_parts(flickr.images)
    sample = open_with_parts("sample")
    on_flickr = tasks.on_flickr(flickr, photos, "held out")
    on_sample = tasks.on_sample("held out")
    print(table(["%", f"`{options.composer}`", *BASELINES, "also"], {}), flush=True)
    for row in ROWS:
        if row.kind not in options.only:
            continue
        if row.kind in on_sample:
            cells = measure(row, on_sample[row.kind], sample, options.composer)
        else:
            cells = measure(row, on_flickr[row.kind], photos, options.composer)
        print(table_row([row.title, *cells]), flush=True)


if __name__ == "__main__":
    main()
