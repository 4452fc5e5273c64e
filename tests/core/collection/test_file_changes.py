"""Several folders, drives that come and go, and files that change while the app runs."""

import random
import shutil
import threading
from functools import partial

import pytest

from cirplant_core import CirplantError, Collection, Composer, Dialogue, Searcher, images
from cirplant_core.background import Job
from cirplant_core.collection.folders import watcher
from tests.support import cameras
from tests.support.fakes import COLOURS, FakeEncoder, scene
from tests.support.library import put
from tests.support.servers import until
from tests.support.web import act, begin, client_for


@pytest.fixture
def two(tmp_path):
    put(tmp_path / "new/a.jpg", "red")
    put(tmp_path / "new/both.jpg", "yellow")
    put(tmp_path / "drive/old/2009/b.jpg", "blue")
    put(tmp_path / "drive/old/both.jpg", "green")
    return [tmp_path / "new", tmp_path / "drive/old"]


def test_several_folders_are_one_collection_in_any_order(two):
    photos = Collection.open(two)
    assert photos.ids == ["new/a.jpg", "new/both.jpg", "old/2009/b.jpg", "old/both.jpg"]
    assert Collection.open([*two[::-1], two[0]]).key == photos.key
    assert Collection.open(two[:1]).ids == ["a.jpg", "both.jpg"]
    assert photos.path("2009/b.jpg") == photos.path("old/2009/b.jpg") == two[1] / "2009/b.jpg"
    with pytest.raises(CirplantError, match="folder's name"):
        photos.path("both.jpg")
    assert Searcher(photos).search(two[0] / "a.jpg", "blue")[0].id == "old/2009/b.jpg"


def test_a_folder_inside_another_or_linked_from_it_is_read_once(two):
    inner = put(two[0] / ".drive/c.jpg").parent
    (two[0] / "link").symlink_to(two[1])
    assert Collection.open([*two, inner, two[1] / "2009"]).ids == [
        *(".drive/c.jpg", "2009/b.jpg", "new/a.jpg", "new/both.jpg", "old/both.jpg")
    ]


def test_folders_of_one_name_are_told_apart(tmp_path):
    folders = [put(tmp_path / f"{at}/Pictures/x.jpg").parent for at in ("a", "b/c", "d/c")]
    assert [name.split("/")[0] for name in Collection.open(folders).ids] == [
        *("Pictures (a)", "Pictures (c) (2)", "Pictures (c) (3)")
    ]


@pytest.mark.parametrize("other", ["nowhere", "sample"])
def test_a_mistyped_folder_or_a_dataset_among_several_is_refused(two, other):
    with pytest.raises(CirplantError, match=other):
        Collection.open([two[0], other])


def test_adding_a_folder_encodes_only_that_one_and_keeps_dialogues(two):
    talk = Dialogue(Collection.open(two[0]), "a.jpg")
    photos = Collection.open(two)
    assert photos.newly_encoded == 2
    assert Dialogue.resume(photos, talk.id).reference == "new/a.jpg"


def test_a_csv_of_indexed_photos_encodes_nothing(folder, photos, tmp_path):
    table = tmp_path / "pairs.csv"
    table.write_text("reference,sentence,target\nred/sea-0.png,blue,blue/sea-0.png\n")
    pairs = Collection.open(table, images=folder)
    assert (len(pairs), pairs.newly_encoded) == (2, 0)
    assert (pairs.index.vectors(pairs.ids) == photos.index.vectors(pairs.ids)).all()


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_an_unplugged_folder_s_pictures_are_offline_and_still_found(two, mount_point_stays):
    running = Collection.open(two)
    away = two[1].rename(two[1].with_name("away"))
    if mount_point_stays:
        two[1].mkdir()
        (two[1] / ".DS_Store").touch()
    running.refresh()
    for photos in (running, Collection.open(two)):
        assert [photos.info(name).offline for name in photos.ids] == [False, False, True, True]
        client = client_for(photos)
        best = act(client, begin(client, "new/a.jpg"), "say", text="blue")["results"][0]
        assert (best["id"], best["offline"]) == ("old/2009/b.jpg", True)
        assert client.get(f"/{best['image']}").content == photos.thumbnail(best["id"])
        assert "offline" in client.get("/api/save?id=old/2009/b.jpg").json()["error"]
    searcher = Searcher(photos, WithTower())
    assert len(searcher.search("new/a.jpg")) == 1
    shutil.rmtree(two[1], ignore_errors=True)
    away.replace(two[1])
    photos.refresh()
    assert len(searcher.search("new/a.jpg")) == 3
    assert (photos.offline, photos.newly_encoded, len(photos)) == ([], 0, 4)


