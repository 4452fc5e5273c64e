"""Turns with soft labels: the default composer's for mined pairs, and a person's for their own."""

import json
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

from ...collection import Features
from ...composers import WEIGHT, open_composer
from ...composers.encoder_reading import encoder_readings
from ...encoders import TextImageEncoder, one_blas_thread
from ...progress import Meter, OnProgress
from ...ranking import Ranker, Ranking, Request, Scope, Turn
from ...storage import atomic_write
from ...subsets import NINE_PAIRS
from .sentences import SentenceWriter
from .syllabus import Syllabus, WrittenPair

NO_PICTURE = -1  # Pads a short list of labels.
# How many pictures' labels a lesson keeps.
_LABELS_AMONG_ALL = 128
_LABELS_IN_SUBSET = 15
# Encoding a sentence is the dearest step, so each is also said of other members of its subset.
_OTHER_REFERENCES = 2
LESSONS_PER_SUBSET = len(NINE_PAIRS) * (1 + _OTHER_REFERENCES)
_SUBSETS_PER_FILE = 5
_WRITTEN_PER_FILE = 128
_WRITTEN_WEIGHT = 4.0  # A person's pair counts as much as this many generated ones.


class Labels(NamedTuple):
    """Some pictures, and how likely each is to be the one that a turn wants."""

    rows: np.ndarray
    chances: np.ndarray

    def likeliest(self, length: int) -> "Labels":
        """The likeliest, cut or padded to this length, with chances that sum to 1."""
        best = np.argsort(-self.chances, kind="stable")[:length]
        rows = np.full(length, NO_PICTURE, np.int32)
        rows[: len(best)] = self.rows[best]
        chances = np.zeros(length, np.float32)
        chances[: len(best)] = self.chances[best]
        return Labels(rows, chances / max(chances.sum(), 1e-9))


class Lesson(NamedTuple):
    """The right answers to one turn, and how much it counts."""

    among_all: Labels
    in_subset: Labels
    weight: float = 1.0


class StoredLessons(NamedTuple):
    """All of a run's lessons. Each array has a row for each sentence.

    The arrays are "readings", "references" and "weights", and the ".rows" and ".chances" of
    "among_all" and of "in_subset".
    """

    sentences: list[str]
    arrays: dict[str, np.ndarray]


class _LessonFile(NamedTuple):
    path: Path
    is_mined: bool  # Otherwise it is for written pairs.
    start: int  # The position in the syllabus of its first subset or pair.


class _Question(NamedTuple):
    """A turn, and the pictures among which it is asked."""

    reference: str
    sentence: str
    subset: list[str]


def write_lessons(
    folder: Path, syllabus: Syllabus, features: Features, progress: OnProgress | None
) -> Iterator[None]:
    """Write the files that are missing, and yield after each, so that the caller may pause."""
    files = _list_files(folder, syllabus)
    missing = [file for file in files if not file.path.exists()]
    done = len(files) - len(missing)
    meter = Meter("Writing sentences for look-alikes", len(files), progress, done)
    for file in missing:
        with one_blas_thread():
            if file.is_mined:
                _write_mined(file, syllabus, features)
            else:
                _write_written(file, syllabus, features)
        meter.advance()
        yield


def read_lessons(folder: Path) -> StoredLessons:
    """Read all the files that `write_lessons` wrote."""
    sentences: list[str] = []
    pieces: dict[str, list[np.ndarray]] = {}
    for path in sorted(folder.glob("lessons-*.safetensors")):
        with safe_open(path, "np") as file:
            sentences += json.loads(file.metadata()["sentences"])
            for name in list(file.keys()):
                pieces.setdefault(name, []).append(file.get_tensor(name))
    arrays = {name: np.concatenate(parts) for name, parts in pieces.items()}
    return StoredLessons(sentences, arrays)


def _list_files(folder: Path, syllabus: Syllabus) -> list[_LessonFile]:
    files = []
    for start in range(0, len(syllabus.subsets), _SUBSETS_PER_FILE):
        path = folder / f"lessons-mined-{start:05}.safetensors"
        files.append(_LessonFile(path, is_mined=True, start=start))
    for start in range(0, len(syllabus.written), _WRITTEN_PER_FILE):
        path = folder / f"lessons-written-{start:05}.safetensors"
        files.append(_LessonFile(path, is_mined=False, start=start))
    return files


