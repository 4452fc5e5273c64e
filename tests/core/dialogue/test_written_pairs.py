import io
import zipfile
from urllib.parse import unquote

import pytest

from cirplant_core import Collection, Study
from cirplant_core.datasets import open_dataset
from cirplant_core.dialogue.written_pairs import lasting_pairs
from tests.support.fakes import COLOURS, scene
from tests.support.postgres import on_both_databases
from tests.support.web import client_for

pytestmark = on_both_databases


@pytest.fixture
def client(photos):
    return client_for(photos)


@pytest.fixture
def six(photos):
    return photos.subset_around("red/sea-0.png")


def write(client, six, start=0, end=3, sentence="that one"):
    pair = {"members": six, "reference": six[start], "target": six[end], "sentence": sentence}
    return client.post("/api/pairs", json=pair).json()


def exported(client, folder):
    response = client.get("/api/pairs/export")
    zipfile.ZipFile(io.BytesIO(response.content)).extractall(folder)
    return open_dataset(folder).pairs, unquote(response.headers.get("x-notice", ""))


def test_they_export_as_a_folder_that_opens_and_a_study_of_them_says_what_it_hides(
    client, six, tmp_path
):
    assert "error" in write(client, six, end=0)
    assert [write(client, six)["count"] for _ in range(2)] == [1, 1]
    (back,), notice = exported(client, tmp_path / "o")
    assert (back.reference, back.target, sorted(back.members)) == (six[0], six[3], sorted(six))
    assert not notice
    assert Study.create("mine", dataset=tmp_path / "o").next_trial("p").sentence == "that one"
    listing = client.get("/api/pairs").json()
    assert (listing["count"], listing["hidden"]) == (0, 1)
    assert "until the study" in client.get("/api/pairs/export").json()["error"]


def test_a_changed_or_moved_file_is_left_out_and_named(client, six, folder, tmp_path):
    write(client, six, 0, 1)
    write(client, six, 0, 2)
    scene(COLOURS["green"]).save(folder / six[2])
    (folder / six[5]).rename(folder / "moved.png")
    (pair,), notice = exported(client, tmp_path / "o")
    assert (pair.target, set(pair.members)) == (six[1], set(six) - {six[2], six[5]})
    assert "reference or target: 1" in notice
    assert all(name in (tmp_path / "o/left-out.txt").read_text() for name in (six[2], six[5]))


def test_every_pair_can_be_reached_and_deleting_can_be_undone(client, six):
    for number in range(25):
        write(client, six, sentence=f"number {number}")
    before = client.get("/api/pairs?shown=40").json()
    oldest = before["latest"][-1]
    assert oldest["sentence"] == "number 0"
    assert [client.delete(f"/api/pairs/{oldest['id']}").json()["count"] for _ in range(2)] == [
        24
    ] * 2
    assert client.post(f"/api/pairs/{oldest['id']}/restore?shown=40").json() == before


def test_the_export_s_table_deals_whole_subsets_into_splits(client, photos, tmp_path):
    for start in range(0, 30, 6):
        for end in (1, 2):
            write(client, photos.ids[start : start + 6], end=end)
    everything, _ = exported(client, tmp_path / "o")
    train, val = (open_dataset(tmp_path / "o/pairs.csv", split=each) for each in ("train", "val"))
    assert (len(everything), len(train.pairs), len(val.pairs)) == (10, 8, 2)
    assert (len(val.images), set(val.images) & set(train.images)) == (6, set())
    val.require_images(val.images)


def test_a_pair_that_lacks_a_picture_is_shown_named_and_can_be_deleted(six, folder, tmp_path):
    client = client_for(Collection.open(folder))
    write(client, six, 0, 1, "whole")
    write(client, six, 0, 2, "broken")
    (folder / six[2]).unlink()
    client = client_for(Collection.open(folder.rename(tmp_path / "moved")))
    listing = client.get("/api/pairs").json()
    broken = listing["latest"][0]
    assert (listing["count"], listing["missing"]) == (1, 1)
    assert (broken["sentence"], broken["target"]) == ("broken", {"id": six[2], "missing": True})
    exported(client, tmp_path / "o")
    note = f"“broken”, from {six[0]} to {six[2]}, is left out. Gone, changed or offline: {six[2]}."
    assert note in (tmp_path / "o/left-out.txt").read_text()
    assert client.delete(f"/api/pairs/{broken['id']}").json()["missing"] == 0


def test_with_a_folder_added_a_pair_is_saved_once_and_a_study_still_hides_it(
    client, six, folder, tmp_path
):
    write(client, six)
    exported(client, tmp_path / "o")
    assert lasting_pairs(Collection.open(tmp_path / "o/pairs.csv")) == []
    (tmp_path / "more").mkdir()
    client = client_for(Collection.open([folder, tmp_path / "more"]))
    assert write(client, six)["count"] == 1
    Study.create("mine", dataset=tmp_path / "o")
    assert client.get("/api/pairs").json() == {"count": 0, "latest": [], "hidden": 1, "missing": 0}
