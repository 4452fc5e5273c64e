"""What teaching CIRPLANT costs and adds: `python -m benchmarks.taught FLICKR`.

It is trained on the photos alone, unless it has been already, and sees none of the tables' pairs.
"""

import argparse
import logging
import time
from pathlib import Path

from cirplant_core import Collection
from cirplant_core.collection import collection_features
from cirplant_core.composers import open_composer
from cirplant_core.composers.relative import Relative
from cirplant_core.training.teaching import teach
from cirplant_core.training.teaching.student import untrained

from .common import PAGE
from .figures import processor, timed
from .flickr import Flickr
from .pairs import compare


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds images/, terse.csv and changes.csv")
    parser.add_argument("--pairs", nargs="+", default=["terse.csv", "changes.csv"])
    parser.add_argument("--half", choices=["held out", "fitted"], default="held out")
    options = parser.parse_args()
    logging.getLogger("cirplant").setLevel(logging.ERROR)
    photos, began = Collection.open(options.folder / "images"), time.process_time()
    seconds, _ = timed(teach, photos)
    print(f"Teaching: {seconds:.0f} s, and {time.process_time() - began:.0f} s of {processor()}")
    composers = {
        "CIRPLANT, untrained": untrained(collection_features(photos)),
        "CIRPLANT": open_composer("cirplant", on=photos.location),
        "the blend": open_composer("blend"),
        "the default, its teacher": Relative(),
    }
    for file in options.pairs:
        subsets = Flickr(options.folder).subsets(file, options.half)
        print(f"{file}\n{compare(photos, composers, subsets, PAGE)}\n", flush=True)


if __name__ == "__main__":
    main()
