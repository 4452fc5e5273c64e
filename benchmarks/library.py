"""Times a turn with a filter or a label: `python -m benchmarks.library FLICKR WORK`.

WORK may be the speed benchmark's, whose synthetic collections it then shares.
"""

import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from cirplant_core import Collection, Dialogue

from .common import describe_processor, flickr_parser, wall_seconds
from .flickr import Flickr
from .speed import synthetic
from .speed.figures import Figures, print_ranges
from .speed.workspace import Workspace

_DATES_AND_PLACES = ("in Paris", "since 2008", "in 2019", "in Italy in July 2019", "the same day")
_LABELS = ("Marta", "Tom", "allotment", "holiday", "5 stars", "without Marta")
_DIALOGUES = 12


def _second_turn_seconds(
    photos: Collection, reference: str, sentences: Iterator[str], ending: str = ""
) -> float:
    talk = Dialogue(photos, reference)
    hits = talk.say(next(sentences))
    talk.pick(hits[0].id)
    return wall_seconds(talk.say, next(sentences) + ending)


def filtered_turns(photos: Collection, sentences: Iterator[str]) -> Figures:
    """A plain turn's time, and each kind of turn as a multiple of it."""
    plain_times = []
    times = defaultdict(list)
    # The kinds take turns, so that a busy machine slows them alike.
    for reference in random.Random(0).sample(photos.index.names, _DIALOGUES):
        plain_times.append(_second_turn_seconds(photos, reference, sentences))
        for words in _DATES_AND_PLACES + _LABELS:
            times[words].append(_second_turn_seconds(photos, reference, sentences, f", {words}"))
    plain = median(plain_times)
    figures = {"no filter, ms": 1000 * plain}
    for words, seconds in times.items():
        figures[f"{words}, ×"] = median(seconds) / plain
    return figures


def main() -> None:
    parser = flickr_parser(__doc__)
    parser.add_argument("work", type=Path, metavar="WORK")
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    workspace = Workspace(Flickr(options.flickr), options.work)
    print(describe_processor())
    for size in options.sizes:
        with Collection.open(workspace.synthetic_collection(size)) as photos:
            synthetic.add_dates_and_labels(photos)
            runs = [filtered_turns(photos, workspace.sentences) for _ in range(options.runs)]
        print_ranges(f"{size:,} images", runs)


if __name__ == "__main__":
    main()
