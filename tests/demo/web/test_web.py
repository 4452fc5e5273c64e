"""The pages' handlers and the gate, in this process."""

import json
import sqlite3

import pytest
from fastapi.testclient import TestClient
from PIL import Image

from cirplant_core import Collection, Study
from cirplant_core.composers import open_composer
from cirplant_core.study import StudyRegistry
from demo.web.app import search_app
from demo.web.limits import Queue
from demo.web.service import SearchService
from tests.core.images.test_images import encoded
from tests.core.study.test_study import judge
from tests.support.fakes import COLOURS, make_photos, scene
from tests.support.postgres import on_both_databases
from tests.support.servers import VISITOR
from tests.support.web import act, begin, client_for, id_for

START = "red/sea-0.png"
OTHER = {"x-visitor": "b" * 24}


@pytest.fixture(scope="module")
def photos(open_shared):
    return open_shared(make_photos)


def test_only_the_collection_s_images_are_served(folder, home):
    (folder / "diary.txt").write_text("private")
    scene(COLOURS["red"]).save(folder / ".hidden.png")
    client = client_for(Collection.open(folder))
    assert client.get("/api/save", params={"id": START}).content == (folder / START).read_bytes()
    for name in ("diary.txt", ".hidden.png", "../home/dialogues.sqlite", str(folder / START)):
        for route in ("thumbnail", "image", "save"):
            assert client.get(f"/api/{route}", params={"id": name}).status_code == 404
    for path in (
        f"/gradio_api/file={folder}/diary.txt",
        "/ui/%2e%2e/web/gate.py",
        "/gradio_api/upload",
    ):
        assert client.get(path).status_code == 404
    (folder / START).write_text("private")
    assert client.get("/api/save", params={"id": START}).status_code == 404
    assert client.get("/api/collection", headers={"host": "elsewhere.test"}).status_code == 403


@on_both_databases
def test_a_shared_link_is_continued_in_a_copy(photos):
    client = client_for(photos)
    mine = act(client, begin(client), "say", text="blue")
    theirs = act(client, mine, "say", OTHER, text="green")
    assert theirs["id"] != mine["id"]
    assert client.get(f"/api/dialogues/{mine['id']}").json() == mine


def test_the_search_page_s_routes_work_with_no_server(photos):
    service = SearchService(photos, [], StudyRegistry(), public=False)
    client = TestClient(search_app(service), headers=VISITOR)
    view = act(client, begin(client), "say", text="blue")
    assert view["results"][0]["id"].startswith("blue/sea")
    assert client.get(view["results"][0]["thumbnail"]).headers["content-type"] == "image/jpeg"
    assert "not in the collection" in client.get("/api/info?id=nothing").json()["error"]
    assert client.get("/api/results").status_code == 404


def test_the_look_alikes_of_an_upload_can_be_pinned(photos):
    client = client_for(photos)
    view = client.post("/api/uploads", content=(photos.root / START).read_bytes()).json()
    view = act(client, act(client, view, "say", text="blue"), "around")
    assert view["reference"]["upload"]
    assert [pin["id"].split("/")[0] for pin in view["pins"]][:3] == ["red"] * 3
    assert len(view["pins"]) == 5


def test_copies_stack_and_the_page_is_still_full(folder):
    for number in range(9):
        Image.open(folder / "blue/sea-0.png").save(
            folder / f"burst-{number}.jpg", quality=90 + number
        )
    client = client_for(Collection.open(folder))
    results = act(client, begin(client), "say", text="blue")["results"]
    assert len(results) >= 12
    assert max(len(each["stack"]) for each in results) == 9


def test_browsing_and_searching_keep_to_a_subfolder(folder):
    (folder / "red").rename(folder / "blue/red")
    (folder / "green").rename(folder / "blue-green")
    client = client_for(Collection.open(folder))
    assert client.get("/api/folders").json() == ["blue-green", "blue", "yellow"]
    assert client.get("/api/folders?folder=blue").json() == ["blue/red"]
    assert client.get("/api/browse?folder=blue").json()["total"] == 18
    view = act(client, begin(client, None), "say", text="yellow")
    view = act(client, view, "set", settings={"folder": "blue"})
    assert {each["id"].split("/")[0] for each in view["results"]} == {"blue"}


def test_the_verdict_is_the_composer_s_own_whatever_was_rejected(cirr):
    client = client_for(Collection.open(cirr), composers=[open_composer("image-only")])
    view = act(client, begin(client, None), "follow", number=100)
    (pair,) = (each for each in view["offers"] if each["asked"])
    assert (pair["place"] > 1, pair["target_picture"]["id"]) == (True, pair["target"])
    while (first := view["results"][0]["id"]) != pair["target"]:
        view = act(client, view, "reject", text=first)
    assert [each for each in view["offers"] if each["asked"]] == [pair]


@on_both_databases
def test_an_open_study_s_subsets_keep_their_targets_hidden(cirr):
    client = client_for(Collection.open(cirr))
    study = Study.create("pilot", dataset=cirr, pairs=1)
    (item,) = study.design.items
    view = act(client, begin(client, item.candidates[0]), "around", text=item.reference)
    assert (view["offers"], view["subset"]["edges"], view["subset"]["withheld"]) == ([], [], True)
    assert "error" in act(client, view, "follow", number=item.id)
    study.close()
    assert len(act(client, view, "follow", number=item.id)["subset"]["loop"]) == 6


