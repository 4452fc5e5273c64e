"""What the search app may show while a study is open, and the vectors that a study keeps."""

import json
import re
from itertools import pairwise
from random import Random

import numpy as np
import pytest

from cirplant_core import Collection, Study
from cirplant_core.collection import PACK_NAME, write_pack
from cirplant_core.datasets import Pair, open_dataset
from cirplant_core.index import VectorIndex
from cirplant_core.study import StudyRegistry, copy_design
from cirplant_core.study.lookalikes import Lookalikes
from cirplant_core.study.secrecy import Secrets
from cirplant_core.subsets import around
from tests.core.study.test_study import items, judge
from tests.support.postgres import on_both_databases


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
    closed, emptied, sound = (
        Study.create(name, dataset=cirr, pairs=1, seed=seed)
        for seed, name in zip((0, 1, 5), "abd", strict=True)
    )
    asked = [study.design.items[0].as_pair() for study in (closed, emptied, sound)]
    assert len({frozenset(pair.members) for pair in asked}) == 3
    closed.close()
    copy_design(emptied.folder, home / "studies/e")
    (home / "studies/e/progress.sqlite").touch()
    emptied.close()
    copy_design(closed.folder, home / "studies/a copy")
    registry = StudyRegistry()
    for _ in range(3):
        assert list(map(registry.secrets(), asked)) == [False, True, True]
    assert caplog.text.count("cannot be read") == 1


def test_a_study_whose_design_cannot_be_read_hides_every_pair(cirr, caplog):
    design = Study.create("pilot", dataset=cirr, pairs=1).folder / "study.json"
    registry, pairs, whole = StudyRegistry(), open_dataset(cirr).pairs, design.read_text()
    design.write_text(whole[:-9])
    assert all(map(registry.secrets(), pairs))
    assert "every annotated pair is hidden" in caplog.text
    design.write_text(whole)
    assert not all(map(registry.secrets(), pairs))


@pytest.mark.parametrize("given", ["", "blue/sea-1.png|green/sea-0.png"])
def test_a_second_right_answer_is_never_among_the_candidates(folder, given):
    row = f"red/sea-0.png,blue,blue/sea-0.png|blue/sea-1.png,{given}"
    (folder / "p.csv").write_text(f"reference,sentence,target,candidates\n{row}\n")
    (item,) = Study.create("own", dataset=folder / "p.csv").design.items
    assert len({*item.candidates} - {"red/sea-0.png", "blue/sea-1.png"}) == 5
    assert {item.target, *given.split("|")[1:]} <= {*item.candidates}


def test_filled_in_candidates_do_not_point_to_the_target():
    """Whoever pins the six around each candidate, or takes the most typical, does not find it."""
    rng = np.random.default_rng(0)
    names = [f"{number}.png" for number in range(300)]
    vectors = rng.normal(size=(300, 8)).astype(np.float32)
    index = VectorIndex(names, vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
    lookalikes = Lookalikes(index, Random(0))
    by_pinning = []
    by_likeness = []
    likenesses = []
    for reference, target in pairwise(names):
        five = sorted(lookalikes.fill([target], 5, reference, [target]))
        assert len({*five} - {reference}) == 5
        overlap = [len({*around(index, name)} & {*five}) for name in five]
        likeness = (index.vectors(five) @ index.vectors(five).T).sum(axis=1)
        by_pinning.append(five[np.argmax(overlap)] == target)
        by_likeness.append(target in (five[likeness.argmax()], five[likeness.argmin()]))
        likenesses.append((likeness.mean() - 1) / 4)
    assert np.mean(by_pinning) == pytest.approx(1 / 5, abs=0.06)
    assert np.mean(by_likeness) == pytest.approx(2 / 5, abs=0.08)
    assert np.mean(likenesses) > 0.5  # Unrelated ones have 0.


@pytest.mark.slow
@pytest.mark.parametrize("elsewhere", [False, True])
def test_the_report_scores_an_open_study_s_pairs_and_does_not_list_them(
    cirr, cli, tmp_path, elsewhere
):
    def report():
        gallery = ["--gallery", cirr / "img_raw"] if elsewhere else []  # It has other ids.
        cli("evaluate", cirr, "--composer", "blend", "--report", tmp_path / "r.html", *gallery)
        return json.loads(
            re.search(r'id="data"[^>]*>([^<]*)', (tmp_path / "r.html").read_text())[1]
        )

    study = Study.create("pilot", dataset=cirr, pairs=1)
    while_open = report()
    study.close()
    whole = report()
    assert study.design.items[0].id not in [pair["id"] for pair in while_open["pairs"]]
    assert (len(while_open["pairs"]), len(whole["pairs"])) == (45, 54)
    assert (while_open["summary"], while_open["curves"]) == (whole["summary"], whole["curves"])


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
