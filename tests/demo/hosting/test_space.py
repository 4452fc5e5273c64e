import json
import os
import shutil
import sys
from unittest.mock import patch

import numpy as np
import pytest
from PIL import Image

from cirplant_core import Collection, Study
from cirplant_core.datasets import open_dataset
from cirplant_core.encoders.parts import has_parts
from cirplant_core.storage import content_hash
from demo.hosting.environment import prepare
from tests.support.fakes import (
    COLOURS,
    FakeEncoder,
    FakeEncoderWithParts,
    make_cirr,
    make_photos,
    scene,
)
from tests.support.servers import until
from tests.support.stored_parts import parts_of


def settings_of(space):
    named = json.loads((space / "space.json").read_text())
    return {k: str(space / v) if v.startswith("./") else v for k, v in named.items()}


def name_of_copy(original):
    """In a Space without labels."""
    return f"{content_hash(original.read_bytes())}.jpg"


@pytest.mark.slow
def test_a_built_space_has_clean_small_images_that_need_no_encoding(folder, tmp_path, cli):
    exif = Image.Exif()
    exif[0x010F] = "SecretCam"
    scene(COLOURS["red"], size=(3000, 2000)).save(folder / "red/sea-0.png.jpg", exif=exif)
    (folder / "diary.txt").write_text("SecretDiary")
    for _ in range(2):
        assert "37 images" in cli("space", folder, "--out", tmp_path / "space").out
    files = [path for path in (tmp_path / "space").rglob("*") if path.is_file()]
    for secret in (b"SecretCam", b"SecretDiary", os.fsencode(tmp_path)):
        assert not any(secret in path.read_bytes() for path in files)
    copy = Collection.open(tmp_path / "space/collection")
    assert (len(copy), copy.newly_encoded) == (37, 0)
    assert Image.open(copy.path(name_of_copy(folder / "red/sea-0.png.jpg"))).width == 1600


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "flags", "title"),
    [
        (make_photos, ["--dates-and-places"], "Photos"),
        (make_photos, ["--title", "./Zoë's: garden"], "./Zoë's: garden"),
        (make_cirr, [], "Picture pairs (val)"),
    ],
)
def test_its_title_is_the_owner_s_and_never_a_folder_s(make, flags, title, tmp_path, cli, serve):
    space = tmp_path / "space"
    cli("space", make(tmp_path / "SecretFolder"), "--out", space, *flags)
    assert f'title: "cirplant: {title}"' in (space / "README.md").read_text("utf-8")
    files = [path for path in space.rglob("*") if path.is_file()]
    assert not any(b"SecretFolder" in path.read_bytes() for path in files)
    with patch.dict(os.environ):
        prepare(space)
        settings = {name: value for name, value in os.environ.items() if "CIRPLANT_" in name}
    server = serve("serve", "--public", env=settings)
    assert server.indexed().http.get("/api/collection").json()["name"] == title


def test_a_title_of_two_lines_is_refused(folder, tmp_path, cli):
    ran = cli("space", folder, "--out", tmp_path / "out", "--title", "one\ntwo", code=1)
    assert "one line" in ran.err


@pytest.mark.model
@pytest.mark.parametrize("flags", [[], ["--composer", "cirplant"]])
def test_a_space_of_the_sample_has_its_cirplant_with_no_training(flags, home, tmp_path, cli, serve):
    space = tmp_path / "space"
    cli("space", "sample", "--out", space, *flags)
    assert not list(home.glob("trained/*"))
    assert (space / "cirplant_core/sample/cirplant/model.safetensors").is_file()
    assert not (space / "checkpoint").exists()
    server = serve(command=[sys.executable, "app.py"], cwd=space).indexed()
    described = server.http.get("/api/collection").json()
    keys = [composer["key"] for composer in described["composers"]]
    assert "cirplant" in keys
    assert keys[0] == ("cirplant" if flags else "relative")
    assert described["name"] == "the sample"


def test_a_folder_that_holds_something_else_is_not_built_over(folder, tmp_path, cli):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/thesis.tex").touch()
    assert "holds other files" in cli("space", folder, "--out", tmp_path / "out", code=1).err


def test_an_outside_composer_is_refused_before_any_work(folder, home, tmp_path, cli):
    ran = cli("space", folder, "--out", tmp_path / "out", "--composer", "mine.py:Mine", code=1)
    assert "set the Space's CIRPLANT_COMPOSER" in ran.err
    assert not (home / "cache").exists()
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_a_checkpoint_goes_with_its_features(cirr, bert, tmp_path, cli, serve):
    names = list(open_dataset(cirr).images)
    np.savez(tmp_path / "f.npz", names=names, features=np.random.default_rng(0).random((36, 9)))
    features = ("--features", tmp_path / "f.npz")
    cli("train", cirr, "--init", bert, "--epochs", 1, "--out", tmp_path / "run", *features)
    cli("space", cirr, "--out", tmp_path / "space", "--composer", tmp_path / "run", *features)
    (tmp_path / "f.npz").unlink()
    server = serve("serve", env=settings_of(tmp_path / "space")).indexed()
    first = server.http.get("/api/collection").json()["composers"][0]
    assert (first["title"], first["uploads"], first["words_alone"]) == ("CIRPLANT", False, False)
    assert server.http.post("/api/dialogues", json={"reference": names[0]}).json()["count"] == 12


