"""Which rows `evaluate` scores, our own export as a dataset, and a table without its images."""

import io
import json
import shutil
import zipfile

import numpy as np
import pytest
from PIL import Image

from cirplant_core import CirplantError, Collection
from cirplant_core.datasets import open_dataset
from tests.support.web import client_for

A, B, C = "red/sea-0.png", "blue/sea-0.png", "green/sea-0.png"


def with_splits(folder, *splits):
    """The first split has one row, the next two, the next four."""
    rows = [f"{A},blue,{B},{split}" for n, split in enumerate(splits) for _ in range(2**n)]
    (folder / "pairs.csv").write_text("\n".join(["reference,sentence,target,split", *rows]))
    return folder / "pairs.csv"


@pytest.mark.parametrize(
    ("splits", "options", "scored"),
    [
        (["train", "val"], [], 2),
        (["Train", "test", "VAL"], [], 4),
        (["training", "holdout"], [], 2),
        (["indoor", "outdoor"], [], 3),
        (["", ""], [], 3),
        (["train", "val"], ["--split", "all"], 3),
        (["train", "val"], ["--split", "train"], 1),
    ],
)
def test_evaluate_scores_the_held_out_rows(folder, cli, splits, options, scored):
    ran = cli("evaluate", with_splits(folder, *splits), "--composer", "blend", "--json", *options)
    assert json.loads(ran.out)["pairs"] == scored
    assert ("flatter" in ran.err, "--split is ignored" in ran.err) == (bool(options), False)


@pytest.mark.parametrize("name", ["train", "Training"])
def test_train_keeps_to_the_training_rows(folder, cli, monkeypatch, tmp_path, name):
    def stop(pairs, *_, **__):
        raise CirplantError(f"{len(pairs.pairs)} pairs")

    monkeypatch.setattr("cirplant_core.training.train", stop)
    table = with_splits(folder, "holdout", name)
    assert "2 pairs" in cli("train", table, "--out", tmp_path / "run", code=1).err


def test_several_held_out_splits_of_unusual_names_need_a_choice(folder, cli):
    assert "--split: a, b" in cli("evaluate", with_splits(folder, "train", "a", "b"), code=1).err


@pytest.fixture
def export(folder, tmp_path):
    """Among the six are two pictures whose names differ only by a space at the start."""
    names = {" a.png": A, "a.png": B, " -b.png ": C}
    for name, old in names.items():
        (folder / old).rename(folder / name)
    six = [*names, "red/snow-0.png", "blue/snow-0.png", "yellow/night-0.png"]
    client = client_for(Collection.open(folder))
    pair = {"members": six, "reference": " a.png", "target": "a.png", "sentence": "blue"}
    client.post("/api/pairs", json=pair)
    zipfile.ZipFile(io.BytesIO(client.get("/api/pairs/export").content)).extractall(tmp_path / "e")
    return tmp_path / "e"


@pytest.mark.parametrize("inside", ["", "pairs.csv"])
def test_our_export_keeps_its_names_and_is_ranked_in_its_folder(export, folder, cli, inside):
    (pair,) = open_dataset(export / inside).pairs
    assert (pair.reference, pair.target, " -b.png " in pair.members) == (" a.png", "a.png", True)
    for gallery in folder, shutil.copytree(folder, export.parent / "above/moved").parent:
        ran = cli(
            "evaluate", export / inside, "--gallery", gallery, "--composer", "blend", "--json"
        )
        assert (json.loads(ran.out)["gallery"], json.loads(ran.out)["recall_subset@1"]) == (36, 100)


@pytest.mark.parametrize("cell", [" only.png", "./ only.png", '" only.png"'])
def test_a_leading_space_survives_a_spreadsheet_that_drops_the_quotes(folder, cell):
    (folder / A).rename(folder / " only.png")
    (folder / "pairs.csv").write_text(f"sentence,reference,target\nblue,{cell}, {B}")
    (pair,) = open_dataset(folder / "pairs.csv").pairs
    assert (pair.reference, pair.target) == (" only.png", B)


def test_another_picture_of_the_same_name_is_not_taken_for_an_exported_one(export, folder, cli):
    Image.open(folder / "blue/sea-1.png").rotate(180).save(folder / "a.png")
    assert "such as 'a.png'" in cli("evaluate", export, "--gallery", folder, code=1).err


@pytest.fixture
def long_table(tmp_path):
    rows = (f"{n}.jpg,x,{n + 1}.jpg,{'val' if n % 2 else 'train'}" for n in range(3000))
    (tmp_path / "pairs.csv").write_text("\n".join(["reference,sentence,target,split", *rows]))
    return tmp_path / "pairs.csv"


@pytest.mark.parametrize("line", ["evaluate", "index", "train --out {}", "evaluate --gallery {}"])
def test_a_long_table_without_images_is_refused_from_its_first_rows(long_table, folder, cli, line):
    with long_table.open("a") as file:
        file.write("\n,a last row that would be refused if it were reached,,")
    ran = cli(*(word.format(folder) for word in line.split()), long_table, code=1)
    assert "are all missing, such as" in ran.err


def test_a_long_table_may_name_the_gallery_s_files(folder, tmp_path, cli):
    (table := tmp_path / "t.csv").write_text("reference,sentence,target" + f"\n{A},x,{B}" * 1001)
    ran = cli("evaluate", table, "--gallery", folder, "--composer", "image-only", "--json")
    assert json.loads(ran.out)["pairs"] == 1001


@pytest.mark.slow
def test_ready_made_features_need_no_images(long_table, cli):
    names, features = [f"{n}.jpg" for n in range(3001)], np.random.default_rng(0).random((3001, 4))
    np.savez(file := long_table.with_name("f.npz"), names=names, features=features)
    ran = cli("evaluate", long_table, "--features", file, "--composer", "image-only", "--json")
    assert json.loads(ran.out)["pairs"] == 1500
