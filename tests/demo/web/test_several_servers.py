"""Servers that share only a database: each has its own home, and the photos at its own path."""

import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

import httpx
import pytest
from fastapi.testclient import TestClient
from gradio_client import Client
from gradio_client.exceptions import AppError

from cirplant_core import Collection, Study
from cirplant_core.storage.database import server_state
from cirplant_core.study import StudyRegistry, copy_design
from demo.web.relay import Relay
from demo.web.secret import researcher_secret
from tests.support import fakes
from tests.support.servers import in_a_thread
from tests.support.web import act, begin, client_for, id_for

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("database")]
START = "red/sea-0.png"


@pytest.fixture
def two(folder, tmp_path):
    copies = folder, shutil.copytree(folder, tmp_path / "mounted/elsewhere")
    return [client_for(Collection.open(each), public=True, per_visitor=2) for each in copies]


def write_pair(client, sentence):
    six = client.service.collection.subset_around(id_for(client, START))
    pair = {"members": six, "reference": six[0], "target": six[1], "sentence": sentence}
    return client.post("/api/pairs", json=pair).json()


def test_a_dialogue_goes_from_one_to_the_other_and_the_limit_counts_on_both(two):
    one, other = two
    view = act(other, begin(one, None), "say", text="blue")
    view = act(one, view, "pick", text=view["results"][0]["id"])
    view = act(other, view, "say", text="snow")
    assert [turn["sentence"] for turn in view["trail"]] == ["blue", "snow"]
    assert one.get(f"/api/dialogues/{view['id']}").json()["results"] == view["results"]
    begin(other)
    assert "2 dialogues" in begin(one)["error"]


def test_pairs_and_stars_are_one_list_with_one_limit(two):
    one, other = two
    assert [write_pair(client, "same")["count"] for client in two] == [1, 1]
    newest = write_pair(other, "another")["latest"][0]
    assert "2 pairs" in write_pair(one, "a third")["error"]
    assert one.delete(f"/api/pairs/{newest['id']}").json()["count"] == 1
    for client, name in zip(two, (START, "blue/sea-0.png"), strict=True):
        client.post("/api/shortlist", json={"id": id_for(client, name), "starred": True})
    assert len(one.get("/api/shortlist").json()["tiles"]) == 2
    third = {"id": id_for(other, "green/sea-0.png"), "starred": True}
    assert other.post("/api/shortlist", json=third).status_code == 429


def test_another_collection_in_the_database_gets_none_of_it(two, tmp_path):
    view = begin(two[0])
    write_pair(two[0], "mine")
    (tmp_path / "unrelated").mkdir()
    fakes.scene((9, 99, 199)).save(tmp_path / "unrelated/only.png")
    unrelated = client_for(Collection.open(tmp_path / "unrelated"), public=True)
    assert "another collection" in unrelated.get(f"/api/dialogues/{view['id']}").json()["error"]
    listing = unrelated.get("/api/pairs").json()
    assert (listing["count"], listing["missing"]) == (0, 0)


def test_a_login_holds_on_every_server_with_that_password(photos):
    one, other, changed = (client_for(photos, auth=each) for each in ("a:b", "a:b", "a:c"))
    other.cookies = changed.cookies = one.post(
        "/login", data={"username": "a", "password": "b"}
    ).cookies
    assert [client.get("/").status_code for client in (other, changed)] == [200, 401]


