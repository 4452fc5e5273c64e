"""The CIRPLANT of a collection, which needs no pairs: the default composer teaches it."""

import json
import math
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING

from filelock import Timeout

from ...collection import Collection, collection_features
from ...composers.collection_checkpoint import (
    checkpoint_config,
    checkpoint_folder,
    serving_checkpoint,
)
from ...datasets import SAMPLE, Pair
from ...errors import CirplantError, log
from ...progress import OnProgress
from ...storage.downloads import model_folder
from ...storage.files import content_hash, locked, make_folder, replacing
from ...subsets import NINE_PAIRS
from ..own_pairs import own_pairs
from ..recipes import Course
from .lessons import write_lessons
from .syllabus import Syllabus, syllabus_in

if TYPE_CHECKING:
    from ...composers.checkpoint import TrainedComposer

_FINISHED = "finished"  # A file in the checkpoint, with a hash of what it was taught from.
_LAST_EPOCH_OF_UNMARKED = "to epoch 4"  # The sample's first checkpoints had no such file.


def is_trained(collection: Collection) -> bool:
    config = checkpoint_config(collection.location, collection.encoder.space)
    is_marked = (serving_checkpoint(collection.location) / _FINISHED).exists()
    return bool(config and (is_marked or config.training.endswith(_LAST_EPOCH_OF_UNMARKED)))


@contextmanager
def _material(collection: Collection) -> Iterator[tuple[Collection, Sequence[Pair]]]:
    """The pictures to learn from, and their written pairs. The sample's val split is kept out."""
    if collection.location != SAMPLE:
        collection.updater.wait()
        yield collection, own_pairs(collection)
        return
    with Collection.open(SAMPLE, split="train", model=collection.encoder) as pictures:
        yield pictures, pictures.dataset.pairs if pictures.dataset else ()


def teach(
    collection: Collection,
    minutes: float | None = None,
    progress: OnProgress | None = None,
    *,
    course: Course | None = None,
) -> bool:
    """Begin or carry on. False if time ran out first.

    One that was finished is trained afresh only if the pictures or the pairs have changed since.
    """
    folder = checkpoint_folder(collection.location)
    deadline = monotonic() + 60 * (math.inf if minutes is None else minutes)
    try:
        with locked(folder.with_suffix(".lock"), timeout=0), _material(collection) as material:
            return _teach(folder, *material, deadline, progress, course or Course.default)
    except Timeout:
        raise CirplantError(
            f"CIRPLANT is being trained on {collection.name} already. Wait for that to finish."
        ) from None


def _teach(
    folder: Path,
    pictures: Collection,
    pairs: Sequence[Pair],
    deadline: float,
    progress: OnProgress | None,
    course: Course,
) -> bool:
    said = [(pair.reference, pair.sentence, pair.target) for pair in pairs]
    source = content_hash(json.dumps([pictures.index.fingerprint, said]).encode())
    mark, run = folder / _FINISHED, folder.with_suffix(f".{pictures.encoder.space}.lessons")
    was_trained = is_trained(pictures)
    if was_trained and mark.exists() and mark.read_text() == source:
        return True
    if run.exists():
        log.warning("Carrying on from where CIRPLANT's training stopped.")
    from .student import RECIPE, Student  # It imports torch.

    recipe = RECIPE if course == Course() else course.recipe  # SEAM: Course.default
    model_folder(recipe.bert)  # A download that will fail should do so before the long part.
    syllabus, index = syllabus_in(run, pictures.index, pairs, source, course)
    # The student will not see the closer look's vectors, so its teacher does not either.
    features = replace(collection_features(pictures), index=index, closer_look=None)
    if any(monotonic() > deadline for _ in write_lessons(run, syllabus, features, progress)):
        return False
    student = Student(run, features, recipe)
    any(monotonic() > deadline for _ in student.epochs(progress))
    student.composer.config.training = _described(syllabus, pictures)
    if (done := len(student.history)) == recipe.epochs:
        _publish(student.composer, run, folder, syllabus.source)
        shutil.rmtree(run)
    elif not was_trained:  # A whole one is not given up for a part of another.
        student.composer.config.training += f", cut short after {done} of {recipe.epochs} epochs"
        _publish(student.composer, run, folder, None)
    return done == recipe.epochs


def _described(syllabus: Syllabus, pictures: Collection) -> str:
    """A checkpoint may be published, so it does not name a person's folder."""
    name = pictures.name if pictures.location == SAMPLE else f"{len(syllabus.names):,} pictures"
    written = f" and {len(syllabus.written):,} written ones" if syllabus.written else ""
    return (
        f"trained on {len(syllabus.subsets) * len(NINE_PAIRS):,} generated pairs{written} of "
        f"{name}, with the default composer as its teacher"
    )


def _publish(composer: "TrainedComposer", run: Path, folder: Path, source: str | None) -> None:
    shutil.rmtree(draft := run / "checkpoint", ignore_errors=True)
    composer.save(make_folder(draft))
    if source:
        with replacing(draft / _FINISHED) as mark:
            mark.write_text(source)
    shutil.rmtree(folder, ignore_errors=True)
    draft.rename(folder)
