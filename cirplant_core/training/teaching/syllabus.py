"""What a run is taught from. It is fixed at the start, so files may change while it is paused."""

import random
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from pydantic import BaseModel
from safetensors.numpy import load_file, save_file

from ... import subsets
from ...datasets import Pair
from ...errors import CirplantError
from ...index import VectorIndex
from ...storage.files import read_json, replacing, write_json
from ..recipes import Course

_MOST_SUBSETS, _LEAST_SUBSETS = 360, 20
_PICTURES = 4096  # Others make the subsets' pictures up to this many, as wrong answers.
_NAME, _VECTORS = "syllabus.json", "pictures.safetensors"


class WrittenPair(BaseModel):
    reference: str
    sentence: str
    targets: list[str]
    candidates: list[str]


class Syllabus(BaseModel):
    source: str  # A hash of the pictures and pairs as they were.
    names: list[str]
    subsets: list[list[str]]
    written: list[WrittenPair]


def _mined(index: VectorIndex, rng: random.Random) -> Iterator[list[str]]:
    """As the paper mines them. Where that gives too few, they may overlap."""
    yield from subsets.mine_all(index)
    while True:
        yield subsets.around(index, rng.choice(index.names))


def _drawn_up(index: VectorIndex, pairs: Sequence[Pair], source: str, course: Course) -> Syllabus:
    if len(index) < subsets.SIZE:
        raise CirplantError(
            f"CIRPLANT learns from subsets of {subsets.SIZE} pictures, and this collection has "
            f"{len(index)}. Add more, or use the default composer."
        )
    rng = random.Random(0)
    count = min(max(len(index) // subsets.SIZE, _LEAST_SUBSETS), _MOST_SUBSETS, course.most_subsets)
    mined = list(islice(_mined(index, rng), count))
    written = [
        WrittenPair(
            reference=pair.reference,
            sentence=pair.sentence,
            targets=list(pair.targets),
            candidates=list(pair.candidates),
        )
        for pair in pairs
    ]
    names = dict.fromkeys(name for each in (*mined, *(p.pictures for p in pairs)) for name in each)
    others = (n for n in rng.sample(index.names, min(len(index), _PICTURES)) if n not in names)
    filled = [*names, *islice(others, max(0, _PICTURES - len(names)))]
    return Syllabus(source=source, names=filled, subsets=mined, written=written)


def syllabus_in(
    folder: Path, index: VectorIndex, pairs: Sequence[Pair], source: str, course: Course
) -> tuple[Syllabus, VectorIndex]:
    """The one that the run began with, or else a new one, and its pictures' vectors."""
    if not (folder / _NAME).exists():
        new = _drawn_up(index, pairs, source, course)
        with replacing(folder / _VECTORS) as draft:
            save_file({"vectors": index.vectors(new.names).astype(np.float16)}, draft)
        write_json(folder / _NAME, new.model_dump())
    syllabus: Syllabus = read_json(folder / _NAME, Syllabus)
    vectors = load_file(folder / _VECTORS)["vectors"].astype(np.float32)
    return syllabus, VectorIndex(syllabus.names, vectors)
