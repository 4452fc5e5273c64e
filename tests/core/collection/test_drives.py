"""Unplugged drives, emptied folders, and failures to read that pass."""

import os
import shutil
import sqlite3
import threading
from contextlib import closing

import pytest
from PIL import ImageFile

from cirplant_core import Collection
from cirplant_core.collection.folders import watcher
from tests.demo.test_exports_and_tools import star, unzipped
from tests.support.pictures import photo, save
from tests.support.servers import until
from tests.support.web import client_for


@pytest.fixture
def two(tmp_path):
    return [save(tmp_path / f"{name}/{name}.jpg", photo(n)).parent for n, name in enumerate("ab")]


@pytest.mark.parametrize("directories_were_noted", [True, False])
def test_moving_all_of_a_folder_s_photos_into_another_leaves_no_doubles(
    two, home, directories_were_noted
):
    photos = Collection.open(two)
    star(client_for(photos), "b/b.jpg")
    if directories_were_noted:
        (two[1] / "b.jpg").rename(two[0] / "b.jpg")
    else:  # As an earlier release left it.
        shutil.copy(two[1] / "b.jpg", two[0])
        photos.refresh()
        (two[1] / "b.jpg").unlink()
        (path,) = home.glob("cache/collections/*/catalogue.sqlite")
        with closing(sqlite3.connect(path)) as catalogue, catalogue:
            catalogue.execute("DELETE FROM drives")
    photos.refresh()
    for each in (photos, Collection.open(two)):
        assert (each.ids, each.offline) == (["a/a.jpg", "a/b.jpg"], [])
        assert list(unzipped(client_for(each))) == ["a/b.jpg"]


def test_the_only_folder_may_be_emptied(two):
    Collection.open(two[0])
    (two[0] / "a.jpg").unlink()
    assert [Collection.open(two[0]).ids for _ in range(2)] == [[], []]


def test_the_zip_takes_an_offline_picture_from_a_copy(two):
    shutil.copy(two[1] / "b.jpg", two[0])
    star(client_for(Collection.open(two)), "b/b.jpg")
    two[1].rename(two[1].with_name("away"))
    assert list(unzipped(client_for(Collection.open(two)))) == ["a/b.jpg"]


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_a_drive_mounted_below_a_folder_goes_offline(two, monkeypatch, mount_point_stays):
    drive = save(two[0] / "media/usb/2009/c.jpg", photo(5)).parents[1]
    mounted = drive.stat().st_ino
    monkeypatch.setattr(os.path, "ismount", lambda path: os.stat(path).st_ino == mounted)
    running = Collection.open(two[0])
    away = drive.rename(two[0].with_name("away"))
    if mount_point_stays:
        drive.mkdir()
    running.refresh()
    for photos in (running, Collection.open(two[0])):
        assert (photos.offline, [photos.info(n).offline for n in photos.ids]) == (
            [drive],
            [False, True],
        )
    away.replace(drive)
    shutil.rmtree(drive / "2009")
    running.refresh()
    assert (running.offline, running.ids) == ([], ["a.jpg"])


def test_a_subfolder_that_is_deleted_or_made_anew_is_no_drive(two):
    inner = save(two[0] / "2009/c.jpg", photo(5)).parent
    photos = Collection.open(two[0])
    inner.rename(two[0].with_name("away"))
    inner.mkdir()
    photos.refresh()
    assert (photos.offline, photos.ids) == ([], ["a.jpg"])


@pytest.mark.slow
def test_a_linked_drive_is_offline_while_away_and_gone_with_its_link(two, monkeypatch):
    monkeypatch.setattr(watcher, "DRIVE_POLL_MS", 100)
    link = two[0] / "link"
    link.symlink_to(two[1])
    with Collection.open(two[0]) as photos:
        began = threading.Event()
        photos.updater.watch(began.set)
        began.wait(30)
        away = two[1].rename(two[1].with_name("away"))
        until(lambda: photos.offline == [link], 30)
        assert photos.ids == ["a.jpg", "link/b.jpg"]
        away.rename(two[1])
        until(lambda: not photos.offline, 30)
        link.unlink()
        until(lambda: photos.ids == ["a.jpg"], 30)
        assert not photos.offline


@pytest.mark.parametrize("error", [MemoryError(), OSError("out of memory when reading image file")])
def test_a_lack_of_memory_is_not_taken_for_damage(two, monkeypatch, error):
    failures = []
    load = ImageFile.ImageFile.load

    def short_of_memory(image):
        if failures:
            raise failures.pop()
        return load(image)

    monkeypatch.setattr(ImageFile.ImageFile, "load", short_of_memory)
    failures[:] = [error] * 100
    photos = Collection.open(two[0])
    assert (photos.ids, "not enough memory" in photos.skipped["a.jpg"]) == ([], True)
    failures.clear()
    assert Collection.open(two[0]).ids == ["a.jpg"]
    failures[:] = [error]
    photos = Collection.open(two[1])
    assert (photos.ids, photos.skipped) == (["b.jpg"], {})
