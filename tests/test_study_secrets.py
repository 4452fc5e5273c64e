"""What the search app may show while a study is open, and the vectors that a study keeps."""

import pytest

from cirplant_core import Collection, Study
from cirplant_core.collection.pack import PACK_NAME, write_pack
from cirplant_core.datasets import Pair, open_dataset
from cirplant_core.study.registry import StudyRegistry, copy_design
from cirplant_core.study.secrecy import Secrets

from .support.postgres import on_both_databases
from .test_study import items, judge


def test_a_pair_from_an_overlapping_subset_is_hidden():
    study = Study.create("alpha", dataset="sample", split="val", pairs=4)
    pairs = {pair.id: pair for pair in open_dataset("sample", split="val").pairs}
    assert 606 in {item.id for item in study.design.items}
    assert set(pairs[240].members) != set(pairs[606].members)
    hidden = StudyRegistry().secrets()
    assert hidden(pairs[606])
    assert hidden(pairs[240])
    assert sum(map(hidden, pairs.values())) < len(pairs) / 2


@pytest.mark.parametrize("target", "12345")
@pytest.mark.parametrize(
    ("pair", "is_hidden"),
    [
        (Pair(9, "r", "other words", "2"), True),
        (Pair(9, "3", "other words", "r"), True),
        (Pair(9, "r", "Make it  blue", "elsewhere"), True),
        (Pair(9, "elsewhere", "make it blue", "4"), True),
        (Pair(9, "1", "no target is known", None, tuple("r12345")), True),
        (Pair(9, "r", "other words", "elsewhere"), False),
        (Pair(9, "elsewhere", "other words", "1"), False),
        (Pair(9, "1", "make it blue", "elsewhere"), False),
    ],
)
def test_what_is_hidden_is_the_same_whichever_picture_is_the_target(pair, is_hidden, target):
    item = items(1)[0].model_copy(update={"sentence": "make it blue", "target": target})
    assert Secrets([item]).hides(pair) == is_hidden


def test_damaged_studies_count_as_open_and_leave_the_others_alone(cirr, home, caplog):
    closed, emptied, unreadable, sound = (
        Study.create(name, dataset=cirr, pairs=1, seed=seed)
        for seed, name in zip((0, 1, 2, 5), "abcd", strict=True)
    )
    asked = [study.design.items[0].as_pair() for study in (closed, emptied, sound)]
    assert len({frozenset(pair.members) for pair in asked}) == 3
    closed.close()
    copy_design(emptied.folder, home / "studies/e")
    (home / "studies/e/progress.sqlite").touch()
    emptied.close()
    (unreadable.folder / "study.json").write_text("{")
    copy_design(closed.folder, home / "studies/a copy")
    registry = StudyRegistry()
    for _ in range(3):
        assert list(map(registry.secrets(), asked)) == [False, True, True]
    assert caplog.text.count("cannot be read") == 2


def test_a_study_made_again_under_its_name_hides_its_new_pairs(cirr, tmp_path):
    registry, old = StudyRegistry(), Study.create("pilot", dataset=cirr, pairs=1)
    old.close()
    registry.secrets()
    old.folder.rename(tmp_path / "archived")
    new = Study.create("pilot", dataset=cirr, pairs=1)
    assert registry.secrets()(new.design.items[0].as_pair())


@on_both_databases
def test_scoring_a_composer_encodes_no_image_that_the_dataset_s_pack_has(cirr, tmp_path):
    photos = Collection.open(cirr)
    packed = photos.ids[1:]
    hashes = [photos.hash_of(name) for name in packed]
    write_pack(cirr, {photos.encoder.space: (hashes, photos.index.vectors(packed))})
    copy_design(Study.create("pilot", dataset=cirr, pairs=6).folder, tmp_path / "hosted")
    hosted, before, stages = Study(tmp_path / "hosted"), photos.encoder.images_seen, set()
    judge(hosted, "p")
    found = hosted.report(composers=["blend"], progress=lambda now: stages.add(now.stage))
    assert photos.encoder.images_seen - before == 1
    assert "Ranking with Blend" in stages

    (cirr / PACK_NAME).write_bytes(b"damaged")
    unpacked = Study.create("unpacked", dataset=cirr, pairs=6)
    judge(unpacked, "p")
    assert unpacked.report(composers=["blend"]).composers == found.composers
