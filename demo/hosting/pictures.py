"""A collection as a Space gets it: web-sized copies, their vectors and any annotations."""

from pathlib import Path

import numpy as np

from cirplant_core import CirplantError, Collection, images
from cirplant_core.collection.closer_look import RECORD_NAME
from cirplant_core.collection.indexing.pack import write_pack
from cirplant_core.datasets import cirr
from cirplant_core.images.metadata.facts import Metadata
from cirplant_core.images.metadata.xmp import xmp_of
from cirplant_core.progress import Meter, OnProgress
from cirplant_core.storage.files import content_hash, make_folder, write_json
from cirplant_core.study.registry import StudyRegistry
from cirplant_core.study.secrecy import with_whole_subsets

from . import hub_limits
from .contents import Contents


def copy_collection(contents: Contents, folder: Path, progress: OnProgress | None) -> int:
    """Write web-sized copies, and file the originals' vectors under the copies' hashes.

    Returns how many it wrote.
    """
    collection, dataset, names = (
        contents.collection,
        contents.collection.dataset,
        contents.collection.ids,
    )
    if not names:
        raise CirplantError(f"{collection.name} has no pictures to publish. Check the folder.")
    if dataset:
        ids, paths = names, hub_limits.sharded([f"{n:06}.jpg" for n in range(len(names))])
        secret, have = with_whole_subsets(dataset.pairs, StudyRegistry().secrets()), set(names)
        pairs = [
            pair
            for pair in dataset.pairs
            if pair.id not in secret
            and have.issuperset(filter(None, (pair.reference, pair.target, *pair.members)))
        ]
        listing = dict(zip(names, paths, strict=True))
        for file, value in cirr.layout(pairs, listing, dataset.split or "val").items():
            write_json(folder / file, value)
        paths = [f"img_raw/{path}" for path in paths]
    elif contents.keeps_names:
        ids = paths = hub_limits.sharded(_jpeg_names(names))
    else:
        by_hash = {collection.hash_of(name): name for name in names}
        digests = sorted(by_hash)  # The order of the real names would tell something too.
        names = [by_hash[digest] for digest in digests]
        ids = paths = hub_limits.sharded([f"{digest}.jpg" for digest in digests])
    hashes, meter = [], Meter("Copying images", len(names), progress)
    for name, path in zip(names, paths, strict=True):
        xmp = _description(collection, name) if contents.dates_and_places else b""
        jpeg = images.web_copy(collection.path(name), xmp=xmp)
        make_folder((folder / path).parent)
        (folder / path).write_bytes(jpeg)
        hashes.append(content_hash(jpeg))
        meter.advance()
    spaces = {collection.encoder.space: (hashes, collection.index.vectors(names))}
    if contents.composer:
        features = contents.composer.features_of(collection)
        vectors = features.index.vectors(names)
        if features.from_file:
            np.savez(folder / "features.npz", names=ids, features=vectors, source=features.name)
        else:
            spaces[features.space] = (hashes, vectors)
    if contents.has_closer_look:
        (look := collection.closer_look).cover(collection.index, progress)
        spaces[look.encoder().space] = (hashes, look.index(collection.index).vectors(names))
        write_json(folder / RECORD_NAME, look.learnt and look.learnt.model_dump())
    write_pack(folder, spaces)
    return len(names)


def _description(collection: Collection, name: str) -> bytes:
    """The date, the labels and the town's position, but never the photo's own."""
    found, town = collection.descriptions.of(name)
    when = Metadata(found.taken, found.precision, labels=found.labels)
    return xmp_of(when._replace(latitude=town.latitude, longitude=town.longitude) if town else when)


def _jpeg_names(names: list[str]) -> list[str]:
    """Names for the copies. A JPEG keeps its id, and others gain ".jpg" until unique."""
    taken, paths = set(names), []
    for name in names:
        path = name
        while not path.lower().endswith((".jpg", ".jpeg")) or (path != name and path in taken):
            path += ".jpg"
        taken.add(path)
        paths.append(path)
    return paths
