import os
import shutil
import sqlite3
import subprocess
import threading

import numpy as np
import pytest

from cirplant_core import CirplantError, Collection, Dialogue, images
from cirplant_core.collection.indexing.pack import write_pack
from tests.support.fakes import COLOURS, FakeEncoder, make_photos, scene
from tests.support.servers import FAKE_CLI, ROOT, until


def assert_true_index(collection):
    pictures = [images.load(collection.path(name), 448) for name in collection.ids]
    expected = FakeEncoder().encode_images(pictures)
    assert np.allclose(collection.index.vectors(collection.ids), expected, atol=1e-3)


def test_ids_are_paths_and_nothing_is_written_to_the_folder(folder):
    before = sorted(folder.rglob("*"))
    photos = Collection.open(folder)
    assert photos.ids == sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*.png"))
    assert sorted(folder.rglob("*")) == before


def test_only_new_pixels_are_encoded(folder, photos):
    assert Collection.open(folder).newly_encoded == 0
    (folder / "red/sea-0.png").rename(folder / "moved.png")
    shutil.copy(folder / "red/sea-1.png", folder / "copy.png")
    (folder / "blue/sea-0.png").unlink()
    scene(COLOURS["blue"], seed=1).save(folder / "green/sea-0.png")
    scene(COLOURS["blue"], seed=2).save(folder / "new.PNG")
    again = Collection.open(folder)
    assert again.newly_encoded == 2
    assert set(again.ids) ^ set(photos.ids) == {
        *("red/sea-0.png", "moved.png", "copy.png", "blue/sea-0.png", "new.PNG")
    }
    assert_true_index(again)


def test_an_edit_that_keeps_size_and_date_is_noticed(tmp_path):
    path = tmp_path / "p" / "a.bmp"
    path.parent.mkdir()
    scene(COLOURS["red"]).save(path)
    Collection.open(path.parent)
    was = path.stat()
    scene(COLOURS["blue"]).save(path)
    os.utime(path, ns=(was.st_atime_ns, was.st_mtime_ns))
    assert_true_index(Collection.open(path.parent))


def test_bad_files_are_skipped_with_reasons_and_others_are_counted(folder):
    good = (folder / "red/sea-0.png").read_bytes()
    files = {"empty.jpg": b"", "cut.png": good[:60], "text.jpg": b"hello", "notes.txt": b"hello"}
    files |= {"really-png.jpg": good, "no-suffix": good, "a.CR2": b"x", "b.mov": b"x"}
    for name, content in files.items():
        (folder / name).write_bytes(content)
    for photos in (Collection.open(folder), Collection.open(folder)):
        assert {name: why.split()[0] for name, why in photos.skipped.items()} == {
            "empty.jpg": "the",
            "cut.png": "truncated",
            "text.jpg": "not",
        }
        assert {"really-png.jpg", "no-suffix"} < set(photos.ids)
        assert photos.left_out == {"RAW": 1, "video": 1}
        assert_true_index(photos)


def test_forbidden_files_are_counted_and_tried_again(folder, monkeypatch):
    def forbid(path, read=images.read_bytes):
        if path.name == "sea-0.png":
            raise PermissionError(13, "Permission denied")
        return read(path)

    with monkeypatch.context() as patch:
        patch.setattr(images, "read_bytes", forbid)
        assert Collection.open(folder).left_out == {"forbidden": 4}
    assert len(Collection.open(folder)) == 36


def test_hidden_things_loops_and_a_photo_library_s_insides_are_passed_over(tmp_path):
    root = tmp_path / "p"
    kept = ["a/ünï <b>#%?'\".png", "My.photoslibrary/originals/0/x.png"]
    for name in [*kept, ".hidden/x.png", "a/._x.png", "My.photoslibrary/resources/x.png"]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        scene(COLOURS["red"]).save(root / name)
    (root / "a/loop").symlink_to(root)
    (root / "a/self").symlink_to(root / "a/self")
    assert Collection.open(root).ids == sorted(kept)


