"""What the Search page is told of a dialogue stays true when its features are combined."""

import threading

import pytest

from cirplant_core import Collection
from tests.core.images.test_images import encoded
from tests.support.fakes import COLOURS, PLACES, scene
from tests.support.library import make_library, put
from tests.support.postgres import on_both_databases
from tests.support.web import act, begin, chips, client_for, drop

pytestmark = pytest.mark.usefixtures("share_photos")

OTHER = {"x-visitor": "b" * 24}


@pytest.fixture
def client(photos):
    return client_for(photos)


def shown(view):
    return [each["id"] for each in view["results"]]


def turns(view):
    return [(turn["sentence"], turn["tapped"]) for turn in view["trail"]]


def tap(client, view):
    return act(client, view, "choose", text=view["suggestions"][0]["text"])


def test_pointing_keeps_taps_as_taps_and_removed_chips_removed(client):
    tapped = act(client, begin(client), "say", text="snow, a ball")
    for phrase in ("green", "hat"):
        tapped = act(client, tapped, "choose", text=phrase)
    tapped = drop(client, tapped, "a ball")
    pointed = act(client, tapped, "point", box=[0, 0, 1, 0.5])
    assert (turns(pointed), chips(pointed)) == (turns(tapped), chips(tapped))
    assert pointed["branches"] == []
    assert chips(act(client, pointed, "say", text="a kite")) == [*chips(tapped), "a kite"]


def test_an_empty_sentence_after_a_tap_changes_nothing(client):
    tapped = tap(client, act(client, begin(client), "say", text="snow"))
    assert act(client, tapped, "say", text=" ") == tapped


def test_a_tap_whose_chip_is_removed_no_longer_counts(client):
    start = begin(client)
    tapped = tap(client, start)
    removed = drop(client, tapped, chips(tapped)[0])
    assert (chips(removed), shown(removed)) == ([], shown(start))

    said = act(client, begin(client), "say", text="snow")
    tapped = tap(client, said)
    removed = drop(client, tapped, chips(tapped)[1])
    assert (removed["trail"][-1]["removed"], shown(removed)) == (True, shown(said))
    assert chips(drop(client, removed, "snow")) == []


def test_removing_every_word_leaves_the_sentence_s_place(library):
    client = client_for(library)
    view = act(client, begin(client, None), "say", text="snow in Paris")
    view = act(client, view, "choose", text="green")
    view = drop(client, drop(client, view, "snow"), "green")
    assert (chips(view), view["filters"]["place"], len(shown(view))) == ([], "Paris", 3)


def test_a_corrected_sentence_is_never_shown_spelt_out(client):
    view = act(client, begin(client), "say", text="change: two of them; remove: snow")
    assert view["sentence"] == view["trail"][0]["sentence"] == "two of them, no snow"
    assert chips(act(client, view, "reword", text=view["sentence"])) == chips(view)


def test_undo_restores_the_pages_that_none_of_these_brought(client):
    view = act(client, begin(client), "say", text="snow")
    declined = act(client, view, "decline", passed=[each["text"] for each in view["suggestions"]])
    assert declined["declined"] == view["results"]
    assert set(shown(declined)).isdisjoint(shown(view))
    undone = act(client, act(client, declined, "reject", text=shown(view)[0]), "undo")
    assert (undone["declined"], shown(undone)) == (view["results"], shown(declined))
    undone = act(client, undone, "undo")
    assert (shown(undone), undone["suggestions"]) == (shown(view), view["suggestions"])


@on_both_databases
def test_a_link_shows_the_dialogue_as_it_stood(client):
    view = act(client, begin(client), "say", text="blue")
    own = f"/api/dialogues/{view['id']}"
    copy = client.post(f"{own}/snapshots?version={view['version']}").json()["id"]
    private = encoded(scene(COLOURS["green"]), "PNG")
    later = client.post(f"/api/uploads?dialogue={view['id']}", content=private).json()
    act(client, later, "around", text="red/sea-1.png")

    address = f"{own}?step={view['step']}&version={view['version']}"
    assert client.get(address, headers=OTHER).json() == view
    assert client.get(f"/api/dialogues/{copy}", headers=OTHER).json() == view | {"id": copy}
    assert client.get(address).json()["later"][0]["picture"]["upload"]
    theirs = act(client, view, "say", OTHER, text="green")
    assert (theirs["branches"], theirs["later"], theirs["pins"]) == ([], [], [])
    for id in (copy, theirs["id"]):
        upload = later["reference"]["image"].replace(view["id"], id)
        assert client.get(upload).status_code == 404
    assert act(client, view | {"id": copy}, "say", text="red")["id"] != copy