def test_a_wiped_disk_loses_no_study_answer_or_secret(cirr, home, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delenv("CIRPLANT_DATABASE_URL")
        copy_design(Study.create("pilot", dataset=cirr, pairs=6).folder, tmp_path / "space/pilot")
    with ThreadPoolExecutor(3) as pool:
        starting = pool.map(lambda _: StudyRegistry().take_in(f"{tmp_path}/space/pilot"), "abc")
        (secret,) = set(pool.map(lambda _: researcher_secret(), "abc"))
        study, *_ = starting
    trial = study.next_trial("p")
    study.record("p", trial.pair_id, trial.candidates[0])
    picture = study.image(trial.reference).read_bytes()
    for folder in (home, tmp_path / "space"):
        shutil.rmtree(folder)
    study = StudyRegistry().get("pilot")
    assert (study.report().judgments, study.image(trial.reference).read_bytes()) == (1, picture)
    assert researcher_secret() == secret


def test_servers_that_make_the_practice_study_at_once_agree(postgres, database):
    with ThreadPoolExecutor(2) as pool:
        one, other = pool.map(lambda _: StudyRegistry().get("practice"), "ab")
    assert one.design == other.design
    kept = postgres.run("SELECT count(DISTINCT ledger) FROM cirplant_studies.files", database)
    assert kept == [(1,)]


def test_a_call_whose_server_has_died_ends_in_an_error(postgres, database, monkeypatch):
    url = postgres.url(database)
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda now=time.time: now() - 31)
        server_state(url).add_call("orphan", "session")
    stream = TestClient(Relay(None, url)).get("/gradio_api/queue/data?session_hash=session")
    failure, last = (json.loads(each[5:]) for each in stream.text.strip().split("\n\n"))
    assert (failure["event_id"], failure["success"]) == ("orphan", False)
    assert ("Call again" in failure["output"]["error"], last["msg"]) == (True, "close_stream")


def balancer(choose):
    """Passes each request to the server that `choose` gives for its method."""

    async def app(scope, receive, send):
        body, more = b"", True
        while more:
            message = await receive()
            body, more = body + message.get("body", b""), message.get("more_body")
        url = f"{choose(scope['method'])}{scope['path']}?{scope['query_string'].decode()}"
        async with (
            httpx.AsyncClient(timeout=120) as http,
            http.stream(scope["method"], url, content=body, headers=scope["headers"]) as reply,
        ):
            start = {"status": reply.status_code, "headers": reply.headers.raw}
            await send({"type": "http.response.start", **start})
            async for chunk in reply.aiter_raw():
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
        await send({"type": "http.response.body"})

    return app


def test_the_api_s_two_requests_may_reach_different_servers(serve, postgres, folder, tmp_path):
    def start(number):
        photos, home = shutil.copytree(folder, tmp_path / f"at-{number}"), tmp_path / f"{number}"
        server = serve("serve", photos, "--auth", "ann:b", env={"CIRPLANT_HOME": str(home)})
        server.http.auth = ("ann", "b")
        server.http.get("/config")  # Gradio starts after the pages, and its client waits only 5 s.
        return server.indexed()

    one, other = start(1), start(2)
    takers = cycle([one.url, one.url, other.url])
    with in_a_thread(balancer(lambda how: next(takers) if how == "POST" else other.url)) as url:
        client = Client(url, auth=("ann", "b"), verbose=False, analytics_enabled=False)
        found = client.predict(text="blue", k=3, api_name="/search")
        best = found["hits"][0]["id"]
        assert (
            client.predict(found["dialogue"], "snow", best, api_name="/turn")["reference"] == best
        )
        colours = ["red", "green", "blue", "yellow"]
        jobs = [client.submit(text=colour, api_name="/search") for colour in colours]
        assert [job.result(120)["hits"][0]["id"].split("/")[0] for job in jobs] == colours
        with pytest.raises(AppError, match="Ask for 1 to"):
            client.predict(text="blue", k=0, api_name="/search")
        client.close()

    for route, body in (("search", {"data": ["red", "", 1]}), ("v2/search", {"text": "red"})):
        call = one.http.post(f"/gradio_api/call/{route}", json=body).json()["event_id"]
        first, again = (other.http.get(f"/gradio_api/call/{route}/{call}").text for _ in "ab")
        assert ("event: complete" in first, '"red/' in first, "no such call" in again) == (
            True,
        ) * 3
    for origin, status in ((other.url, 200), ("http://localhost:3000", 403)):
        reply = other.http.get("/gradio_api/call/search/none", headers={"origin": origin})
        assert reply.status_code == status
    assert one.http.post("/gradio_api/queue/join", content=b"[").status_code == 422
    postgres.stop()
    assert (
        one.http.post("/gradio_api/call/search", json={"data": ["red", "", 1]}).status_code == 503
    )
