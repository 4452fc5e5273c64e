"""A catalogue of release 98b5706 is mended, and its dialogues' stored labels still match."""

import json
import shutil
import zipfile

import pytest

from cirplant_core import Collection, Searcher
from cirplant_core.collection.catalogue.catalogue import catalogue_key
from cirplant_core.collection.folders import walk
from cirplant_core.encoders import picture_text
from cirplant_core.search.labels import Label, label_masks
from cirplant_core.storage import content_hash
from tests.support.fakes import FakeEncoder
from tests.support.servers import ROOT


@pytest.fixture
def folder(tmp_path, home, monkeypatch):
    zipfile.ZipFile(ROOT / "tests/fixtures/library-v8.zip").extractall(tmp_path)
    key = catalogue_key([tmp_path / "photos"], None)
    shutil.copytree(tmp_path / "catalogue", home / "cache/collections" / key)
    monkeypatch.setattr(walk, "folder_stamp", lambda status: status.st_size)
    monkeypatch.setattr(walk, "file_stamp", lambda path, status: status.st_size)
    return tmp_path / "photos"


def test_swapped_photos_get_their_own_identities_back(folder):
    photos = Collection.open(folder)
    crates = [f"crate{number}/001.tif" for number in range(4)]
    assert list(map(photos.hash_of, crates)) == [
        content_hash((folder / name).read_bytes()) for name in crates
    ]
    assert len(set(map(photos.thumbnail, crates))) == 4
    assert photos.newly_encoded == 0


def test_labels_and_the_bin_s_mark_are_read_again(folder):
    photos = Collection.open(folder)
    assert photos.info("tagged.jpg").caption is None
    assert "trashed.jpg" not in photos
    assert Searcher(photos).search(None, "रीमा")[0].id == "people/1.jpg"


def test_text_is_read_again_and_serves_until_then(folder, monkeypatch):
    assert Searcher(Collection.open(folder)).search(None, "Lopuon")[0].id == "turned.png"
    monkeypatch.setattr(FakeEncoder, "tells_documents", True)
    monkeypatch.setattr(picture_text, "text_in", lambda picture: "London" * (picture.width == 102))
    assert Searcher(Collection.open(folder)).search(None, "London")[0].id == "turned.png"


def test_a_deleted_picture_s_text_is_erased(folder, home):
    def holds_it():
        return any(b"quokkaberry" in path.read_bytes() for path in home.glob("cache/*/*/*"))

    assert holds_it()
    with Collection.open(folder):
        assert not holds_it()


def test_labels_are_found_though_the_drive_is_pulled_during_the_upgrade(folder):
    def unplug(progress):
        if folder.exists():
            folder.rename(folder.with_name("away"))

    photos = Collection.open(folder, progress=unplug)
    assert Searcher(photos).search(None, "रीमा")[0].id == "people/1.jpg"


@pytest.mark.parametrize(
    ("sentence", "number"), {"राम": 0, "ジュン": 2, '"ジュン"': 2, "김서연": 3, "Jean": 4}.items()
)
def test_a_stored_label_matches_its_photo(folder, sentence, number):
    photos = Collection.open(folder)
    stored = json.loads(folder.with_name("labels.json").read_text())[sentence]
    named = label_masks(photos.labels(), list(map(Label.model_validate, stored))).named
    assert [name for name, is_named in zip(photos.ids, named, strict=True) if is_named] == [
        f"people/{number}.jpg"
    ]
