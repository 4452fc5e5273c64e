"""Trains the CIRPLANT that comes with the sample: `python -m tools.sample_cirplant`.

It is taught as by `cirplant learn sample`, from the train split alone. A tenth of that split's
subsets is held out to choose the number of epochs. The val split is never opened.
"""

import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from cirplant_core import Collection
from cirplant_core.collection import Features
from cirplant_core.composers.borrowed_words import save_borrowing
from cirplant_core.composers.checkpoint import TaughtComposer
from cirplant_core.composers.collection_checkpoint import shipped_checkpoint
from cirplant_core.datasets import SAMPLE, Dataset
from cirplant_core.evaluation import rank, score
from cirplant_core.training import Course
from cirplant_core.training.examples import HELD_OUT_SHARE, hold_out
from cirplant_core.training.teaching.lessons import write_lessons
from cirplant_core.training.teaching.student import Student
from cirplant_core.training.teaching.syllabus import open_syllabus, syllabus_features
from cirplant_core.training.teaching.teacher import describe_training

EPOCHS_TO_TRY = (4, 12)
SEED = 88


class Candidate(NamedTuple):
    composer: TaughtComposer
    epochs: int
    merit: float  # The mean of Recall@1 and RecallSubset@1 on the held-out pairs.


def train_candidate(lessons: Path, features: Features, epochs: int, held_out: Dataset) -> Candidate:
    began = time.process_time()
    student = Student(lessons, features, replace(Course.default, epochs=epochs))
    for epoch in student.loop.epochs(progress=None):
        print(f"Epoch {epoch['epoch']} of {epochs}: loss {epoch['loss']:.3f}", flush=True)
    seconds = time.process_time() - began

    student.composer.network.eval()
    scores = score(list(rank(held_out, features, student.composer)))
    among_all = scores["recall@1"]
    in_subset = scores["recall_subset@1"]
    print(
        f"{epochs} epochs, in {seconds:.0f} s of processor time: Recall@1 {among_all:.1f} and "
        f"RecallSubset@1 {in_subset:.1f} on {scores['pairs']} held-out pairs",
        flush=True,
    )
    return Candidate(student.composer, epochs, merit=(among_all + in_subset) / 2)


def main() -> None:
    with Collection.open(SAMPLE, split="train") as pictures, TemporaryDirectory() as temporary:
        assert pictures.dataset
        split = hold_out(pictures.dataset, SEED, HELD_OUT_SHARE)
        lessons = Path(temporary)
        began = time.process_time()
        syllabus = open_syllabus(lessons, pictures.index, split.training, SAMPLE, Course.default)
        features = syllabus_features(lessons, syllabus, pictures)
        list(write_lessons(lessons, syllabus, features, progress=None))
        print(f"Wrote the lessons in {time.process_time() - began:.0f} s", flush=True)

        candidates = [
            train_candidate(lessons, features, epochs, split.held_out) for epochs in EPOCHS_TO_TRY
        ]
        best = max(candidates, key=lambda candidate: candidate.merit)
        best.composer.config.training = describe_training(syllabus, pictures)

    folder = shipped_checkpoint()
    save_borrowing(best.composer.network, Course.default.bert, folder)
    for file in folder.iterdir():
        file.chmod(0o644)
    print(f"Kept the one of {best.epochs} epochs in {folder}")


if __name__ == "__main__":
    main()