@pytest.mark.slow
@pytest.mark.parametrize("holds", ["study's targets", "CIRR's images"])
def test_a_public_push_of_what_is_secret_is_refused(holds, folder, cirr, tmp_path, hub, cli):
    Study.create("pilot", dataset="sample", pairs=1)
    what = (
        [cirr / "img_raw"] if "CIRR" in holds else [folder, "--study", "pilot", "--store", "/data"]
    )
    ran = cli("space", *what, "--out", tmp_path / "o", "--push", "me/app", "--public", code=1)
    assert holds in ran.err
    assert not hub.repositories


@pytest.mark.slow
def test_a_push_is_private_and_will_not_go_into_a_public_space(folder, tmp_path, hub, cli):
    command = ("space", folder, "--out", tmp_path / "o", "--push", "me/app")
    assert "published to the private Space" in cli(*command).out
    space = hub.repositories["spaces/me/app"]
    assert space.private
    picture = f"collection/{name_of_copy(folder / 'red/sea-0.png')}"
    assert {"app.py", "README.md", "requirements.txt", picture} < set(space.files)
    (folder / "red/sea-0.png").unlink()
    cli(*command)
    assert picture not in space.files
    space.private = False
    assert "is public" in cli(*command, code=1).err


@pytest.mark.slow
def test_a_public_space_takes_its_secrets_from_a_private_dataset(tmp_path, hub, cli, serve):
    cirr = make_cirr(tmp_path / "cirr")
    Study.create("pilot", dataset=cirr, pairs=2)
    where = ("--out", tmp_path / "o", "--push", "me/app", "--public", "--private-data", "me/data")
    cli("space", cirr, *where, "--study", "pilot", "--store", "me/answers")
    space = hub.repositories["spaces/me/app"]
    data = hub.repositories["datasets/me/data"]
    assert (space.private, data.private) == (False, True)
    assert not any(b"dev-0-0-img0" in content for content in space.files.values())
    env = hub.env | settings_of(tmp_path / "o") | {"CIRPLANT_HOME": str(tmp_path / "h")}
    server = serve("serve", env=env).indexed()
    assert server.http.get("/api/collection").json()["count"] == 36
    state = server.http.post("/api/judge/state", json={"participant": "p", "consent": True}).json()
    assert state["stage"] == "trial"
    until(lambda: "datasets/me/answers" in hub.repositories)


@pytest.mark.slow
@pytest.mark.parametrize("status", [429, 503])
def test_a_failing_hub_warns_the_researcher_and_loses_nothing(cirr, hub, serve, status):
    Study.create("pilot", dataset=cirr, pairs=2, checks=0)
    server = serve(
        "study", "serve", "pilot", "--store", "me/answers", env=hub.env | {"CIRPLANT_SECRET": "s"}
    )

    def post(route, **fields):
        return server.http.post(f"/api/judge/{route}", json=fields).json()

    def warning():
        return server.http.get("/api/results", headers={"x-secret": "s"}).json()["warning"]

    hub.failing, state = status, post("state", participant="patient", consent=True)
    for _ in range(2):
        state = post("answer", token=state["token"], position=1)
    assert (state["stage"], "code" in state) == ("saving", False)
    assert f"HTTP {status}" in until(warning)
    hub.failing = None
    until(lambda: "code" in post("state", participant="patient"))
    assert "patient" in repr(hub.repositories["datasets/me/answers"].files)


def test_a_space_is_not_built_among_a_datasets_linked_pictures(tmp_path, cli):
    cirr = make_cirr(tmp_path / "cirr")
    drive = (cirr / "img_raw").rename(tmp_path / "drive")
    (cirr / "img_raw").symlink_to(drive)
    assert "overlaps the pictures" in cli("space", cirr, "--out", drive / "space", code=1).err
    assert not (drive / "space").exists()


@pytest.mark.slow
def test_a_space_gets_the_parts_even_of_a_library_indexed_without_them(folder, tmp_path, home, cli):
    Collection.open(folder, model=FakeEncoder("parted")).close()
    cli("space", folder, "--out", tmp_path / "space", "--model", "parted")
    with Collection.open(folder, model="parted") as photos:
        copy_names = [name_of_copy(photos.path(name)) for name in photos.ids]
        originals = parts_of(photos)[np.argsort(copy_names)]
    shutil.rmtree(home / "cache")
    encoder = FakeEncoderWithParts("parted")
    with Collection.open(tmp_path / "space/collection", model=encoder) as copy:
        assert has_parts(originals).all()
        assert (parts_of(copy) == originals).all()
        assert encoder.images_seen == 0
