"""What the closer look adds and costs: `python -m benchmarks.closer FLICKR`."""

import argparse
import logging
import shutil
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from cirplant_core import Collection, Searcher, images
from cirplant_core.composers import open_composer
from cirplant_core.composers.relative import Relative
from cirplant_core.datasets import open_dataset
from cirplant_core.ranking.weights import shipped_weights
from cirplant_core.training.evidence_weights import examples_of, fit

from .common import PAGE, scratch_home
from .figures import processor
from .flickr import Flickr
from .pairs import compare

_TIMED_PHOTOS, _TIMED_TURNS = 48, 20
_PAGE_AMONG_NAMED = 2  # The same share of the photos that a table names as a page is of all.


def _processor_seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def costs(flickr: Flickr) -> None:
    paths = sorted((flickr.folder / "images").iterdir())[:_TIMED_PHOTOS]
    with tempfile.TemporaryDirectory() as folder:
        empty = Collection.open(folder)
        for encoder in (empty.encoder, empty.closer_look.encoder()):  # Loading is not timed.
            encoder.encode_images([images.load(paths[0], images.WORKING_SIDE)])
            encoder.encode_texts(["warming up"])
        for path in paths:
            shutil.copy(path, folder)
        with scratch_home():
            indexing = _processor_seconds(partial(Collection.open, folder))
            photos = Collection.open(folder)
            looking = _processor_seconds(partial(photos.closer_look.cover, photos.index))

            def turns(searcher: Searcher, ending: str) -> None:
                for number in range(_TIMED_TURNS):
                    searcher.search(photos.ids[number], f"with {number} {ending}")

            Searcher(photos).search(photos.ids[0], "warming up")
            plain = _processor_seconds(partial(turns, Searcher(photos, Relative()), "hats"))
            closer = _processor_seconds(partial(turns, Searcher(photos), "caps"))
    print(f"Processor time on {processor()}")
    for work, ours, other, theirs, count in (
        ("Looking at a photo", looking, "indexing it", indexing, len(paths)),
        ("A turn with the closer look", closer, "one without", plain, _TIMED_TURNS),
    ):
        times = f"{1000 * ours / count:.0f} against {1000 * theirs / count:.0f} ms"
        print(f"{work}: {ours / theirs:.1f}× {other} ({times})")


def print_fit(photos: Collection, flickr: Flickr) -> None:
    """The closer look's weights, fitted beside the ranker's on the half that is not reported."""
    fitted = {row["reference"] for rows in flickr.subsets("terse.csv", "fitted") for row in rows}
    pairs = [p for p in open_dataset(flickr.folder / "terse.csv").pairs if p.reference in fitted]
    for table, examples in examples_of(Searcher(photos), pairs, None).items():
        large = [name for name in shipped_weights(table) if name.startswith("large ")]
        start = shipped_weights(table) | dict.fromkeys(large, 0.0)
        weights = fit(examples, start)
        print(table, {name: round(weights[name], 1) for name in large})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds images/ and terse.csv")
    parser.add_argument("--only", nargs="+", choices=["ranks", "costs", "fit"])
    parser.add_argument("--named", action="store_true", help="rank only terse.csv's own photos")
    options = parser.parse_args()
    logging.getLogger("cirplant").setLevel(logging.ERROR)
    flickr, parts = Flickr(options.folder), options.only or ["ranks", "costs"]
    if "costs" in parts:
        costs(flickr)
    if parts == ["costs"]:
        return
    photos = Collection.open(options.folder / ("terse.csv" if options.named else "images"))
    photos.closer_look.cover(photos.index)
    if "fit" in parts:
        print_fit(photos, flickr)
    if "ranks" in parts:
        composers = {"the default": Relative(), "with the closer look": open_composer()}
        k = _PAGE_AMONG_NAMED if options.named else PAGE
        print(compare(photos, composers, flickr.subsets("terse.csv", "held out"), k))


if __name__ == "__main__":
    main()
