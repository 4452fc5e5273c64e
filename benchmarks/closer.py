"""What the closer look costs: `python -m benchmarks.closer FLICKR WORK_FOLDER`."""

import argparse
import os
import shutil
import tempfile
from pathlib import Path
from statistics import median

import numpy as np

from cirplant_core import Collection, images
from cirplant_core.collection.indexing.pack import PACK_NAME, write_pack

from . import synthetic
from .common import scratch_home
from .figures import timed
from .speed import Bench, turn_seconds

_ROUNDS = 3


def learning(bench: Bench) -> np.ndarray:
    """Prints the ratio, and returns what was learnt of the photos."""
    bench.real.closer_look.encoder().encode_images([images.load(bench.paths[0], 224)])
    with tempfile.TemporaryDirectory() as folder, scratch_home():
        for path in bench.paths[::34]:
            shutil.copy(path, folder)
        indexing, photos = timed(Collection.open, folder)
        looking, _ = timed(photos.closer_look.cover, photos.index)
        rates = f"{len(photos) / looking:.1f} against {len(photos) / indexing:.1f} a second"
        print(f"learn: {looking / indexing:.2f}× the time of indexing ({rates})", flush=True)
        return photos.closer_look.index(photos.index).vectors(photos.ids)


def turns(bench: Bench, rows: np.ndarray, count: int = 100_000) -> None:
    """The synthetic pictures are dealt the real ones' rows, which serves for timing alone."""
    synthetic.large_collection(bench.real, count, folder := bench.work / str(count))
    photos = Collection.open(folder)
    dealt = (
        [*map(photos.hash_of, photos.ids)],
        rows.astype(np.float16)[np.arange(count) % len(rows)],
    )
    write_pack(folder, {photos.closer_look.encoder().space: dealt})
    photos.closer_look.cover(photos.index)
    (folder / PACK_NAME).unlink()
    composers = ("blend", "relative", "cirplant")
    rounds = [[turn_seconds(photos, bench.sentences, c) for c in composers] for _ in range(_ROUNDS)]
    blend, default, closer = (1000 * median(each) for each in zip(*rounds, strict=True))
    print(f"a turn: {closer / default:.2f}× the default's ({closer:.0f} against {default:.0f} ms)")
    print(f"the default: {default / blend:.2f}× the blend's ({blend:.0f} ms)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flickr", type=Path, help="holds images/ and captions.json")
    parser.add_argument("work", type=Path)
    options = parser.parse_args()
    os.environ["CIRPLANT_HOME"] = str(options.work / "home")
    bench = Bench(options.flickr, options.work)
    turns(bench, learning(bench))


if __name__ == "__main__":
    main()
