"""CIRR and FashionIQ as people really have them on disk."""

import json
import pickle
import shutil

import numpy as np
import pytest

from cirplant_core import Collection
from cirplant_core.collection import dataset_features
from cirplant_core.datasets import open_dataset
from tests.support.fakes import make_cirr, write_json
from tests.support.library import put


@pytest.fixture
def unnumbered(tmp_path):
    """Its list has numbered folders, and its images do not."""
    folder = make_cirr(tmp_path / "cirr", "train")
    listing = folder / "image_splits/split.rc2.train.json"
    names = json.loads(listing.read_text())
    write_json(listing, {name: f"./train/{n}/{name}.png" for n, name in enumerate(names)})
    return folder


@pytest.mark.parametrize("is_beside", [False, True])
def test_cirr_needs_no_numbered_folders(unnumbered, cli, is_beside):
    if is_beside:
        (unnumbered / "img_raw/train").rename(unnumbered / "train")
        (unnumbered / "img_raw").rmdir()
    scores = json.loads(cli("evaluate", unnumbered, "--composer", "blend", "--json").out)
    assert (scores["pairs"], scores["gallery"]) == (54, 36)


def test_cirr_s_features_may_still_have_them(unnumbered):
    dataset = open_dataset(unnumbered)
    shutil.rmtree(unnumbered / "img_raw")  # With images, the features are checked against ResNet.
    for n, name in enumerate(dataset.images):
        folder = unnumbered / f"img_feat_res152/train/{n}"
        folder.mkdir(parents=True)
        (folder / f"{name}.pkl").write_bytes(pickle.dumps(np.full(4, n + 1, np.float32)))
    index = dataset_features(dataset, "pkl").index
    assert index.vectors(list(dataset.images))[:, 0].tolist() == list(range(1, 37))


def make_fashioniq(folder, path):
    for category in ("dress", "shirt"):
        names = [f"{category}{n}" for n in range(6)]
        pairs = [
            {"candidate": names[n], "target": names[n + 1], "captions": ["is blue", "at night"]}
            for n in (0, 2)
        ]
        write_json(folder / f"captions/cap.{category}.val.json", pairs)
        write_json(folder / f"image_splits/split.{category}.val.json", names)
        for name in names:
            put(folder / "images" / path.format(category=category, name=name))
    return folder


@pytest.mark.parametrize("path", ["{name}.jpg", "{category}/{name}.jpg", "{category}/{name}.png"])
def test_fashioniq_s_images_may_be_in_a_folder_for_each_category(tmp_path, cli, path):
    ran = cli("evaluate", make_fashioniq(tmp_path / "f", path), "--composer", "blend", "--json")
    scores = json.loads(ran.out)
    assert (scores["gallery"], "missing_from_gallery" in scores) == (12, False)
    assert "missing" not in ran.err


def test_fashioniq_is_scored_without_its_dead_links_and_says_so(tmp_path, cli):
    folder = make_fashioniq(tmp_path / "f", "{name}.jpg")
    (folder / "images/dress5.jpg").unlink()
    (folder / "images/shirt4.jpg").write_bytes(b"")
    evaluate = ["evaluate", folder, "--composer", "blend"]
    ran = cli(*evaluate, "--json", "--report", tmp_path / "report.html")
    scores = json.loads(ran.out)
    assert (scores["pairs"], scores["gallery"], scores["missing_from_gallery"]) == (4, 10, 2)
    for text in (ran.err, (tmp_path / "report.html").read_text()):
        assert "Gallery images that are missing" in text
    assert "missing from gallery 2" in " ".join(cli(*evaluate).out.split())
    assert sorted(Collection.open(folder).skipped) == ["dress5", "shirt4"]

    (folder / "images/dress1.jpg").unlink()
    assert "'dress1'" in cli(*evaluate, code=1).err
    write_json(tmp_path / "only.json", [1, 2, 3])
    scores = json.loads(cli(*evaluate, "--json", "--only", tmp_path / "only.json").out)
    assert (scores["pairs"], scores["missing_from_gallery"]) == (3, 3)
