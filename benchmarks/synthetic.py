"""Generated inputs for the speed benchmark: 12 MP photos, and very large collections."""

import os
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from PIL import Image

from cirplant_core import Collection
from cirplant_core.collection.catalogue.catalogue import Catalogue
from cirplant_core.collection.indexing.pack import PACK_NAME, write_pack
from cirplant_core.collection.places import place_at
from cirplant_core.encoders import unit
from cirplant_core.images.metadata.facts import Metadata
from cirplant_core.images.metadata.labels import Labels
from cirplant_core.storage.files import content_hash

_PER_FOLDER = 1000


def large_photos(sources: Sequence[Path], folder: Path) -> None:
    """Enlarged, with enough grain to weigh what a phone's photo does."""
    folder.mkdir(parents=True, exist_ok=True)
    grain = np.random.default_rng(0).normal(0, 6, (3000, 4000, 1)).astype(np.int16)
    for source in sources:
        if not (folder / source.name).exists():
            large = np.asarray(Image.open(source).convert("RGB").resize((4000, 3000))) + grain
            Image.fromarray(large.clip(0, 255).astype(np.uint8)).save(
                folder / source.name, quality=88
            )


def unindexed_library(sources: Sequence[Path], count: int, folder: Path) -> None:
    """Small photos over and over, each with a tail that makes it new, and a date of its own."""
    for number in range(count):
        if not (path := folder / f"{number // _PER_FOLDER:02}/IMG_{number:05}.jpg").exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(sources[number % len(sources)].read_bytes() + b"%d" % number)
            os.utime(path, (1.2e9 + 1e4 * number,) * 2)


def large_collection(real: Collection, count: int, folder: Path) -> None:
    """Placeholder files whose vectors, real ones mixed and perturbed, come from a pack.

    So the product walks, catalogues and searches them as it would photos, without encoding any.
    """
    done = folder / ".complete"
    if done.exists():
        return
    rng, vectors = np.random.default_rng(0), real.index.vectors(real.ids)
    centred = vectors - vectors.mean(axis=0)
    mixed, hashes = np.empty((count, vectors.shape[1]), np.float16), []
    for start in range(0, count, _PER_FOLDER):
        one, other = rng.integers(len(vectors), size=(2, _PER_FOLDER))
        share = rng.uniform(0.1, 0.6, (_PER_FOLDER, 1))
        noise = rng.normal(size=(_PER_FOLDER, vectors.shape[1])) * centred.std(axis=0) * 0.3
        mixed[start : start + _PER_FOLDER] = unit(vectors[one] + share * centred[other] + noise)
        (part := folder / f"{start // _PER_FOLDER:04}").mkdir(parents=True, exist_ok=True)
        for number in range(start, start + _PER_FOLDER):
            (part / f"{number:07}.jpg").write_bytes(content := b"%d" % number)
            hashes.append(content_hash(content))
    write_pack(folder, {real.encoder.space: (hashes, mixed)})
    del mixed
    Collection.open(folder)
    (folder / PACK_NAME).unlink()
    done.touch()


def _labels(rng: np.random.Generator) -> Labels:
    people, keywords = (
        tuple(name for name, share in shares.items() if rng.random() < share)
        for shares in ({"Marta": 0.1, "Tom": 0.002}, {"holiday": 0.2, "allotment": 0.01})
    )
    return Labels(people, keywords, rating=int(rng.integers(6)))


def describe(photos: Collection) -> None:
    """Labels, and dates over twenty years. Half are from Paris, and half from all over Europe."""
    if photos.info(photos.index.names[-1]).taken:
        return
    rng, catalogue = np.random.default_rng(0), Catalogue(photos.key)
    towns = [place_at(north, east) for north, east in rng.uniform((40, 0), (52, 20), (2000, 2))]
    towns += [place_at(48.86, 2.35)] * len(towns)
    for names in np.array_split(photos.index.names, 100):
        days, numbers = rng.uniform(0, 7305, len(names)), rng.integers(len(towns), size=len(names))
        catalogue.add_files(
            [],
            {
                str(name): (
                    Metadata(datetime(2005, 1, 1) + timedelta(day), labels=_labels(rng)),
                    towns[number],
                )
                for name, day, number in zip(names, days, numbers, strict=True)
            },
        )