def test_bins_snapshots_and_previews_are_passed_over(tmp_path):
    kept = ["recycle/x.png", "#1 dog/x.png", "lrdata/x.png"]
    bins = ["#recycle", "a/#snapshot", "@Recycle", "@Recently-Snapshot", "$Recycle.Bin"]
    bins += ["$RECYCLE.BIN", "@eaDir", "Catalog Previews.lrdata"]
    for name in [*kept, *(f"{each}/x.png" for each in bins)]:
        (tmp_path / "p" / name).parent.mkdir(parents=True)
        scene(COLOURS["red"]).save(tmp_path / "p" / name)
    assert Collection.open(tmp_path / "p").ids == sorted(kept)


def test_a_name_that_is_not_utf8_gets_a_printable_id(tmp_path):
    (tmp_path / "p").mkdir()
    scene(COLOURS["red"]).save(tmp_path / "p" / os.fsdecode(b"caf\xe9.png"))
    photos = Collection.open(tmp_path / "p")
    assert photos.ids == ["caf\\xe9.png"]
    assert photos.path(photos.ids[0]).is_file()


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_an_absent_drive_is_an_error_and_erases_nothing(folder, photos, mount_point_stays):
    away = folder.rename(folder.with_name("away"))
    if mount_point_stays:
        folder.mkdir()
    with pytest.raises(CirplantError, match="drive"):
        Collection.open(folder)
    away.replace(folder)
    again = Collection.open(folder)
    assert (len(again), again.newly_encoded) == (36, 0)


def test_two_models_never_share_vectors(folder, photos):
    assert Collection.open(folder, model="fake-other").newly_encoded == 36
    assert Collection.open(folder).newly_encoded == 0


def test_packed_vectors_spare_encoding_only_for_their_own_model(folder, photos, tmp_path):
    hashes = [photos.hash_of(name) for name in photos.ids]
    copy = shutil.copytree(folder, tmp_path / "copy")
    write_pack(copy, {photos.encoder.space: (hashes, photos.index.vectors(photos.ids))})
    assert Collection.open(copy).newly_encoded == 0
    assert Collection.open(copy, model="fake-other").newly_encoded == 36


def test_it_can_be_searched_while_indexing_goes_on(folder):
    go_on = threading.Event()
    seen = []

    def hold(progress):
        seen.append(progress)
        if progress.done:
            go_on.wait(60)

    photos = Collection.open(folder, progress=hold, wait=False)
    until(lambda: len(seen) > 1)
    assert 0 < len(Dialogue(photos).say("blue", k=50)) < 36
    go_on.set()
    photos.wait()
    assert (len(photos), seen[-1].done, seen[-1].seconds_left) == (36, 36, 0)


def catalogued(home):
    for path in home.glob("cache/collections/*/catalogue.sqlite"):
        try:
            return sqlite3.connect(path).execute("SELECT count(*) FROM files").fetchone()[0]
        except sqlite3.OperationalError:
            pass
    return 0


@pytest.mark.slow
def test_killed_again_and_again_it_resumes_with_a_true_index(tmp_path, home):
    folder = make_photos(tmp_path / "many", copies=150)
    for _ in range(3):
        before = catalogued(home)
        process = subprocess.Popen([*FAKE_CLI, "index", folder], cwd=ROOT)
        until(lambda before=before: catalogued(home) > before or catalogued(home) == 1800)
        process.kill()
        process.wait()
    photos = Collection.open(folder)
    assert len(photos) == 1800 > photos.newly_encoded
    assert_true_index(photos)


@pytest.mark.slow
def test_two_processes_on_one_collection_do_no_harm(tmp_path):
    folder = make_photos(tmp_path / "many", copies=50)
    both = [subprocess.Popen([*FAKE_CLI, "index", folder], cwd=ROOT) for _ in range(2)]
    assert [process.wait() for process in both] == [0, 0]
    photos = Collection.open(folder)
    assert (len(photos), photos.newly_encoded) == (600, 0)
    assert_true_index(photos)


@pytest.mark.slow
def test_a_model_that_cannot_be_had_says_what_to_do(folder, cli_on_hub):
    ran = cli_on_hub("index", folder, "--model", "nobody/nothing", code=1)
    assert "copy the model's files to a folder" in ran.err
    assert "Traceback" not in ran.err
