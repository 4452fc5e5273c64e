"""Links, full disks, very deep folders and Windows' times do not leave a collection behind."""

import ctypes
import os
import resource
import struct
import subprocess
import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from cirplant_core import CirplantError, Collection
from cirplant_core.collection.catalogue.matrix import MatrixFile
from cirplant_core.collection.folders import walk, watcher
from cirplant_core.collection.folders.change_time import WindowsChangeTime
from cirplant_core.collection.indexing import updater
from tests.support.library import put
from tests.support.servers import until


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(watcher, "DRIVE_POLL_MS", 100)
    monkeypatch.setattr(updater, "RETRY_SECONDS", 0.05)


@contextmanager
def watched(folder):
    with Collection.open(folder) as photos:
        began = threading.Event()
        photos.updater.watch(began.set)
        assert began.wait(30)
        yield photos


@pytest.mark.slow
def test_a_folder_is_followed_whatever_links_lead_to_it(tmp_path):
    """Which path the system reports depends on the order of listing, so there are several."""
    root = tmp_path / "p"
    folders = [put(root / f"{name}/old.jpg").parent for name in ("a", "m/inner", "z")]
    links = [root / f"{start}{n}" for start in ("b", "link", ".hidden") for n in range(3)]
    for link, folder in zip(links, folders * 3, strict=True):
        link.symlink_to(folder)
    with watched(root) as photos:
        for folder in folders:
            (folder / "old.jpg").unlink()
            put(folder / "new.jpg")
        until(lambda: photos.ids == ["a/new.jpg", "m/inner/new.jpg", "z/new.jpg"], 30)
        for link in links:
            link.unlink()
        put(root / "mark.jpg")
        until(lambda: "mark.jpg" in photos, 30)
        for folder in folders:
            put(folder / "later.jpg")
        until(lambda: len(photos) == 7, 30)


@pytest.mark.slow
def test_links_that_lead_out_are_followed_and_give_each_photo_once(tmp_path):
    root = put(tmp_path / "p/a.jpg").parent
    outside = put(tmp_path / "outside/b.jpg").parent
    for name in ("one", "two", "three"):
        (root / name).symlink_to(outside)
    with watched(root) as photos:
        link = photos.ids[1].partition("/")[0]
        put(outside / "c.jpg")
        until(lambda: photos.ids == ["a.jpg", f"{link}/b.jpg", f"{link}/c.jpg"], 30)
        empty = tmp_path / "empty"
        empty.mkdir()
        (root / "new").symlink_to(empty)
        put(root / "mark.jpg")
        until(lambda: "mark.jpg" in photos, 30)
        put(empty / "d.jpg")
        until(lambda: "new/d.jpg" in photos, 30)


@pytest.fixture
def disk(monkeypatch):
    disk = SimpleNamespace(is_full=False, refusals=0)

    def write(*arguments, real=MatrixFile.write):
        if disk.is_full:
            disk.refusals += 1
            raise CirplantError("The disk is full.")
        real(*arguments)

    monkeypatch.setattr(MatrixFile, "write", write)
    return disk


@pytest.mark.slow
def test_a_change_that_was_not_taken_in_is_reported_once_and_tried_again(tmp_path, disk, caplog):
    with watched(put(tmp_path / "p/a.jpg").parent) as photos:
        disk.is_full = True
        put(tmp_path / "p/inner/b.jpg")
        until(lambda: disk.refusals >= 3, 30)
        assert (photos.failure, photos.ids) == ("The disk is full.", ["a.jpg"])
        photos.wait()  # What was indexed can still be used.
        disk.is_full = False
        until(lambda: photos.failure is None, 30)
        assert photos.ids == ["a.jpg", "inner/b.jpg"]
    assert caplog.text.count("The disk is full.") == 1


@pytest.mark.parametrize("source", ["folder", "cirr"])
def test_a_start_that_failed_is_tried_again(source, request, disk):
    disk.is_full = True
    with Collection.open(request.getfixturevalue(source), wait=False) as photos:
        with pytest.raises(CirplantError, match="full"):
            photos.wait()
        photos.updater.watch()
        disk.is_full = False
        until(lambda: photos.failure is None, 30)
        assert len(photos) == 36


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="It limits another process.")
def test_a_server_that_could_not_write_says_so_and_catches_up(folder, serve):
    server = serve("serve", folder).indexed()

    def about():
        return server.http.get("/api/collection").json()

    def limit_files(size):
        limits = size, resource.RLIM_INFINITY
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)

    limit_files(2000)
    put(folder / "new.jpg")
    assert "disk has space" in until(lambda: about()["failure"], 60)
    limit_files(resource.RLIM_INFINITY)
    until(lambda: (about()["failure"], about()["count"]) == (None, 37), 60)


@pytest.mark.parametrize(("name", "depth"), [("d", 2500), ("long" * 50, 30)], ids=["deep", "long"])
def test_what_lies_too_deep_is_reported(tmp_path, monkeypatch, name, depth):
    root = put(tmp_path / "p" / name / name / "a.jpg").parents[2]
    monkeypatch.chdir(root)
    try:
        for _ in range(depth):
            os.makedirs(name, exist_ok=True)
            os.chdir(name)
        os.chdir(root)
        photos = Collection.open(root)
        assert (photos.ids, photos.left_out) == ([f"{name}/{name}/a.jpg"], {"too deep": 1})
    finally:
        subprocess.run(["rm", "-rf", root], check=True)  # Python's own way recurses too deep.


class Kernel:
    """Stands in for Windows' kernel32, by the documented layout of FILE_BASIC_INFO."""

    def __init__(self):
        self.open_files = {}

        def create_file(name, access, *rest):
            assert access == 0x80
            if not os.path.exists(name):
                return ctypes.c_void_p(-1).value
            self.open_files[7] = name
            return 7

        def describe(handle, kind, buffer, size):
            assert (kind, size) == (0, 40)
            changed = os.stat(self.open_files[handle]).st_ctime_ns // 100
            ctypes.memmove(buffer, struct.pack("qqqqI4x", 1, 2, 3, changed, 32), size)

        self.CreateFileW = create_file
        self.GetFileInformationByHandleEx = describe
        self.CloseHandle = lambda handle: self.open_files.pop(handle)


def test_on_windows_an_edit_that_keeps_the_size_and_date_is_seen(tmp_path, monkeypatch):
    kernel = Kernel()
    change_time = WindowsChangeTime(kernel)
    monkeypatch.setattr(walk, "change_time", change_time)
    file = put(tmp_path / "p/a.bmp")
    status = file.stat()
    photos = Collection.open(file.parent)
    time.sleep(0.02)  # The system's clock for files is coarse.
    put(file, "blue")
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert file.stat().st_size == status.st_size
    photos.refresh()
    assert photos.unchanged_bytes("a.bmp") == file.read_bytes()
    assert (change_time(tmp_path / "gone", status), kernel.open_files) == (0, {})