def test_a_renamed_picture_is_followed_by_a_page_that_still_shows_it(folder, photos):
    client = client_for(photos)
    data = (folder / "red/sea-0.png").read_bytes()
    view = begin(client)
    pair = {"reference": "red/sea-0.png", "target": "red/sea-1.png", "sentence": "other"}
    client.post("/api/pairs", json=pair | {"members": [pair["reference"], pair["target"]]})
    (folder / "red").rename(folder / "rot")
    photos.refresh()
    assert ("red/sea-0.png" in photos, photos.newly_encoded) == (False, 36)
    assert client.get(f"/{view['reference']['image']}").status_code == 200
    assert client.get("/api/save?id=red/sea-0.png").content == data
    assert act(client, view, "pick", text="red/sea-1.png")["reference"]["id"] == "rot/sea-1.png"
    export = client.get("/api/pairs/export")
    assert (export.status_code, export.headers.get("x-notice")) == (200, None)
    (folder / "rot/sea-0.png").unlink()
    photos.refresh()
    assert client.get("/api/thumbnail?id=red/sea-0.png").status_code == 404


def test_a_renamed_folder_is_dated_anew_and_not_read_again(library, monkeypatch):
    screenshot = put(library.root / "2019/10.15\u202fAM.jpg")
    library.refresh()
    (library.root / "2019").rename(library.root / "2017")
    monkeypatch.setattr(images, "read_bytes", None)
    library.refresh()
    assert library.info(f"2019/{screenshot.name}").taken.year == 2017


def test_after_any_changes_a_partial_refresh_gives_what_a_fresh_look_does(folder, photos):
    rng = random.Random(0)
    for step in range(40):
        old = rng.choice(sorted(folder.rglob("*.png")))
        new = folder / rng.choice(["", "red", "red/é", "re", "red0"]) / f"{step}.png"
        new.parent.mkdir(parents=True, exist_ok=True)
        moves_folder = step % 8 == 7 and old.parent != folder
        old, new = (old.parent, folder / f"moved{step}") if moves_folder else (old, new)
        changes = [old.unlink, partial(put, old), partial(put, new), partial(shutil.copy, old, new)]
        old.rename(new) if moves_folder or step % 4 == 0 else rng.choice(changes)()
        photos.updater.refresh(None, [photos.roots.id_of(path) for path in (old, new)])
        seen = photos.ids, photos.index.fingerprint
        fresh = Collection.open(folder)
        assert seen == (fresh.ids, fresh.index.fingerprint)


class WithTower(Composer):
    tower = "longer"
    seen = 0

    def encode_images(self, images):
        self.seen += len(images)
        return 3 * FakeEncoder().encode_images(images)

    def compose(self, references, sentences):
        return references


def test_a_new_picture_costs_only_its_own_encoding_in_each_space(folder, photos):
    searcher = Searcher(photos, WithTower())
    projected = []
    searcher.search("red/sea-0.png")

    def project():
        return photos.index.projected("minus", lambda rows: projected.append(len(rows)) or -rows)

    project()
    put(folder / "deep/er/new.jpg")
    photos.refresh()
    assert "deep/er/new.jpg" in [hit.id for hit in searcher.search("red/sea-0.png", k=40)]
    assert (project().vectors(photos.ids) == -photos.index.vectors(photos.ids)).all()
    assert (photos.newly_encoded, searcher.composer.seen, projected) == (37, 37, [36, 1])


