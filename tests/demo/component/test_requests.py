"""What the component answers, asked through Gradio as the page does, but without a browser."""

import json
from base64 import b64decode, b64encode
from dataclasses import replace

import gradio as gr
import httpx
import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from cirplant_core import CirplantError, Dialogue
from demo import DialogueSearch, dialogue_blocks
from demo.web.limits import PUBLIC, without_paths
from tests.support.servers import ROOT, VISITOR, until

pytestmark = pytest.mark.slow


class Caller:
    def __init__(self, photos, **options):
        blocks = dialogue_blocks(photos, **options)
        self.http = TestClient(gr.mount_gradio_app(FastAPI(), blocks, "/"))
        self.config = self.http.get("/config").json()

    def call(self, function, data, **options):
        (component,) = self.config["components"]
        body = {"component_id": component["id"], "session_hash": "s", "fn_name": function}
        address = "/gradio_api/component_server/"
        return self.http.post(address, json=body | {"data": data}, **options).json()

    def send(self, calls, **options):
        replies = self.call("send_requests", calls, **options)
        return [httpx.Response(each["status"], content=b64decode(each["body"])) for each in replies]

    def get(self, address, **options):
        return self.send([{"address": address, "headers": VISITOR}], **options)[0]

    def post(self, address, body):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        headers = VISITOR | {"content-type": "application/json"}
        call = {"address": address, "method": "POST", "headers": headers}
        return self.send([call | {"body": b64encode(content).decode()}])[0]

    def say(self, text):
        view = self.post("api/dialogues", {}).json()
        return self.post(f"api/dialogues/{view['id']}", {"do": "say", "text": text})


def test_visitors_have_public_mode_s_limits_unless_they_are_lifted(photos):
    public = Caller(photos)
    assert "300 characters" in public.say("red " * 80).json()["error"]
    assert "10 MB" in public.post("api/uploads", bytes(10_000_001)).json()["error"]
    assert "not an image" in public.post("api/uploads", bytes(10_000_000)).json()["error"]
    assert public.post("api/dialogues", bytes(100_001)).status_code == 413
    assert public.post("api/training", {}).status_code == 403
    assert public.get("api/collection").json()["lifetime"] == 24 * 3600

    private = Caller(photos, public=False)
    assert private.say("red " * 80).status_code == 200
    assert private.get("api/collection").json()["lifetime"] is None


@pytest.mark.parametrize("public", [True, False])
def test_by_default_nothing_tells_a_name_a_place_or_a_path(library, public):
    (library.root / "paris/broken.jpg").touch()
    library.refresh()
    caller = Caller(library, public=public)
    view = caller.say("red").json()
    best = view["results"][0]["id"]
    assert library.find(best)
    replies = [caller.post("api/shortlist", {"id": best, "starred": True})]
    routes = ["collection", "browse", "folders", "filters", "left-out", "shortlist"]
    routes += [f"info?id={best}", f"dialogues/{view['id']}/export", "completions?text=par"]
    replies += [caller.get(f"api/{route}") for route in routes]
    told = json.dumps([view, caller.config, [reply.text for reply in replies]]).lower()
    for secret in ("paris", "louvre", "2019-07", str(library.root).lower(), str(ROOT).lower()):
        assert secret not in told
    assert str(ROOT) not in caller.call("read_page", [])


@pytest.mark.parametrize("allowed", [False, True])
def test_a_place_filters_only_if_allowed(library, allowed):
    view = Caller(library, dates_and_places=allowed).say("red in Paris").json()
    assert any(chip["kind"] == "filter" for chip in view["chips"]) == allowed


def test_visitors_dialogues_expire_and_the_oldest_make_room(photos, monkeypatch):
    monkeypatch.setattr("demo.web.service.PUBLIC", replace(PUBLIC, stored=2))
    own = Dialogue(photos, photos.ids[0])
    caller = Caller(photos)
    oldest, *newer = [caller.say("red").json()["id"] for _ in range(3)]
    for id in [own.id, *newer]:
        assert Dialogue.resume(photos, id).id == id
    with pytest.raises(CirplantError, match="expired"):
        Dialogue.resume(photos, oldest)


def test_a_damaged_request_gets_one_refusal(photos):
    caller = Caller(photos)
    thumbnail = {"address": f"api/thumbnail?id={photos.hash_of(photos.ids[0])}"}
    assert [reply.status_code for reply in caller.send([thumbnail] * 24)] == [200] * 24
    for batch in (
        "words",
        [],
        [thumbnail] * 25,
        [thumbnail, {"address": "api/collection"}],
        [{"address": "ui/search/search.js"}],
        [{"address": "api/dialogues", "method": "POST", "body": "not base64"}],
        [{"address": "api/shortlist", "headers": {"x-visitor": "ü" * 24}}],
    ):
        assert [reply.status_code for reply in caller.send(batch)] == [422]


def test_without_limits_it_answers_no_other_site(photos):
    caller = Caller(photos, dates_and_places=True, public=False)
    for site, status in (("same-origin", 200), ("same-site", 403)):
        assert caller.get("api/browse", headers={"sec-fetch-site": site}).status_code == status


def test_a_download_too_large_to_hold_is_refused(photos, monkeypatch):
    caller = Caller(photos, dates_and_places=True, public=False)
    for id in photos.ids[:3]:
        caller.post("api/shortlist", {"id": id, "starred": True})
    size = len(caller.get("api/shortlist/zip").content)
    monkeypatch.setattr("demo.component.tunnel._LARGEST_REPLY_BYTES", size // 2)
    assert "Take fewer pictures" in caller.get("api/shortlist/zip").json()["error"]


def test_a_mistake_is_told_when_the_app_is_built(photos, folder):
    with pytest.raises(CirplantError, match="is not a Collection"):
        DialogueSearch(folder)
    with pytest.raises(CirplantError, match="nonsense"):
        dialogue_blocks(photos, "nonsense")


def test_it_leaves_the_source_and_the_host_s_collection_as_they_were(photos):
    photos.updater.texts.is_on = True
    DialogueSearch(photos)
    assert photos.updater.texts.is_on
    # It waits, since another worker may be importing the component just now.
    until(lambda: not list((ROOT / "demo").rglob("*.pyi")), 10)


@pytest.mark.parametrize(
    ("message", "told"),
    [
        ("Cannot read /home/ann/My Photos/a.jpg: no access.", "Cannot read …: no access."),
        (r"Cannot write C:\Users\Ann\x.sqlite. Try again.", "Cannot write …. Try again."),
        ("Cannot read /mnt/Marta's party, Paris/St. Ives, 1.jpg: gone.", "Cannot read …: gone."),
        ("No folder /mnt/4.7.2019 Marta, St. Ives. Check it.", "No folder …"),
        ("'red/sea-0.png' is not at https://example.org/a, or 1 / 2.", None),
    ],
)
def test_strangers_are_told_no_path(message, told):
    assert without_paths(message) == (told or message)
