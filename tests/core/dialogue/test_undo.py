"""Going back and undoing, as the page does them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.core.dialogue.test_dialogue import START
from tests.core.images.test_images import encoded
from tests.support.fakes import COLOURS, scene
from tests.support.web import act, begin, chips, client_for, drop

pytestmark = pytest.mark.usefixtures("share_photos")


@pytest.fixture
def client(photos):
    return client_for(photos)


def shown(view):
    return [each["id"] for each in view["results"]]


def walk(client, *sentences):
    """Say each, picking the first result in between."""
    view = act(client, begin(client), "say", text=sentences[0])
    for sentence in sentences[1:]:
        view = act(client, act(client, view, "pick", text=shown(view)[0]), "say", text=sentence)
    return view


def said(view):
    return [turn["sentence"] for turn in view["trail"]]


def test_going_back_deletes_nothing(client):
    end = walk(client, "blue", "snow", "green")
    back = act(client, end, "go", number=end["trail"][0]["step"])
    assert [turn["sentence"] for turn in back["later"]] == ["snow", "green"]
    again = act(client, back, "go", number=back["later"][-1]["step"])
    assert (said(again), shown(again)) == (["blue", "snow", "green"], shown(end))


COMMANDS = ["say", "pick", "reject", "like", "drop", "around", "unpin", "go", "set"]


def command_for(view, do, number):
    """Fields for a command that makes sense where the view stands, or None."""

    def one(options, field):
        return {field: options[number % len(options)]} if options else None

    stops = [each["step"] for each in view["trail"][:-1] + view["branches"]]
    return {
        "say": one([s for s in ("blue", "no red", "snow") if s != view["sentence"]], "text"),
        "drop": one([chip["key"] for chip in view["chips"]], "key"),
        "go": one(stops, "number"),
        "set": one([{"weight": 0.3}, {"composer": "text-only"}, {"folder": "red"}], "settings"),
        "unpin": {},
    }.get(do, one(shown(view), "text"))


@pytest.mark.slow
@settings(max_examples=12)
@given(st.lists(st.tuples(st.sampled_from(COMMANDS), st.integers(0, 5)), min_size=3, max_size=7))
def test_undo_and_redo_retrace_every_view(client, commands):
    def seen(view):
        return {key: value for key, value in view.items() if key not in ("version", "can_redo")}

    views = [walk(client, "green", "night")]
    for do, number in commands:
        if (fields := command_for(views[-1], do, number)) is not None:
            after = act(client, views[-1], do, **fields)
            views += [after] if after["version"] > views[-1]["version"] else []
    view = views[-1]
    for move, expected in (("undo", views[-2::-1]), ("redo", views[1:])):
        for each in expected:
            assert seen(view := act(client, view, move)) == seen(each)
    assert not view["can_redo"]


def test_a_chip_removed_on_one_branch_stays_on_the_others(client):
    end = walk(client, "blue", "snow", "night")
    middle = drop(client, act(client, end, "go", number=end["trail"][1]["step"]), "blue")
    other = act(client, middle, "reword", text="sea")
    assert chips(other) == ["sea"]
    back = act(client, other, "go", number=end["step"])
    assert (chips(back), shown(back)) == (chips(end), shown(end))


def test_not_this_holds_after_going_back(client):
    end = walk(client, "blue", "snow")
    unwanted = shown(end)[0]
    back = act(client, act(client, end, "reject", text=unwanted), "go", number=1)
    assert chips(back, "unlike") == ["not this"]
    assert unwanted not in shown(act(client, back, "say", text="snow"))


def test_a_second_tab_branches_from_what_it_shows(client):
    stale = act(client, begin(client), "say", text="blue")
    moved = act(client, act(client, stale, "pick", text=shown(stale)[0]), "say", text="snow")
    second = act(client, stale, "say", text="green")
    assert (second["reference"]["id"], said(second)) == (START, ["blue", "green"])
    assert [branch["sentences"] for branch in second["branches"]] == [["blue", "snow"]]
    assert "Another window" in act(client, moved, "undo")["error"]
    assert "Another window" in act(client, moved, "say", text="go back")["error"]
    assert said(act(client, moved, "more")) == ["blue", "snow"]


def test_a_repeated_request_counts_once(client):
    view = act(client, begin(client), "say", text="blue")
    first, second = (act(client, view, "pick", text=shown(view)[0]) for _ in range(2))
    assert first == second
    assert said(act(client, second, "undo")) == ["blue"]


@pytest.mark.slow
def test_other_branches_are_all_the_real_ones_and_only_those(client):
    view = act(client, act(client, begin(client), "say", text="a typo"), "reword", text="blue")
    for name in shown(view)[:3]:
        view = act(client, act(client, view, "pick", text=name), "undo")
    assert view["branches"] == view["later"] == []
    for name in shown(view):
        view = act(client, act(client, view, "pick", text=name), "go", number=view["step"])
    assert [end["picture"]["id"] for end in view["later"] + view["branches"]] == shown(view)[::-1]


def test_a_removal_holds_past_the_turns_that_are_remembered(client):
    view = walk(client, "no red, blue", *["sea", "night"] * 5)
    assert chips(view, "avoid") == ["no red"]
    assert "blue" not in chips(view)
    pages = shown(view), shown(drop(client, view, "no red"))
    held, forgotten = (sum(name.startswith("red/") for name in page) for page in pages)
    assert held <= 1 < forgotten


def test_open_results_stay_open_and_more_ends_where_the_pictures_do(client):
    for view in (begin(client), act(client, begin(client), "say", text="blue")):
        view = act(client, view, "more")
        assert (view["count"], view["has_more"]) == (24, True)
        rejecting = act(client, view, "reject", text=shown(view)[0])
        view = act(client, rejecting, "undo")
        assert rejecting["count"] == view["count"] == 24
        view = act(client, view, "more")
        assert not view["has_more"]
        view = act(client, view, "set", settings={"folder": "blue"})
        assert (view["count"], view["has_more"]) == (9, False)


def test_an_upload_in_mid_dialogue_is_a_turn(client):
    view = walk(client, "blue")
    for colour in ("green", "yellow"):
        place = {"dialogue": view["id"], "step": view["step"]}
        upload = encoded(scene(COLOURS[colour]), "PNG")
        view = client.post("/api/uploads", params=place, content=upload).json()
        assert shown(view)[0].startswith(colour)
    pictures = {client.get(f"/{turn['picture']['image']}").content for turn in view["trail"]}
    assert (len(pictures), said(view)) == (3, ["blue", None, None])
    assert shown(act(client, view, "undo"))[0].startswith("green")
