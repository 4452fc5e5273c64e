"""Folders whose names are not UTF-8, and a watcher that cannot watch."""

import os
import sys
from types import SimpleNamespace

import psutil
import pytest
import watchfiles

from cirplant_core import CirplantError, Collection, Searcher
from cirplant_core.collection.folders import watcher
from tests.support.library import put
from tests.support.servers import until
from tests.support.web import act, begin, client_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Others allow no such names.")
LATIN = os.fsdecode(b"caf\xe9")


@pytest.mark.parametrize("names", [[LATIN], [f"{LATIN}/photos"], [LATIN, "plain"]])
def test_the_app_works_in_a_folder_whose_name_is_not_utf_8(tmp_path, names, cli):
    for name in names:
        put(tmp_path / name / "a.jpg", "red")
        put(tmp_path / name / "b.jpg", "blue")
        (tmp_path / name / "empty.jpg").touch()
    photos = Collection.open([tmp_path / name for name in names])
    client = client_for(photos)
    first, second = photos.ids[:2]
    assert client.get("/api/collection").json()["name"].startswith(("caf\\xe9", "photos"))
    view = act(client, begin(client, first), "say", text="blue")
    view = act(client, view, "pick", text=second)
    for route in ("browse", "folders", "left-out", "shortlist", "pairs"):
        assert client.get(f"/api/{route}").status_code == 200
    assert client.get("/api/image", params={"id": first}).status_code == 200
    assert client.get("/api/image", params={"id": "absent.jpg"}).status_code in (400, 404)
    (tmp_path / "talk.json").write_bytes(client.get(f"/api/dialogues/{view['id']}/export").content)
    assert '"pairs": 1' in cli("evaluate", tmp_path / "talk.json", "--json").out
    with pytest.raises(CirplantError) as raised:
        Searcher(photos).search(photos.path(first).with_name("gone.jpg"), "blue")
    assert b"caf" in str(raised.value).encode()


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["name", "library"])
def test_a_watcher_that_fails_says_so_and_still_follows(tmp_path, monkeypatch, caplog, fault):
    folder = put(tmp_path / (LATIN if fault == "name" else "plain") / "photos/a.jpg").parent
    monkeypatch.setattr(watcher, "FOLDER_POLL_MS", 50)
    if fault == "library":
        monkeypatch.setattr(watchfiles, "watch", None)
    with Collection.open(folder) as photos:
        photos.updater.watch()
        until(lambda: "cannot be watched" in caplog.text, 30)
        put(folder / "b.jpg")
        until(lambda: "b.jpg" in photos, 30)


@pytest.mark.slow
def test_a_network_drive_is_followed_though_it_sends_no_events(tmp_path, monkeypatch):
    folder = put(tmp_path / "nas/photos/a.jpg").parent
    kinds = [("/", "ext4"), (str(folder.parent), "autofs"), (str(folder.parent), "nfs4")]
    mounts = [SimpleNamespace(mountpoint=point, fstype=kind) for point, kind in kinds]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    monkeypatch.setattr(watcher, "FOLDER_POLL_MS", 50)
    monkeypatch.setattr(watchfiles, "watch", lambda *_, stop_event, **__: iter(stop_event.wait, 1))
    with Collection.open(folder) as photos:
        photos.updater.watch()
        put(folder / "b.jpg")
        until(lambda: "b.jpg" in photos, 30)
