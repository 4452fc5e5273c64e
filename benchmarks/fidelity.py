"""What quicker image vectors cost in answers: `python -m benchmarks.fidelity FLICKR HOME HOME...`.

Each HOME is a CIRPLANT_HOME in which FLICKR/images has been indexed in a different way. The others
are set against the first, alone and then mixed with it at random, half and half.
"""

import argparse
import logging
import os
from functools import partial
from pathlib import Path
from typing import get_args
from unittest import mock

import numpy as np

from cirplant_core import Collection, Dialogue
from cirplant_core.composers import DEFAULT, open_composer
from cirplant_core.encoders import unit
from cirplant_core.index import VectorIndex

from .common import PAGE, table
from .dialogue.people import chain, hunt
from .flickr import Flickr, Half


def found_by_caption(photos: Collection, flickr: Flickr) -> list[bool]:
    """Whether each photo is on the first page for its first caption: far more cases, so surer."""
    names = list(photos.index.names)
    words = photos.encoder.encode_texts([flickr.captions[name][0] for name in names])
    scores = words @ photos.index.vectors(names).T
    return list((scores > scores.diagonal()[:, None]).sum(axis=1) < PAGE)


def outcomes(photos: Collection, flickr: Flickr) -> dict[str, np.ndarray]:
    """For each measure, 100 or 0 for each case."""
    composer = open_composer(DEFAULT)
    start = partial(Dialogue.in_memory, composer.features_of(photos), composer)
    subsets = [each for half in get_args(Half) for each in flickr.subsets("terse.csv", half)]
    found = {
        name: [
            page.has_one
            for rows in subsets
            for page in chain(rows, partial(start, memory=False), pinned=pinned)
        ]
        for name, pinned in (("Rs@1", True), ("R@12", False))
    }
    for name, scripts in flickr.held_out_hunts().items():
        found[name] = [any(page.has_one for page in hunt(flickr, each, start)) for each in scripts]
    found["captions"] = found_by_caption(photos, flickr)
    return {name: 100 * np.array(each, float) for name, each in found.items()}


def change(after: np.ndarray, before: np.ndarray) -> str:
    differences = after - before
    return f"{differences.mean():+.1f} ± {differences.std(ddof=1) / len(after) ** 0.5:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flickr", type=Path)
    parser.add_argument("homes", type=Path, nargs="+")
    options = parser.parse_args()
    logging.getLogger("cirplant").setLevel(logging.ERROR)
    flickr, vectors = Flickr(options.flickr), {}
    for home in options.homes:
        os.environ["CIRPLANT_HOME"] = str(home)
        photos = Collection.open(options.flickr / "images")
        vectors[home.name] = photos.index.vectors(names := sorted(photos.ids))
    (first, plain), *others = vectors.items()
    coin = np.random.default_rng(0).random((len(names), 1)) < 0.5
    vectors |= {f"{name}, mixed": np.where(coin, each, plain) for name, each in others}
    rows, before = {}, None
    # Every sentence is said again for each set of vectors, so all of them are remembered.
    with mock.patch.object(photos.encoder, "_sentences", {}):
        for name, each in vectors.items():
            photos.updater.index = VectorIndex(names, each)
            after, cosines = outcomes(photos, flickr), (unit(each) * unit(plain)).sum(axis=1)
            before = before or after
            cells = [change(after[measure], before[measure]) for measure in after]
            rows[name] = [*cells, f"{cosines.mean():.3f}", f"{cosines.min():.3f}"]
    assert before
    rows[first] = [*(f"{each.mean():.1f}" for each in before.values()), "", ""]
    print(table(["± one standard error", *before, "mean cosine", "least"], rows))


if __name__ == "__main__":
    main()