@pytest.mark.slow
def test_watched_folders_are_followed(two, monkeypatch, caplog):
    monkeypatch.setattr(watcher, "DRIVE_POLL_MS", 100)
    with Collection.open(two) as photos:
        began = threading.Event()
        photos.updater.watch(began.set)
        began.wait(30)
        data = put(two[0].parent / "whole.jpg", "green", "night").read_bytes()
        slow = two[0] / "copying.jpg"
        slow.write_bytes(data[:700])
        until(lambda: "new/copying.jpg" in photos.skipped, 30)
        slow.write_bytes(data)
        put(two[0] / ".hidden/x.jpg")
        (two[1] / "2009").rename(two[0] / "moved")
        expected = [
            "new/a.jpg",
            "new/both.jpg",
            "new/copying.jpg",
            "new/moved/b.jpg",
            "old/both.jpg",
        ]
        until(lambda: photos.ids == expected, 30)
        away = two[1].rename(two[1].with_name("away"))
        until(lambda: photos.offline, 30)
        assert (photos.ids, photos.skipped) == (expected, {})
        shutil.copytree(away, two[1])
        until(lambda: not photos.offline, 30)
        put(two[1] / "later.jpg")
        until(lambda: "old/later.jpg" in photos, 30)
    assert not caplog.records


def test_closing_stops_indexing_and_refuses_further_use(folder):
    closing = threading.Event()
    threads = set(threading.enumerate())
    photos = Collection.open(folder, progress=lambda now: closing.wait(30), wait=False)
    photos.updater.watch()
    threading.Timer(0.1, closing.set).start()
    photos.close()
    photos.close()
    until(lambda: set(threading.enumerate()) <= threads, 30)
    assert photos.newly_encoded < 36
    with pytest.raises(CirplantError, match="closed"):
        Searcher(photos).search(None, "blue")
    assert len(Collection.open(folder)) == 36


def test_a_job_that_indexes_can_be_stopped_and_leaves_the_collection_usable(folder, photos):
    for number in range(20):
        put(folder / f"new/{number}.jpg")
    job = Job("Refreshing")
    job.start(lambda job: photos.refresh(lambda progress: job.stopping.set()))
    assert job.wait(30)
    assert (job.failure, photos.failure, len(photos)) == (None, None, 36)
    photos.refresh()
    assert len(photos) == 56


def test_raw_and_jpeg_of_one_shot_are_one_picture_while_the_jpeg_can_be_read(tmp_path):
    jpeg = put(tmp_path / "p/IMG_1.JPG")
    for name, colour in (("IMG_1.dng", "red"), ("IMG_2.DNG", "blue")):
        (jpeg.parent / name).write_bytes(cameras.dng(scene(COLOURS[colour], size=(96, 64))))
    photos = Collection.open(jpeg.parent)
    assert (photos.ids, photos.left_out) == (["IMG_1.JPG", "IMG_2.DNG"], {})
    jpeg.write_bytes(b"")
    photos.refresh()
    assert photos.ids == ["IMG_1.dng", "IMG_2.DNG"]
    put(jpeg)
    photos.refresh()
    assert photos.ids == ["IMG_1.JPG", "IMG_2.DNG"]


def test_what_is_left_out_is_counted_and_listed_by_name(folder):
    film = b"\0\0\0\x18ftypisom\0\0\0\0isommp42" + bytes(200)
    for name, content in {"PXL_1.MP": film, "clip": film, "a.nef": b"x", "b.x3f": b"x"}.items():
        (folder / name).write_bytes(content)
    Collection.open(folder)
    photos = Collection.open(folder)
    assert photos.left_out == {"video": 2, "RAW": 2}
    listed = dict(client_for(photos).get("/api/left-out").json()["files"])
    assert (list(listed), listed["clip"]) == (["PXL_1.MP", "a.nef", "b.x3f", "clip"], "a video")
    assert client_for(photos, public=True).get("/api/left-out").json()["files"] == []
