"""The dialogues of release 98b5706 replay as they were meant. A script in fixtures/ made them."""

import json
import zipfile

import pytest

from cirplant_core import Collection, Dialogue
from tests.support.servers import ROOT
from tests.support.web import act, chips, client_for

FIXTURE = zipfile.ZipFile(ROOT / "tests/fixtures/dialogues-v4.zip")
THEN = json.loads(FIXTURE.read("shown.json"))


@pytest.fixture
def photos(tmp_path):
    FIXTURE.extractall(tmp_path)
    return Collection.open(tmp_path / "photos")


@pytest.mark.parametrize("name", THEN["shown"])
def test_the_page_shows_what_it_did(photos, name):
    then = THEN["shown"][name]
    client = client_for(photos)
    view = client.get(f"/api/dialogues/{then['id']}").json()
    assert {
        "id": view["id"],
        "step": view["step"],
        "reference": view["reference"]["id"],
        "box": view["reference"].get("box"),
        "trail": [turn["sentence"] for turn in view["trail"]],
        "branches": [branch["sentences"] for branch in view["branches"]],
        "wishes": chips(view),
        "labels": chips(view, "label"),
        "filters": [view["filters"]["period"], view["filters"]["place"]],
        "rejected": [chip["picture"]["id"] for chip in view["chips"] if chip["kind"] == "unlike"],
        "pins": [picture["id"] for picture in view["pins"]],
        "passed_over": len(view["declined"]),
    } == then
    assert view["results"] or name == "filter set"  # Only the reference is from there.
    assert "error" not in act(client, view, "say", text="yellow")


def test_undo_retraces_the_old_rewordings(photos):
    client = client_for(photos)
    view = client.get(f"/api/dialogues/{THEN['shown']['reworded']['id']}").json()
    for earlier in (["blue"], ["a dog", "on the beach"], []):
        view = act(client, view, "undo")
        assert chips(view) == earlier


def test_a_stranger_s_dialogue_gains_no_dates_or_places(photos):
    assert len(Dialogue.resume(photos, THEN["stranger"]).say("in Paris")) == 12
    assert len(Dialogue.resume(photos, THEN["shown"]["reworded"]["id"]).say("in Paris")) < 3
