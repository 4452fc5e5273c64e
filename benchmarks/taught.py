"""Measures what training CIRPLANT costs and adds: `python -m benchmarks.taught FLICKR`.

It is trained on the photos alone, unless it has been already, and sees none of the scored pairs.
"""

import time

from cirplant_core.collection import collection_features
from cirplant_core.composers import open_composer
from cirplant_core.composers.relative import Relative
from cirplant_core.training import teach
from cirplant_core.training.teaching.student import untrained

from .common import (
    PAGE,
    describe_processor,
    flickr_parser,
    hide_warnings,
    open_with_parts,
    wall_seconds,
)
from .flickr import Flickr
from .pairs import compare


def main() -> None:
    parser = flickr_parser(__doc__)
    parser.add_argument("--pairs", nargs="+", default=["terse.csv", "changes.csv"])
    parser.add_argument("--half", choices=["held out", "fitted"], default="held out")
    options = parser.parse_args()
    hide_warnings()
    flickr = Flickr(options.flickr)
    photos = open_with_parts(flickr.images)

    began = time.process_time()
    seconds = wall_seconds(teach, photos)
    processor_time = time.process_time() - began
    print(f"Teaching: {seconds:.0f} s, and {processor_time:.0f} s of {describe_processor()}")

    composers = {
        "CIRPLANT, untrained": untrained(collection_features(photos)),
        "CIRPLANT": open_composer("cirplant", on=photos.location),
        "the blend": open_composer("blend"),
        "the default, its teacher": Relative(),
    }
    for file in options.pairs:
        scores = compare(photos, composers, flickr.subsets(file, options.half), PAGE)
        print(f"{file}\n{scores}\n", flush=True)


if __name__ == "__main__":
    main()
