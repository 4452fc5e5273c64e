"""Strangers learn nothing of when and where a photo was taken, unless its owner says so."""

import io
import json
import zipfile
from datetime import datetime

import pytest
from PIL import Image
from PIL.ExifTags import IFD

from cirplant_core import Collection
from tests.support.labelled import MARTA, make_labelled
from tests.support.servers import VISITOR
from tests.support.web import act, begin, client_for


def test_a_public_server_neither_shows_nor_filters_by_them(library):
    private = client_for(library)
    own = act(private, begin(private, "paris/tower.jpg"), "say", text="same place, the same day")
    assert own["count"] == 1
    client = client_for(library, public=True)
    asked = act(client, begin(client, "rome.jpg"), "say", text="blue in Paris in 2019")
    linked = client.get(f"/api/dialogues/{own['id']}").json()
    assert (asked["count"], linked["count"]) == (8, 8)
    browsed = client.get("/api/browse").json()
    assert [tile["id"] for tile in browsed["tiles"]] == sorted(map(library.hash_of, library.ids))
    routes = ("filters", f"info?id={library.hash_of('rome.jpg')}")
    others = [client.get(f"/api/{route}").raise_for_status().json() for route in routes]
    told = json.dumps([asked, linked, browsed, others])
    assert not [word for word in ("France", "Italy", "Jul", "2020-", "Canon") if word in told]
    assert client.get("/api/browse?place=Paris").status_code == 403
    assert "off" in act(client, asked, "set", settings={"place": "Paris"})["error"]


def test_labels_are_just_as_private(cli, tmp_path):
    photos = Collection.open(make_labelled(tmp_path / "labelled"))
    private = client_for(photos)
    own = act(private, begin(private, "2020/g.jpg"), "say", text="Marta")
    assert {tile["id"] for tile in own["results"][:4]} == MARTA
    client = client_for(photos, public=True)
    hers = photos.hash_of("2019/a.jpg")
    routes = (f"dialogues/{own['id']}", "completions?text=Mar", f"info?id={hers}")
    linked, *others = (client.get(f"/api/{route}").raise_for_status().json() for route in routes)
    assert {photos.find(tile["id"]) for tile in linked["results"][:4]} != MARTA
    assert "Kowalska" not in json.dumps([linked, others])
    for flags, name, people in (
        ((), f"{hers}.jpg", []),
        (("--dates-and-places",), "2019/a.jpg", ["Marta Kowalska"]),
    ):
        cli("space", photos.root, "--out", out := tmp_path / f"space{len(flags)}", *flags)
        assert Collection.open(out / "collection").info(name).people == people


def test_the_owner_can_turn_them_on(library):
    client = client_for(library, public=True, dates_and_places=True)
    facts = client.get("/api/info?id=rome.jpg").json()["facts"]
    assert facts == ["29 February 2020, 09:00", "Rome, Lazio, Italy"]


def test_a_space_holds_them_only_if_asked_and_then_only_the_town(library, cli, tmp_path):
    def built(name, *flags):
        cli("space", library.root, "--out", out := tmp_path / f"space{len(flags)}", *flags)
        setting = json.loads((out / "space.json").read_text())["CIRPLANT_DATES_AND_PLACES"]
        return setting, Collection.open(out / "collection").info(name)

    setting, info = built(f"{library.hash_of('paris/tower.jpg')}.jpg")
    assert (setting, info.taken, info.latitude, info.camera) == ("0", None, None, None)
    setting, info = built("paris/tower.jpg", "--dates-and-places")
    original = library.info("paris/tower.jpg")
    assert (setting, info.taken, info.place) == ("1", datetime(2019, 7, 4, 10, 15), original.place)
    assert abs(info.longitude - original.longitude) > 0.01


@pytest.mark.parametrize(
    ("options", "originals"),
    [
        ({}, True),
        ({"dates_and_places": False}, False),
        ({"public": True, "dates_and_places": True}, False),
    ],
)
def test_no_download_holds_a_position_while_they_are_off(library, options, originals):
    client, name = client_for(library, **options), "paris/tower.jpg"
    client.post("/api/shortlist", json={"id": name, "starred": True})
    zipped = client.get("/api/shortlist/zip", params={"visitor": VISITOR["x-visitor"]}).content
    files = [client.get("/api/save", params={"id": name}).content]
    files.append(zipfile.ZipFile(io.BytesIO(zipped)).read(name))
    positions = [Image.open(io.BytesIO(each)).getexif().get_ifd(IFD.GPSInfo) for each in files]
    assert list(map(bool, positions)) == [originals] * 2
