"""Pushing under the Hub's rules: plans, history, sizes, and what a Space is built with."""

import json
import os
import tomllib
from urllib.parse import urlsplit

import pytest
import yaml

from cirplant_core import Collection, Study
from demo.hosting import build, hub_limits
from demo.hosting.build import DRIVER
from tests.demo.hosting.test_space import name_of_copy, settings_of
from tests.support import hub as rules
from tests.support.fakes import make_cirr
from tests.support.servers import ROOT

pytestmark = pytest.mark.slow
STUDY = ("--study", "pilot", "--store", "me/answers")


@pytest.fixture(autouse=True)
def on_the_hub(hub, monkeypatch):
    """With only a corner of the app to upload."""
    requirements = (ROOT / "requirements.txt").read_text()
    monkeypatch.setattr(
        build, "copy_app", lambda out: (out / "requirements.txt").write_text(requirements)
    )


@pytest.fixture
def push(cli, folder, tmp_path):
    def run(*flags, to="me/app", of=folder, code=0):
        return cli("space", of, "--out", tmp_path / "o", "--push", to, *flags, code=code)

    return run


@pytest.fixture
def study(cirr):
    return Study.create("pilot", dataset=cirr, pairs=2, completion_code="SECRETCODE")


def ever_held(repository):
    return {name for files in repository.history for name in files}


def front_matter(text):
    return yaml.safe_load(text.split("---")[1])


@pytest.mark.parametrize(("paid", "hardware"), [(False, "zero-a10g"), (True, "cpu-basic")])
def test_a_new_space_gets_hardware_that_the_account_may_use(push, hub, paid, hardware):
    hub.paid = paid
    assert f"Created on {hardware}" in push().out
    assert hub.repositories["spaces/me/app"].hardware == hardware


def test_a_refusal_is_in_the_hubs_words_and_comes_before_any_upload(push, hub):
    assert rules.NEEDS_A_PLAN in push("--hardware", "cpu-basic", code=1).err
    push(to="me/one")
    push(to="me/two")
    refused = push("--private-data", "me/data", code=1).err
    assert rules.TOO_MANY_SPACES in refused
    assert set(hub.repositories) == {"spaces/me/one", "spaces/me/two"}
    push(to="me/one")
    assert rules.NEEDS_A_PLAN in push("--hardware", "t4-small", to="me/one", code=1).err
    hub.failing, hub.failing_route = 500, "/commit/"
    assert "(HTTP 500): “Not now.”" in push(to="me/one", code=1).err


def test_hardware_changes_only_when_asked(push, hub):
    hub.paid = True
    assert "bills for t4-small by the hour" in push("--hardware", "t4-small").out
    push()
    assert hub.repositories["spaces/me/app"].hardware == "t4-small"
    assert "bills" not in push("--hardware", "cpu-basic").out
    assert hub.repositories["spaces/me/app"].hardware == "cpu-basic"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--push", "me/app", "--hardware", "gpu"], "one of: cpu-basic"),
        (["--hardware", "cpu-basic"], "Add --push"),
        (["--push", "app"], "OWNER/NAME"),
        (["--private-data", "https://huggingface.co/datasets/me/data"], "OWNER/NAME"),
        (["--push", "me/app"], "hf auth login"),
    ],
)
def test_a_slip_is_caught_before_indexing(cli, folder, home, tmp_path, monkeypatch, flags, message):
    monkeypatch.setattr("huggingface_hub.get_token", lambda: None)
    assert message in cli("space", folder, "--out", tmp_path / "o", *flags, code=1).err
    assert not (home / "cache").exists()


def test_a_study_on_a_private_space_comes_with_warnings_and_its_links(push, hub, study):
    ran = push(*STUDY)
    assert "participants cannot open a private Space" in ran.err
    assert "never make this Space public" in ran.err
    assert "Participants: https://me-app.hf.space/judge?study=pilot" in ran.out
    hub.repositories["spaces/me/app"].protected = True
    assert "cannot open" not in push(*STUDY).err
    safe = ("--study", "pilot", "--public", "--private-data", "me/data", "--store", "me/answers")
    assert "WARNING" not in push(*safe, to="me/open").err


def test_a_protected_space_is_never_called_private(push, hub):
    assert "to the private Space me/app" in push().out
    hub.repositories["spaces/me/app"].protected = True
    ran = push()
    assert "ANYONE can open its app" in ran.out
    assert "private Space" not in ran.out + ran.err
    assert "exists and is protected" in push("--public", code=1).err


