"""What the page is told of why its pictures rank as they do, and of where a chip fits."""

import pytest

from demo.web.limits import Queue
from tests.support.fakes import SPOTS, make_spotted_photos
from tests.support.web import act, begin, client_for, id_for


@pytest.fixture(scope="module")
def spotted(open_shared):
    with open_shared(make_spotted_photos, model="parted") as collection:
        yield collection


@pytest.fixture
def client(spotted):
    return client_for(spotted)


def ask(client, route, view, **fields):
    position = {"dialogue": view["id"], "step": view["step"], "version": view["version"]}
    return client.post(f"/api/{route}", json=position | fields)


def reasons(client, view, ids, **fields):
    return ask(client, "reasons", view, ids=ids, **fields).json()


def marks(client, view):
    return ask(client, "marks", view, key=view["chips"][-1]["key"]).json()


def search(client, text, reference="plain-0.png"):
    return act(client, begin(client, reference), "say", text=text)


def shown(view):
    return [each["id"] for top in view["results"] for each in (top, *top.get("stack", []))]


def lies_on(box, side):
    left, top, right, bottom = SPOTS[side]
    return left < (box[0] + box[2]) / 2 < right and top < (box[1] + box[3]) / 2 < bottom


def test_a_chip_is_a_reason_with_its_key_and_its_place(client):
    view = search(client, "red")
    first = reasons(client, view, ["red-left.png"])["red-left.png"][0]
    assert (first["text"], first["chip"]) == ("red", view["chips"][0]["key"])
    assert first["gain"] > 0
    assert lies_on(first["box"], "left")


def test_a_chip_marks_every_result_and_the_next_page_too(client):
    view = act(client, search(client, "red"), "more")
    boxes = marks(client, view)
    assert len(boxes) > 12
    assert set(boxes) == set(shown(view))
    assert all(lies_on(boxes[f"red-{side}.png"], side) for side in SPOTS)


def test_the_answer_is_about_the_view_that_asks_whatever_another_tab_did(client):
    view = search(client, "red")
    before = reasons(client, view, ["red-left.png"]), marks(client, view)
    pinned = act(client, view, "pin", ids=["red-left.png", "blue-top.png"])
    dropped = act(client, pinned, "drop", key=view["chips"][0]["key"])
    latest = act(client, dropped, "say", text="blue")
    assert (reasons(client, view, ["red-left.png"]), marks(client, view)) == before
    texts = [each["text"] for each in reasons(client, latest, ["red-left.png"])["red-left.png"]]
    assert "blue" in texts
    assert "red" not in texts


def test_asking_leaves_the_dialogue_as_it_was(client):
    liked = act(client, search(client, "red"), "like", text="blue-top.png")
    view = act(client, liked, "pin", ids=["red-left.png", "green-top.png"])
    assert reasons(client, view, shown(view), for_compare=True)
    assert client.get(f"/api/dialogues/{view['id']}").json() == view


def test_compare_is_explained_by_what_ranks_it_and_so_without_a_second_picture(client):
    pins = ["red-left.png", "blue-left.png", "blue-right.png", "green-top.png"]
    liked = act(client, search(client, "red"), "like", text="blue-top.png")
    view = act(client, liked, "pin", ids=pins)

    def topics(by_id):
        return {reason["topic"] for each in by_id.values() for reason in each}

    compared = reasons(client, view, pins, for_compare=True)
    assert "looks like your second picture" in topics(reasons(client, view, pins))
    assert "looks like your second picture" not in topics(compared)
    by_total = sorted(pins, key=lambda name: -sum(each["gain"] for each in compared[name]))
    assert by_total == [each["id"] for each in view["standings"][0]["ranks"]]


def test_what_is_not_among_the_results_has_no_explanation(client):
    view = act(client, search(client, "red"), "reject", text="red-top.png", alone=True)
    asked = ["plain-0.png", "red-top.png", "nothing.png", shown(view)[0]]
    assert list(reasons(client, view, asked)) == asked[-1:]
    assert ask(client, "marks", view, key="no such chip").json() == {}


def test_a_model_without_parts_says_so_and_marks_nothing(client, photos):
    plain = client_for(photos)
    assert client.get("/api/collection").json()["has_parts"]
    assert not plain.get("/api/collection").json()["has_parts"]
    assert marks(plain, search(plain, "red", "blue/sea-0.png")) == {}


def test_a_public_server_answers_only_to_and_with_anonymous_ids(spotted):
    client = client_for(spotted, public=True)
    view = search(client, "red")
    hidden = id_for(client, "red-left.png")
    assert list(reasons(client, view, ["red-left.png", hidden])) == [hidden]
    assert lies_on(marks(client, view)[hidden], "left")
    assert ".png" not in str(marks(client, view))


def test_requests_keep_to_the_limits(spotted):
    client = client_for(spotted, public=True)
    view = search(client, "red")
    assert ask(client, "reasons", view, ids=shown(view)[:9]).status_code == 422
    assert ask(client, "reasons", view | {"id": "gone"}, ids=[]).status_code == 404
    assert ask(client, "reasons", view | {"step": 99}, ids=[]).status_code == 400
    client.service.queue = Queue(0)
    assert ask(client, "reasons", view, ids=[]).status_code == 503
    assert ask(client, "marks", view, key="").status_code == 503
