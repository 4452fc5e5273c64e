"""Measures what quicker vectors cost: `python -m benchmarks.fidelity FLICKR HOME HOME...`.

Each HOME is a CIRPLANT_HOME in which FLICKR/images has been indexed in a different way. The others
are compared with the first: alone, and then mixed with it at random, half and half.
"""

import os
from pathlib import Path

import numpy as np

from cirplant_core import Collection
from cirplant_core.encoders import unit

from .common import PAGE, flickr_parser, hide_warnings, table
from .flickr import Flickr
from .pairs import mean_and_error


def found_by_caption(captions: np.ndarray, pictures: np.ndarray) -> np.ndarray:
    """100 for each picture that is on its own caption's first page, and 0 for the others."""
    scores = captions @ pictures.T
    ahead = (scores > scores.diagonal()[:, None]).sum(axis=1)
    return 100.0 * (ahead < PAGE)


def main() -> None:
    parser = flickr_parser(__doc__)
    parser.add_argument("homes", type=Path, nargs="+", metavar="HOME")
    options = parser.parse_args()
    hide_warnings()
    flickr = Flickr(options.flickr)
    names = sorted(flickr.captions)

    vectors = {}
    for home in options.homes:
        os.environ["CIRPLANT_HOME"] = str(home)
        photos = Collection.open(flickr.images)
        vectors[home.name] = photos.index.vectors(names)
    captions = photos.encoder.encode_texts([flickr.captions[name][0] for name in names])

    first = options.homes[0].name
    exact = vectors.pop(first)
    is_replaced = np.random.default_rng(0).random((len(names), 1)) < 0.5
    for name, own in list(vectors.items()):
        vectors[f"{name}, mixed"] = np.where(is_replaced, own, exact)

    found_exactly = found_by_caption(captions, exact)
    rows = {first: [f"{found_exactly.mean():.1f}", "", ""]}
    for name, own in vectors.items():
        change = mean_and_error(found_by_caption(captions, own) - found_exactly, signed=True)
        cosines = (unit(own) * unit(exact)).sum(axis=1)
        rows[name] = [change, f"{cosines.mean():.3f}", f"{cosines.min():.3f}"]
    print(table(["± one standard error", "found by a caption, %", "mean cosine", "least"], rows))


if __name__ == "__main__":
    main()
