"""A turn with a filter or a label beside a plain one, and how soon a new photo is found.

`python -m benchmarks.library FLICKR_FOLDER WORK_FOLDER`, with the speed benchmark's folders.
"""

import argparse
import os
import random
import shutil
import threading
import time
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


def arrivals(photos: Collection, sources: list[Path]) -> Figures:
    """From the end of the copy until the photo is in the index, beside a whole `refresh`."""
    times = []
    (added := photos.root / "added").mkdir(exist_ok=True)
    for path in sources:  # A tail after the picture makes it new to the index on every run.
        time.sleep(2)
        (added / path.name).write_bytes(path.read_bytes() + os.urandom(8))
        began = time.perf_counter()
        while f"added/{path.name}" not in photos:
            time.sleep(0.01)
        times.append(time.perf_counter() - began)
    whole, _ = timed(photos.refresh)
    shutil.rmtree(added)
    return {"a watched photo is searchable after, at most, s": max(times), "refresh, s": whole}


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
        photos.updater.watch((settled := threading.Event()).set)
        settled.wait()
        for number, run in enumerate(runs):
            run |= arrivals(photos, bench.paths[3 * number : 3 * number + 3])
        photos.close()
        report(f"{count:,} images", runs)


if __name__ == "__main__":
    main()