def test_undo_from_a_turn_that_is_not_the_latest_is_refused(client):
    first = act(client, begin(client), "say", text="blue")
    latest = act(client, first, "pick", text=shown(first)[0])
    assert "Another window" in act(client, latest | {"step": first["step"]}, "undo")["error"]


def test_dates_and_places_said_during_indexing_count_once_their_pictures_come(tmp_path):
    folder = make_library(tmp_path / "library")
    gate = threading.Event()
    with Collection.open(folder, progress=lambda now: gate.wait(99), wait=False) as library:
        client = client_for(library)
        view = act(client, begin(client, None), "say", text="blue in Paris in 2019")
        gate.set()
        assert view["filters"]["period"] == view["filters"]["place"] == ""
        library.wait()
        view = client.get(f"/api/dialogues/{view['id']}").json()
        assert (shown(view), view["notices"]) == (["paris/louvre.jpg", "paris/tower.jpg"], [])
        view = act(client, view, "set", settings={"when": {}})
        assert (view["filters"]["period"], len(shown(view))) == ("", 3)

        view = act(client, view, "reword", text="red in 2024")
        assert "no picture has such a date" in view["notices"][0]
        put(folder / "new.jpg", taken="2024:01:01 10:00:00")
        library.refresh()
        assert shown(client.get(f"/api/dialogues/{view['id']}").json()) == ["new.jpg"]


def test_the_end_of_the_good_matches_is_marked_only_where_it_is_clear(folder):
    for path in sorted(folder.glob("*/snow-*"))[2:] + sorted(folder.glob("*/sea-*")):
        path.unlink()
    client = client_for(Collection.open(folder))
    marks = [act(client, begin(client, None), "say", text=text) for text in ("snow", "zebra")]
    assert [view["good_matches"] for view in marks] == [2, None]


def test_a_copied_link_holds_nothing_that_was_taken_back(client):
    view = act(client, act(client, begin(client), "say", text="a secret"), "reword", text="blue")
    branch = act(client, view, "say", text="another secret")
    view = act(client, act(client, branch, "go", number=view["step"]), "say", text="snow")
    private = encoded(scene(COLOURS["green"]), "PNG")
    uploaded = client.post(f"/api/uploads?dialogue={view['id']}", content=private).json()
    view = act(client, uploaded, "undo")
    address = f"/api/dialogues/{view['id']}/snapshots?version={view['version']}&step={view['step']}"
    copy = client.post(address).json()["id"]

    theirs = client.get(f"/api/dialogues/{copy}", headers=OTHER).json()
    assert (turns(theirs), shown(theirs)) == (turns(view), shown(view))
    assert not theirs["can_redo"]
    assert client.get(uploaded["reference"]["image"].replace(view["id"], copy)).status_code == 404
    assert "secret" not in str(client.service.open(copy).history.entries)


def test_not_this_on_one_frame_leaves_its_look_alikes(folder):
    for number in range(3):
        scene(COLOURS["green"], seed=7, size=(64 + number, 64)).save(folder / f"frame-{number}.png")
    client = client_for(Collection.open(folder))
    view = act(client, begin(client, None), "say", text="green")

    def frames(view):
        tiles = [each for top in view["results"] for each in (top, *top["stack"])]
        return {each["id"] for each in tiles if each["id"].startswith("frame")}

    assert len(frames(view)) == 3
    alone = act(client, view, "reject", text="frame-1.png", alone=True)
    assert frames(alone) == {"frame-0.png", "frame-2.png"}
    assert frames(act(client, act(client, alone, "undo"), "reject", text="frame-1.png")) == set()


def test_the_numbers_are_those_of_the_tiles(folder):
    for name in ("green snow.png", "green snow again.png"):
        scene(COLOURS["green"], PLACES["snow"]).save(folder / name)
    client = client_for(Collection.open(folder))
    view = act(client, begin(client, None), "say", text="green snow")
    assert view["results"][0]["stack"]
    assert act(client, view, "say", text="like 2")["reference"]["id"] == shown(view)[1]
