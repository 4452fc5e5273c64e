"""What the Search page is told of a dialogue stays true when its features are combined."""

import threading

import pytest

from cirplant_core import Collection
from tests.core.images.test_images import encoded
from tests.support.fakes import COLOURS, scene
from tests.support.library import make_library, put
from tests.support.postgres import on_both_databases
from tests.support.web import act, begin, client_for

OTHER = {"x-visitor": "b" * 24}


@pytest.fixture
def client(photos):
    return client_for(photos)


def shown(view):
    return [each["id"] for each in view["results"]]


def turns(view):
    return [(turn["sentence"], turn["tapped"]) for turn in view["trail"]]


def notes(view):
    return [note["text"] for note in view["notes"]]


def tap(client, view):
    return act(client, view, "choose", text=view["suggestions"][0]["text"])


def forget(client, view, text):
    (key,) = (note["key"] for note in view["notes"] if note["text"] == text)
    return act(client, view, "forget", text=key)


def test_pointing_keeps_taps_as_taps_and_removed_chips_removed(client):
    tapped = tap(client, tap(client, act(client, begin(client), "say", text="snow, a ball")))
    tapped = forget(client, tapped, "a ball")
    pointed = act(client, tapped, "point", box=[0, 0, 1, 0.5])
    assert (turns(pointed), notes(pointed)) == (turns(tapped), notes(tapped))
    assert pointed["branches"] == []
    assert notes(act(client, pointed, "say", text="a kite")) == [*notes(tapped), "a kite"]


def test_an_empty_sentence_after_a_tap_changes_nothing(client):
    tapped = tap(client, act(client, begin(client), "say", text="snow"))
    assert act(client, tapped, "say", text=" ") == tapped


def test_a_tap_whose_chip_is_removed_no_longer_counts(client):
    start = begin(client)
    tapped = tap(client, start)
    removed = forget(client, tapped, notes(tapped)[0])
    assert (turns(removed), shown(removed)) == (turns(start), shown(start))

    said = act(client, removed, "say", text="snow")
    tapped = tap(client, said)
    removed = forget(client, tapped, notes(tapped)[1])
    assert (removed["trail"][-1]["removed"], shown(removed)) == (True, shown(said))
    assert turns(forget(client, removed, "snow")) == turns(start)


def test_removing_every_word_leaves_the_sentence_s_place(library):
    client = client_for(library)
    view = act(client, begin(client, None), "say", text="snow in Paris")
    view = act(client, view, "choose", text="green")
    view = forget(client, forget(client, view, "snow"), "green")
    assert (notes(view), view["filters"]["place"], len(shown(view))) == ([], "Paris", 3)


def test_a_corrected_sentence_is_never_shown_spelt_out(client):
    view = act(client, begin(client), "say", text="change: two of them; remove: snow")
    assert view["sentence"] == view["trail"][0]["sentence"] == "two of them, no snow"
    assert act(client, view, "say", text=view["sentence"])["version"] == view["version"]


def test_undo_restores_the_pages_that_none_of_these_brought(client):
    view = act(client, begin(client), "say", text="snow")
    declined = act(client, view, "decline", passed=[each["text"] for each in view["suggestions"]])
    assert (declined["passed_over"], shown(declined)[:12]) == (12, shown(view))
    undone = act(client, act(client, declined, "reject", text=shown(view)[0]), "undo")
    assert (undone["passed_over"], shown(undone)) == (12, shown(declined))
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

        view = act(client, view, "say", text="red in 2024")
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
