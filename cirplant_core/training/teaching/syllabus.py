"""What a run is taught from. It is fixed at the start, so files may change while it is paused."""

import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from pydantic import BaseModel
from safetensors.numpy import load_file, save_file

from ... import subsets
from ...collection import Collection, Features, collection_features
from ...datasets import Pair
from ...errors import CirplantError
from ...index import VectorIndex
from ...storage import atomic_write, read_json, write_json
from ..recipes import Course

_LEAST_SUBSETS = 20
_PICTURES = 4096  # Random pictures are added as wrong answers, until there are this many.
_SYLLABUS_FILE = "syllabus.json"
_VECTORS_FILE = "pictures.safetensors"


class WrittenPair(BaseModel):
    """A pair that a person wrote."""

    reference: str
    sentence: str
    targets: list[str]
    candidates: list[str]


class Syllabus(BaseModel):
    """syllabus.json."""

    source: str  # A hash of the pictures and pairs as they were.
    names: list[str]  # Of all the pictures that the student sees.
    subsets: list[list[str]]  # Look-alikes, for which sentences are generated.
    written: list[WrittenPair]


def open_syllabus(
    folder: Path, index: VectorIndex, pairs: Sequence[Pair], source: str, course: Course
) -> Syllabus:
    """The syllabus that the run in `folder` began with. If it has none, one is drawn and saved."""
    if not (folder / _SYLLABUS_FILE).exists():
        syllabus = _draw_syllabus(index, pairs, source, course)
        with atomic_write(folder / _VECTORS_FILE) as draft:
            save_file({"vectors": index.vectors(syllabus.names).astype(np.float16)}, draft)
        write_json(folder / _SYLLABUS_FILE, syllabus.model_dump())
    return read_json(folder / _SYLLABUS_FILE, Syllabus)


def syllabus_features(folder: Path, syllabus: Syllabus, pictures: Collection) -> Features:
    """The vectors of the syllabus's pictures, as they were when it was drawn."""
    vectors = load_file(folder / _VECTORS_FILE)["vectors"]
    index = VectorIndex(syllabus.names, vectors.astype(np.float32))
    # The student will not see the closer look's vectors, so its teacher does not either.
    return replace(collection_features(pictures), index=index, closer_look=None)


def subset_count(pictures: int, course: Course) -> int:
    """For how many subsets of so many pictures sentences are generated."""
    return min(max(pictures // subsets.SIZE, _LEAST_SUBSETS), course.most_subsets)


def _draw_syllabus(
    index: VectorIndex, pairs: Sequence[Pair], source: str, course: Course
) -> Syllabus:
    if len(index) < subsets.SIZE:
        raise CirplantError(
            f"CIRPLANT learns from subsets of {subsets.SIZE} pictures, and this collection has "
            f"{len(index)}. Add more, or use the default composer."
        )
    rng = random.Random(0)
    mined = _mine_subsets(index, subset_count(len(index), course), rng)

    needed = [name for subset in mined for name in subset]
    needed += [name for pair in pairs for name in pair.pictures]
    names = dict.fromkeys(needed)
    for name in rng.sample(index.names, min(len(index), _PICTURES)):
        if len(names) < _PICTURES:
            names.setdefault(name)

    written = [
        WrittenPair(
            reference=pair.reference,
            sentence=pair.sentence,
            targets=list(pair.targets),
            candidates=list(pair.candidates),
        )
        for pair in pairs
    ]
    return Syllabus(source=source, names=list(names), subsets=mined, written=written)


def _mine_subsets(index: VectorIndex, count: int, rng: random.Random) -> list[list[str]]:
    """Subsets as the paper mines them. Where that gives too few, the rest may overlap."""
    mined = list(islice(subsets.mine_all(index), count))
    while len(mined) < count:
        mined.append(subsets.around(index, rng.choice(index.names)))
    return mined