def _write_mined(file: _LessonFile, syllabus: Syllabus, features: Features) -> None:
    subsets = syllabus.subsets[file.start : file.start + _SUBSETS_PER_FILE]
    questions = _generate_questions(features, subsets, seed=file.start)
    # The readings come first, since they encode in one batch most texts that the teacher needs.
    inputs = _input_arrays(features, questions)
    lessons = [_ask_default_composer(features, question) for question in questions]
    _save(file.path, questions, inputs | _label_arrays(lessons))


def _write_written(file: _LessonFile, syllabus: Syllabus, features: Features) -> None:
    pairs = syllabus.written[file.start : file.start + _WRITTEN_PER_FILE]
    questions = [_Question(pair.reference, pair.sentence, pair.candidates) for pair in pairs]
    lessons = [_written_lesson(features, pair) for pair in pairs]
    _save(file.path, questions, _input_arrays(features, questions) | _label_arrays(lessons))


def _generate_questions(
    features: Features, subsets: Sequence[list[str]], seed: int
) -> list[_Question]:
    rng = random.Random(seed)
    writer = SentenceWriter(features, rng)
    questions = []
    for subset in subsets:
        for reference_position, target_position in NINE_PAIRS:
            reference = subset[reference_position]
            target = subset[target_position]
            sentence = writer.write(reference, target)
            others = [name for name in subset if name not in (reference, target)]
            for name in (reference, *rng.sample(others, _OTHER_REFERENCES)):
                questions.append(_Question(name, sentence, subset))
    return questions


def _ask_default_composer(features: Features, question: _Question) -> Lesson:
    turn = Turn(question.reference, question.sentence)
    ranker = Ranker(open_composer(), features, Request(turn))
    reference_row = features.index.rows([question.reference])[0]

    def labels(ranking: Ranking) -> Labels:
        is_other = ranking.rows != reference_row
        log_odds = ranking.log_odds[is_other]
        return Labels(ranking.rows[is_other], np.exp(log_odds - log_odds.max()))

    among_all = ranker.rank(Scope(), 1)
    in_subset = ranker.rank(Scope(within=question.subset), 1)
    return Lesson(labels(among_all), labels(in_subset))


def _written_lesson(features: Features, pair: WrittenPair) -> Lesson:
    def labels(names: Sequence[str]) -> Labels:
        return Labels(features.index.rows(names), np.isin(names, pair.targets).astype(float))

    return Lesson(labels(pair.targets), labels(pair.candidates), _WRITTEN_WEIGHT)


def _input_arrays(features: Features, questions: Sequence[_Question]) -> dict[str, np.ndarray]:
    index = features.index
    assert isinstance(features.encoder, TextImageEncoder)
    rows = index.rows(question.reference for question in questions)
    sentences = [question.sentence for question in questions]
    readings = encoder_readings(index, features.encoder, index.at(rows), sentences, WEIGHT)
    return {"readings": readings.astype(np.float16), "references": rows}


def _label_arrays(lessons: Sequence[Lesson]) -> dict[str, np.ndarray]:
    among_all = [lesson.among_all.likeliest(_LABELS_AMONG_ALL) for lesson in lessons]
    in_subset = [lesson.in_subset.likeliest(_LABELS_IN_SUBSET) for lesson in lessons]
    return {
        "weights": np.array([lesson.weight for lesson in lessons], np.float32),
        "among_all.rows": np.stack([labels.rows for labels in among_all]),
        "among_all.chances": np.stack([labels.chances for labels in among_all]),
        "in_subset.rows": np.stack([labels.rows for labels in in_subset]),
        "in_subset.chances": np.stack([labels.chances for labels in in_subset]),
    }


def _save(path: Path, questions: Sequence[_Question], arrays: dict[str, np.ndarray]) -> None:
    sentences = [question.sentence for question in questions]
    with atomic_write(path) as draft:
        save_file(arrays, draft, metadata={"sentences": json.dumps(sentences)})
