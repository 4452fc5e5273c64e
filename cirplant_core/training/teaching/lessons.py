"""Turns with soft labels: the default composer's for mined pairs, and a person's for their own."""

import json
import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

from ...collection import Features
from ...composers import WEIGHT, open_composer
from ...composers.encoder_reading import encoder_readings
from ...encoders import TextImageEncoder
from ...progress import Meter, OnProgress
from ...ranking import Ranker, Ranking, Request, Scope, Turn
from ...ranking.ranker import one_blas_thread
from ...storage.files import replacing
from ...subsets import NINE_PAIRS
from .sentences import SentenceWriter
from .syllabus import Syllabus, WrittenPair

NONE = -1
_LIKELIEST, _LARGEST_SUBSET = 128, 15
# Encoding a sentence is the dearest step, so each is also said of other members of its subset.
_OTHER_REFERENCES = 2
_SUBSETS_A_FILE, _WRITTEN_A_FILE = 5, 128
_WRITTEN_WEIGHT = 4.0


class Labels(NamedTuple):
    rows: np.ndarray
    chances: np.ndarray

    def padded(self, length: int) -> "Labels":
        best = np.argsort(-self.chances, kind="stable")[:length]
        rows, chances = np.full(length, NONE, np.int32), np.zeros(length, np.float32)
        rows[: len(best)], chances[: len(best)] = self.rows[best], self.chances[best]
        return Labels(rows, chances / max(chances.sum(), 1e-9))


class Lesson(NamedTuple):
    among_all: Labels
    in_subset: Labels
    weight: float = 1.0


def _chances(ranking: Ranking, reference: int) -> Labels:
    others = ranking.rows != reference
    log_odds = ranking.log_odds[others]
    return Labels(ranking.rows[others], np.exp(log_odds - log_odds.max()))


def _mined_turns(
    features: Features, subsets: Sequence[list[str]], seed: int
) -> Iterator[tuple[Turn, list[str]]]:
    writer, rng = SentenceWriter(features), random.Random(seed)
    for six, (start, end) in product(subsets, NINE_PAIRS):
        sentence = writer.write(six[start], six[end], rng)
        others = [name for name in six if name not in (six[start], six[end])]
        for reference in (six[start], *rng.sample(others, _OTHER_REFERENCES)):
            yield Turn(reference, sentence), six


def _taught_lesson(features: Features, turn: Turn, six: list[str]) -> Lesson:
    ranker = Ranker(open_composer(), features, Request(turn))
    (reference,) = features.index.rows([str(turn.reference)])
    among_all, in_subset = ranker.rank(Scope(), 1), ranker.rank(Scope(within=six), 1)
    return Lesson(_chances(among_all, reference), _chances(in_subset, reference))


def _written_lesson(features: Features, pair: WrittenPair) -> Lesson:
    def labels(names: Sequence[str]) -> Labels:
        return Labels(features.index.rows(names), np.isin(names, pair.targets).astype(float))

    return Lesson(labels(pair.targets), labels(pair.candidates), _WRITTEN_WEIGHT)


def _store(path: Path, features: Features, turns: Sequence[Turn], made: Iterable[Lesson]) -> None:
    index, encoder = features.index, features.encoder
    assert isinstance(encoder, TextImageEncoder)
    references = index.rows(str(turn.reference) for turn in turns)
    sentences = [turn.sentence for turn in turns]
    # First, since this encodes in one batch most of the texts that the teacher will ask for.
    readings = encoder_readings(index, encoder, index.at(references), sentences, WEIGHT)
    lessons = list(made)
    arrays = {
        "readings": readings.astype(np.float16),
        "references": references,
        "weights": np.array([lesson.weight for lesson in lessons], np.float32),
    }
    for name, length in (("among_all", _LIKELIEST), ("in_subset", _LARGEST_SUBSET)):
        rows, chances = zip(*(getattr(each, name).padded(length) for each in lessons), strict=True)
        arrays |= {f"{name}.rows": np.stack(rows), f"{name}.chances": np.stack(chances)}
    with replacing(path) as draft:
        save_file(arrays, draft, metadata={"sentences": json.dumps(sentences)})


def write_lessons(
    folder: Path, syllabus: Syllabus, features: Features, progress: OnProgress | None
) -> Iterator[None]:
    """Writes the files that are missing, and yields after each, so that the caller may pause."""
    subsets, written = syllabus.subsets, syllabus.written
    mined = range(0, len(subsets), _SUBSETS_A_FILE)
    parts = [("mined", start) for start in mined]
    parts += [("written", start) for start in range(0, len(written), _WRITTEN_A_FILE)]
    paths = {part: folder / "lessons-{}-{:05}.safetensors".format(*part) for part in parts}
    missing = [part for part in parts if not paths[part].exists()]
    meter = Meter(
        "Writing sentences for look-alikes", len(parts), progress, len(parts) - len(missing)
    )
    for kind, start in missing:
        with one_blas_thread():
            if kind == "mined":
                said = [*_mined_turns(features, subsets[start:][:_SUBSETS_A_FILE], start)]
                turns = [turn for turn, _ in said]
                lessons = (_taught_lesson(features, *each) for each in said)
            else:
                pairs = written[start:][:_WRITTEN_A_FILE]
                turns = [Turn(pair.reference, pair.sentence) for pair in pairs]
                lessons = (_written_lesson(features, pair) for pair in pairs)
            _store(paths[kind, start], features, turns, lessons)
        meter.advance()
        yield


def read_lessons(folder: Path) -> tuple[list[str], dict[str, np.ndarray]]:
    """The sentences, and arrays with a row for each."""
    sentences: list[str] = []
    arrays: dict[str, list[np.ndarray]] = {}
    for path in sorted(folder.glob("lessons-*.safetensors")):
        with safe_open(path, "np") as file:
            sentences += json.loads(file.metadata()["sentences"])
            for name in list(file.keys()):
                arrays.setdefault(name, []).append(file.get_tensor(name))
    return sentences, {name: np.concatenate(parts) for name, parts in arrays.items()}
