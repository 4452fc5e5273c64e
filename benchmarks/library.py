"""A turn with a filter or a label beside a plain one.

`python -m benchmarks.library FLICKR_FOLDER WORK_FOLDER`, with the speed benchmark's folders.
"""

import argparse
import os
import random
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from cirplant_core import Collection, Dialogue

from . import synthetic
from .figures import Figures, processor, report, timed
from .speed import Bench

_FILTERS: tuple[str, ...] = (
    "",
    "in Paris",
    "since 2008",
    "in 2019",
    "in Italy in July 2019",
    "the same day",
)
_FILTERS += ("Marta", "Tom", "allotment", "holiday", "5 stars", "without Marta")
_DIALOGUES = 12


def filtered_turns(photos: Collection, sentences: Iterator[str]) -> Figures:
    """Second turns, each with a sentence not seen before. The filters take turns."""
    times: dict[str, list[float]] = {words: [] for words in _FILTERS}
    for start in random.Random(0).sample(photos.index.names, _DIALOGUES):
        for words in _FILTERS:
            talk = Dialogue(photos, start)
            talk.pick(talk.say(next(sentences))[0].id)
            times[words].append(timed(talk.say, f"{next(sentences)}, {words}".rstrip(", "))[0])
    plain = median(times.pop(""))
    ratios = {f"{words}, ×": median(each) / plain for words, each in times.items()}
    return {"no filter, ms": 1000 * plain} | ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flickr", type=Path, help="holds images/ and captions.json")
    parser.add_argument("work", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    os.environ["CIRPLANT_HOME"] = str(options.work / "home")
    bench = Bench(options.flickr, options.work)
    print(processor())
    for count in options.sizes:
        synthetic.large_collection(bench.real, count, folder := options.work / str(count))
        synthetic.describe(photos := Collection.open(folder))
        photos.catch_up()
        runs = [filtered_turns(photos, bench.sentences) for _ in range(options.runs)]
        photos.close()
        report(f"{count:,} images", runs)


if __name__ == "__main__":
    main()
