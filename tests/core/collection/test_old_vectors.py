"""Vectors from before colour management are never searched, and lose nobody their pictures."""

import shutil
import zipfile

import pytest

from cirplant_core import Collection
from cirplant_core.collection.catalogue.catalogue import Catalogue, catalogue_folder, catalogue_key
from cirplant_core.encoders import open_encoder
from cirplant_core.storage import content_hash
from tests.support.pictures import rate
from tests.support.servers import ROOT


@pytest.fixture
def folder(tmp_path):
    """Ten photos, with the catalogue that the first release made of them."""
    zipfile.ZipFile(ROOT / "tests/fixtures/library-v1.zip").extractall(tmp_path)
    folder = tmp_path / "photos"
    shutil.copytree(tmp_path / "catalogue", catalogue_folder(catalogue_key([folder], None)))
    return folder


def test_none_is_searched_before_it_is_made_again(folder):
    catalogue = Catalogue(catalogue_key([folder], None))
    space = open_encoder("fake").space
    assert catalogue.row_count(space) == 10
    assert len(catalogue.snapshot(space)) == 0
    assert Collection.open(folder).newly_encoded == 10
    assert Collection.open(folder).newly_encoded == 0


def test_none_is_lent_to_another_collection(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    assert Collection.open(copy).newly_encoded == 10


def test_pictures_that_were_edited_or_deleted_before_the_upgrade_are_still_known(folder):
    edited = content_hash((folder / "rome.jpg").read_bytes())
    deleted = content_hash((folder / "nice.jpg").read_bytes())
    rate(folder / "rome.jpg")
    (folder / "nice.jpg").unlink()
    photos = Collection.open(folder)
    assert photos.follow(edited, "rome.jpg", None) == "rome.jpg"
    assert photos.has_held(deleted)
