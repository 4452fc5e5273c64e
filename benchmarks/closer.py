"""Measures what the closer look adds and costs: `python -m benchmarks.closer FLICKR`."""

import shutil
import tempfile

from cirplant_core import Collection, Searcher, images
from cirplant_core.composers import open_composer
from cirplant_core.composers.relative import Relative
from cirplant_core.datasets import open_dataset
from cirplant_core.ranking.weights import shipped_weights
from cirplant_core.training.evidence_weights import examples_of, fit

from .common import (
    PAGE,
    describe_processor,
    flickr_parser,
    hide_warnings,
    open_with_parts,
    processor_seconds,
    scratch_home,
)
from .flickr import Flickr
from .pairs import compare

_TIMED_PHOTOS = 48
_TIMED_TURNS = 20
_PAGE_AMONG_NAMED = 2  # Two of terse.csv's 600 photos is about the share that 12 is of 4,080.


def _search_repeatedly(searcher: Searcher, photos: Collection, noun: str) -> None:
    """Each sentence is new, so that none is cached."""
    for number in range(_TIMED_TURNS):
        searcher.search(photos.ids[number], f"with {number} {noun}")


def _print_cost(work: str, seconds: float, other_work: str, other_seconds: float) -> None:
    times = f"{1000 * seconds:.0f} against {1000 * other_seconds:.0f} ms"
    print(f"{work}: {seconds / other_seconds:.1f}× {other_work} ({times})")


def print_costs(flickr: Flickr) -> None:
    paths = sorted(flickr.images.iterdir())[:_TIMED_PHOTOS]
    with tempfile.TemporaryDirectory() as folder:
        empty = Collection.open(folder)
        for encoder in (empty.encoder, empty.closer_look.encoder()):  # Loading is not timed.
            encoder.encode_images([images.load(paths[0], images.WORKING_SIDE)])
            encoder.encode_texts(["warming up"])
        for path in paths:
            shutil.copy(path, folder)
        with scratch_home():
            indexing = processor_seconds(Collection.open, folder)
            photos = Collection.open(folder)
            looking = processor_seconds(photos.closer_look.cover, photos.index)
            Searcher(photos).search(photos.ids[0], "warming up")
            without_look = Searcher(photos, Relative())
            plain = processor_seconds(_search_repeatedly, without_look, photos, "hats")
            closer = processor_seconds(_search_repeatedly, Searcher(photos), photos, "caps")
    print(f"Processor time on {describe_processor()}")
    _print_cost("Looking at a photo", looking / len(paths), "indexing it", indexing / len(paths))
    _print_cost(
        "A turn with the closer look", closer / _TIMED_TURNS, "one without", plain / _TIMED_TURNS
    )


def print_fit(photos: Collection, flickr: Flickr) -> None:
    """The closer look's weights, fitted beside the ranker's on the half that is not reported."""
    references: set[str] = set()
    for subset in flickr.subsets("terse.csv", "fitted"):
        references.update(pair.reference for pair in subset)
    dataset = open_dataset(flickr.folder / "terse.csv")
    pairs = [pair for pair in dataset.pairs if pair.reference in references]
    for table, examples in examples_of(Searcher(photos), pairs, None).items():
        shipped = shipped_weights(table)
        own_terms = [term for term in shipped if term.startswith("large ")]
        weights = fit(examples, shipped | dict.fromkeys(own_terms, 0.0))
        print(table, {term: round(weights[term], 1) for term in own_terms})


def main() -> None:
    parser = flickr_parser(__doc__)
    parser.add_argument(
        "--only", nargs="+", choices=["ranks", "costs", "fit"], default=["ranks", "costs"]
    )
    parser.add_argument("--named", action="store_true", help="rank only terse.csv's own photos")
    options = parser.parse_args()
    hide_warnings()
    flickr = Flickr(options.flickr)
    if "costs" in options.only:
        print_costs(flickr)
    if options.only == ["costs"]:
        return

    photos = open_with_parts(flickr.folder / "terse.csv" if options.named else flickr.images)
    photos.closer_look.cover(photos.index)
    if "fit" in options.only:
        print_fit(photos, flickr)
    if "ranks" in options.only:
        composers = {"the default": Relative(), "with the closer look": open_composer()}
        k = _PAGE_AMONG_NAMED if options.named else PAGE
        print(compare(photos, composers, flickr.subsets("terse.csv", "held out"), k))


if __name__ == "__main__":
    main()