@on_both_databases
def test_nothing_that_reaches_a_participant_names_a_pair_or_an_image(cirr):
    client = client_for(Collection.open(cirr))
    Study.create("pilot", dataset=cirr, pairs=6, completion_code="THE-CODE")
    arrival = {"participant": "p", "consent": True}
    state = client.post("/api/judge/state?study=pilot", json=arrival).json()
    assert set(state) == {
        "stage",
        "token",
        "ahead",
        "sentence",
        "done",
        "total",
        "practice",
        "instructions",
    }
    picture = client.get(f"/api/judge/picture/{state['token']}/1?study=pilot")
    assert not {"etag", "last-modified", "content-disposition"} & set(picture.headers)
    assert "img0" not in json.dumps(state)
    answer = {"token": state["token"], "position": 6}
    assert client.post("/api/judge/answer?study=pilot", json=answer).status_code == 422
    for _ in range(2):
        following = client.post(
            "/api/judge/answer?study=pilot", json=answer | {"position": 2}
        ).json()
        assert (following["token"], following["done"]) == (state["ahead"], 1)


@on_both_databases
def test_results_need_the_secret(cirr):
    client = client_for(Collection.open(cirr))
    judge(Study.create("pilot", dataset=cirr, pairs=6), "p")
    for route in ("?composer=0&", "/export?format=csv&", "/picture?id=dev-0-0-img0&"):
        for secret, status in (("", 403), ("open", 403), ("open%20sesame", 200)):
            response = client.get(f"/api/results{route}study=pilot", headers={"x-secret": secret})
            assert response.status_code == status
    assert (
        client.post("/api/results/withdraw?study=pilot", json={"participant": "p"}).status_code
        == 403
    )


def test_a_study_on_a_wiped_disk_says_that_it_is_not_kept(cirr):
    Study.create("pilot", dataset=cirr, pairs=6)
    client = client_for(Collection.open(cirr), wiped=True)
    state = client.post("/api/judge/state?study=pilot", json={"participant": "p"}).json()
    assert "takes no answers" in state["reason"]


@on_both_databases
def test_public_limits_refuse_clearly(photos):
    client = client_for(photos, public=True, turns=1, per_visitor=2)
    view = begin(client)
    assert "300 characters" in act(client, view, "say", text="a" * 301)["error"]
    assert "too large" in act(client, view, "say", text="a" * 200_000)["error"]
    view = act(client, view, "say", text="blue")
    view = act(client, view, "pick", text=id_for(client, "blue/sea-0.png"))
    assert "1 turns" in act(client, view, "say", text="snow")["error"]
    assert "10 MB" in client.post("/api/uploads", content=bytes(10_000_001)).json()["error"]
    huge = encoded(Image.new("1", (8000, 8000)), "PNG")
    assert "50 megapixels" in client.post("/api/uploads", content=huge).json()["error"]
    assert "not an image" in client.post("/api/uploads", content=b"<svg/>").json()["error"]
    assert "not on offer" in act(client, view, "set", settings={"composer": "/tmp"})["error"]
    assert client.post("/api/training").status_code == 403
    assert client.post("/api/closer-look").status_code == 403
    begin(client)
    assert "2 dialogues" in begin(client)["error"]
    client.service.queue = Queue(1)
    with client.service.queue.turn():
        assert "queue is full" in act(client, view, "undo")["error"]


def test_in_public_uploads_expire_but_the_owner_s_dialogues_do_not(photos, home):
    own = begin(client_for(photos))
    brief = client_for(photos, public=True, lifetime=-1)
    assert (
        "expired" in brief.post("/api/uploads", content=encoded(scene(COLOURS["red"]), "PNG")).text
    )
    client = client_for(photos, public=True, stored=2)
    views = [begin(client) for _ in range(3)]
    statuses = [client.get(f"/api/dialogues/{view['id']}").status_code for view in [own, *views]]
    assert statuses == [200, 404, 200, 200]
    assert (
        not sqlite3.connect(home / "dialogues.sqlite").execute("SELECT * FROM uploads").fetchall()
    )


@on_both_databases
def test_in_public_nothing_tells_of_the_server_or_of_others(folder):
    exif = Image.Exif()
    exif[0x010F] = "SecretCam"
    scene(COLOURS["red"]).save(folder / "tagged.jpg", exif=exif)
    photos = Collection.open(folder)
    client = client_for(photos, public=True)
    six = [id_for(client, name) for name in photos.subset_around(START)]
    saved = client.get("/api/save", params={"id": id_for(client, "tagged.jpg")}).raise_for_status()
    assert b"SecretCam" not in saved.content
    assert str(folder) not in client.get(f"/api/dialogues/{begin(client)['id']}/export").text
    client.post(
        "/api/pairs", json={"members": six, "reference": six[0], "target": six[1], "sentence": "a"}
    )
    assert [client.get("/api/pairs", headers=who).json()["count"] for who in (VISITOR, OTHER)] == [
        1,
        0,
    ]


@pytest.mark.parametrize(
    "path", ["/", "/ui/common/base.css", f"/api/thumbnail?id={START}", "/judge"]
)
def test_a_password_covers_everything(photos, path):
    client = client_for(photos, auth="ann:pass:word")
    logins = [None, ("ann", "pass"), ("ann", "pass:word")]
    assert [client.get(path, auth=login).status_code for login in logins] == [401, 401, 200]
