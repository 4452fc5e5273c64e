"""Teaches a collection's CIRPLANT from start to end, in a run that can pause and carry on."""

import json
import math
import shutil
from collections.abc import Sequence
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING

from filelock import Timeout

from ...collection import Collection
from ...composers.collection_checkpoint import (
    checkpoint_config,
    checkpoint_folder,
    taught_location_of,
    uses_shipped_checkpoint,
)
from ...datasets import SAMPLE, Pair
from ...errors import CirplantError, log
from ...progress import OnProgress
from ...storage import atomic_write, content_hash, locked, make_folder, model_folder
from ...subsets import NINE_PAIRS
from ..own_pairs import own_pairs
from ..recipes import Course
from .lessons import write_lessons
from .syllabus import Syllabus, open_syllabus, syllabus_features

if TYPE_CHECKING:
    from ...composers.checkpoint import TrainedComposer

# A finished checkpoint has this file, which holds a hash of what it was taught from.
_FINISHED_MARK = "finished"
# The sample's earliest checkpoints have no such file. A finished one's description ends in this.
_UNMARKED_ENDING = "to epoch 4"


def is_trained(collection: Collection) -> bool:
    """Whether a CIRPLANT whose training ran to its end can rank this collection."""
    location = taught_location_of(collection)
    config = checkpoint_config(location, collection.encoder.space)
    if not config:
        return False
    if uses_shipped_checkpoint(location):
        return True
    is_marked = (checkpoint_folder(location) / _FINISHED_MARK).exists()
    return is_marked or config.training.endswith(_UNMARKED_ENDING)


def teach(
    collection: Collection,
    minutes: float | None = None,
    progress: OnProgress | None = None,
    *,
    course: Course | None = None,
) -> bool:
    """Train the collection's CIRPLANT, or carry on. Returns False if `minutes` ran out first.

    A finished one is trained afresh only if the pictures or the pairs have changed since.
    """
    folder = checkpoint_folder(collection.location)
    deadline = math.inf if minutes is None else monotonic() + 60 * minutes
    teacher = _Teacher(folder, course or Course.default, deadline, progress)
    try:
        with locked(folder.with_suffix(".lock"), timeout=0):
            if collection.location != SAMPLE:
                collection.updater.wait()
                return teacher.teach(collection, own_pairs(collection))
            # The sample's val split is kept for scoring.
            with Collection.open(SAMPLE, split="train", model=collection.encoder) as pictures:
                return teacher.teach(pictures, pictures.dataset.pairs if pictures.dataset else ())
    except Timeout:
        raise CirplantError(
            f"CIRPLANT is being trained on {collection.name} already. Wait for that to finish."
        ) from None


class _Teacher:
    """One sitting, which lasts until the course ends or the deadline passes."""

    def __init__(
        self, checkpoint: Path, course: Course, deadline: float, progress: OnProgress | None
    ) -> None:
        self._checkpoint = checkpoint
        self._course = course
        self._deadline = deadline
        self._progress = progress

    def teach(self, pictures: Collection, pairs: Sequence[Pair]) -> bool:
        """Teach from these pictures and written pairs. Returns whether the course is finished."""
        course = self._course
        pairs = pairs[: course.most_written_pairs]
        source = _source_hash(pictures, pairs)
        was_trained = is_trained(pictures)
        mark = self._checkpoint / _FINISHED_MARK
        if was_trained and mark.exists() and mark.read_text() == source:
            return True

        work_folder = self._checkpoint.with_suffix(f".{pictures.encoder.space}.lessons")
        if work_folder.exists():
            log.warning("Carrying on from where CIRPLANT's training stopped.")
        from .student import Student  # It imports torch.

        model_folder(course.bert)  # A download that will fail should do so before the long part.
        syllabus = open_syllabus(work_folder, pictures.index, pairs, source, course)
        features = syllabus_features(work_folder, syllabus, pictures)
        for _ in write_lessons(work_folder, syllabus, features, self._progress):
            if self._is_out_of_time():
                return False

        student = Student(work_folder, features, course)
        for _ in student.loop.epochs(self._progress):
            student.loop.save()
            if self._is_out_of_time():
                break

        config = student.composer.config
        config.training = describe_training(syllabus, pictures)
        if student.loop.is_finished:
            self._publish(student.composer, work_folder, finished_source=syllabus.source)
            shutil.rmtree(work_folder)
        elif not was_trained:  # A finished one is not given up for a part of another.
            epochs_done = len(student.loop.history)
            config.training += f", cut short after {epochs_done} of {course.epochs} epochs"
            self._publish(student.composer, work_folder, finished_source=None)
        return student.loop.is_finished

    def _is_out_of_time(self) -> bool:
        return monotonic() >= self._deadline

    def _publish(
        self, composer: "TrainedComposer", work_folder: Path, finished_source: str | None
    ) -> None:
        """Save it in the work folder, and then move it into the checkpoint's place."""
        draft = work_folder / "checkpoint"
        shutil.rmtree(draft, ignore_errors=True)
        composer.save(make_folder(draft))
        if finished_source:
            with atomic_write(draft / _FINISHED_MARK) as mark:
                mark.write_text(finished_source)
        shutil.rmtree(self._checkpoint, ignore_errors=True)
        draft.rename(self._checkpoint)


def _source_hash(pictures: Collection, pairs: Sequence[Pair]) -> str:
    triples = [(pair.reference, pair.sentence, pair.target) for pair in pairs]
    return content_hash(json.dumps([pictures.index.fingerprint, triples]).encode())


def describe_training(syllabus: Syllabus, pictures: Collection) -> str:
    """What a checkpoint says of its training. It may be published, so it names no folder."""
    name = pictures.name if pictures.location == SAMPLE else f"{len(syllabus.names):,} pictures"
    pairs = f"{len(syllabus.subsets) * len(NINE_PAIRS):,} generated pairs"
    if syllabus.written:
        pairs += f" and {len(syllabus.written):,} written ones"
    return f"trained on {pairs} of {name}, with the default composer as its teacher"
