import csv
import json

import pytest

from cirplant_core import CirplantError, Collection
from cirplant_core.datasets import assign_splits, open_dataset, splits_of
from tests.support.fakes import write_json

A = "red/sea-0.png"
B = "blue/sea-0.png"
C = "blue/sea-1.png"
D = "green/sea-0.png"


def table(folder, *lines):
    (folder / "pairs.csv").write_text("\n".join(lines))
    return folder / "pairs.csv"


def test_a_split_keeps_its_pairs_ids_and_only_their_images(folder, caplog):
    rows = (f"{A},x,{B},train", f"{C},y,{D}, VAL. ", f"{A},z,{D},", f"{A},,{D},test")
    path = table(folder, "reference,sentence,target,Split", *rows)
    val = open_dataset(folder, split="val")
    assert ([pair.id for pair in val.pairs], set(val.images)) == ([2], {C, D})
    assert "have no split: 1" in caplog.text
    assert (splits_of(path), len(open_dataset(path).pairs)) == (["train", "val"], 3)


def test_a_split_that_cannot_apply_or_that_cuts_a_subset_is_told(folder, caplog):
    path = table(folder, "reference,sentence,target", f"{A},x,{B}")
    assert len(open_dataset(path, split="val").pairs) == 1
    assert "no split column" in caplog.text
    table(folder, "reference,sentence,target,others,split", f"{A},x,{B},{C},a", f"{B},x,{C},{A},b")
    open_dataset(path, split="a")
    assert "both in a and in another split" in caplog.text


@pytest.mark.parametrize(
    ("titles", "cells"),
    [
        ("target", f"{B}|{C}"),
        ("targets", f'"{B}, {C}"'),
        ("target 1,target 2", f"{B},{C}"),
        ("other targets,target", f"{C}; {B},{B}"),
    ],
)
def test_a_row_may_name_several_targets(folder, titles, cells):
    (pair,) = open_dataset(table(folder, f"reference,sentence,{titles}", f"{A},x,{cells}")).pairs
    assert pair.targets == (B, C)


def test_any_of_several_targets_is_right(folder, cli):
    path = table(folder, "reference,sentence,target,others", f"{A},blue,{D}|{B},red/snow-0.png")
    found = json.loads(cli("evaluate", path, "--composer", "blend", "--json").out)
    assert found["recall@1"] == found["recall_subset@1"] == 100
    assert found["chance"]["recall@1"] == pytest.approx(200 / 3)


def test_a_missing_target_with_a_space_in_its_name_is_one_name(folder):
    dataset = open_dataset(table(folder, "reference,sentence,target", f"{A},x,my photo.png"))
    with pytest.raises(CirplantError, match=r"'my photo\.png'"):
        dataset.require_images(dataset.images)


def test_subsets_that_share_a_picture_go_to_the_same_split():
    subsets = [[f"{n} alone", f"shared by {n // 2}"] for n in range(20)]
    splits = assign_splits(subsets)
    assert (splits.count("val"), splits[::2]) == (4, splits[1::2])
    assert assign_splits([[f"{n}", "in all"] for n in range(10)]).count("val") == 2
    assert assign_splits(subsets[:1]) + assign_splits(subsets[:2], 0) == ["train"] * 3


def test_a_worksheet_gives_each_whole_subset_a_split(folder, tmp_path, cli):
    cli("subsets", folder, "--out", tmp_path / "out", "--val-share", 0.5)
    rows = list(csv.DictReader((tmp_path / "out/pairs.csv").read_text("utf-8-sig").splitlines()))
    dealt = {(row["subset"], row["split"]) for row in rows}
    assert len(dealt) == len(rows) / 9
    assert {split for _, split in dealt} == {"train", "val"}


def test_a_folder_with_annotations_of_another_kind_is_not_circo(folder):
    write_json(folder / "annotations/val.json", {"images": []})
    assert len(Collection.open(folder)) == 36