def test_going_public_as_advised_leaves_nothing_in_the_history(push, hub, study):
    push(*STUDY)
    space, apart = hub.repositories["spaces/me/app"], ("--private-data", "me/data")
    assert "studies/pilot/study.json" in ever_held(space)
    assert "without --public" in push(*STUDY, *apart, "--public", code=1).err
    assert "whole history will be replaced" in push(*STUDY, *apart).out
    assert ever_held(space) == {"README.md", "requirements.txt", "space.json"}


def test_a_space_that_was_made_public_too_soon_is_cleaned_and_said_to_have_leaked(
    push, hub, study, folder
):
    push(*STUDY)
    space = hub.repositories["spaces/me/app"]
    space.private, space.tags = False, ["v1"]
    (folder / "red/sea-0.png").unlink()
    ran = push("--public")
    assert "anyone may have read its targets" in ran.err
    assert "can still be read in refs/tags/v1." in ran.out
    assert not [name for name in ever_held(space) if "studies" in name or "red/sea-0" in name]


def test_a_history_that_could_not_be_erased_is_an_error(push, hub):
    push()
    hub.failing, hub.failing_route = 500, "super-squash"
    assert "Keep the Space private" in push(code=1).err


@pytest.mark.parametrize("kind", ["folder", "dataset"])
def test_a_crowded_collection_is_taken_and_opens_whole(push, hub, tmp_path, monkeypatch, kind):
    hub.folder_entries = 12
    cirr = make_cirr(tmp_path / "cirr")
    source = cirr if kind == "dataset" else next((cirr / "img_raw").rglob("*.png")).parent
    assert rules.FOLDER_IS_FULL in push(of=source, code=1).err
    monkeypatch.setattr(hub_limits, "FOLDER_ENTRIES", 12)
    push(of=source)
    copy = Collection.open(tmp_path / "o/collection")
    assert (len(copy), copy.newly_encoded) == (36, 0)


def test_a_study_of_too_many_images_is_refused_before_uploading(push, hub, study, monkeypatch):
    monkeypatch.setattr(hub_limits, "FOLDER_ENTRIES", 10)
    assert "fewer --pairs" in push(*STUDY, code=1).err
    assert not hub.repositories


def test_a_big_collection_moves_to_a_private_dataset(push, hub, cli, folder, tmp_path, monkeypatch):
    hub.space_bytes = 10_000
    assert rules.SPACE_IS_FULL in push("--public", code=1).err
    monkeypatch.setattr(hub_limits, "SPACE_BYTES", 10_000)
    assert "Add --private-data" in cli("space", folder, "--out", tmp_path / "o").err
    assert "HF_TOKEN with access to: me/app-data" in push("--public").out
    space, data = hub.repositories["spaces/me/app"], hub.repositories["datasets/me/app-data"]
    settings = json.loads(space.files["space.json"])
    assert settings["CIRPLANT_COLLECTION"] == "hf://datasets/me/app-data/collection"
    assert data.private
    picture = f"collection/{name_of_copy(folder / 'red/sea-0.png')}"
    assert picture in set(data.files) - set(space.files)
    assert "startup_duration_timeout" in front_matter(space.files["README.md"].decode())
    data.private = False
    assert "me/app-data is public" in push("--public", code=1).err


def test_a_space_that_has_a_database_secret_keeps_its_driver(push, hub):
    push()
    space = hub.repositories["spaces/me/app"]
    assert b"psycopg" not in space.files["requirements.txt"]
    space.secrets["CIRPLANT_DATABASE_URL"] = "added on the Hub"
    push()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert project["optional-dependencies"]["postgres"] == [DRIVER]
    assert DRIVER in space.files["requirements.txt"].decode().splitlines()


def test_with_a_database_its_url_is_a_secret_and_the_study_stays_there(
    database, study, push, hub, serve, tmp_path
):
    url = os.environ["CIRPLANT_DATABASE_URL"]
    ran, space = push("--study", "pilot", "--public"), hub.repositories["spaces/me/app"]
    assert space.secrets["CIRPLANT_DATABASE_URL"] == url
    assert DRIVER in space.files["requirements.txt"].decode().splitlines()
    assert "which a Space cannot reach" in ran.err
    assert "takes no answers" not in ran.err
    built = [path.read_bytes() for path in (tmp_path / "o").rglob("*") if path.is_file()]
    for text in (*built, *space.files.values(), (ran.out + ran.err).encode()):
        for secret in (urlsplit(url).password, database, "SECRETCODE"):
            assert secret.encode() not in text
    wiped = {"CIRPLANT_HOME": str(tmp_path / "disk"), "SPACE_ID": "me/app"}
    server = serve("serve", env=settings_of(tmp_path / "o") | space.secrets | wiped)
    state = server.http.post("/api/judge/state", json={"participant": "p", "consent": True}).json()
    assert state["stage"] == "trial"
    assert study.ledger.has_participant("p")
