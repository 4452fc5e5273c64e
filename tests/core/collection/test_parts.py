"""Each picture's parts are stored with its vector, and every snapshot reads the right ones."""

import shutil

import numpy as np
import pytest

from cirplant_core import Collection, images
from cirplant_core.collection import anonymous_view, collection_features, dataset_features
from cirplant_core.datasets import find_dataset
from cirplant_core.encoders.parts import has_parts
from tests.support.fakes import FakeEncoderWithParts, spotted
from tests.support.stored_parts import assert_own_parts, cache_file, parts_of


@pytest.fixture
def parted(folder):
    with Collection.open(folder, model="parted") as opened:
        yield opened


def test_they_come_from_the_pass_that_indexes_and_copies_share_them(folder):
    shutil.copy(folder / "red/sea-0.png", folder / "copy.png")
    with Collection.open(folder, model="parted") as photos:
        assert photos.encoder.images_seen == collection_features(photos).parts.version == 36
        assert_own_parts(photos)
        assert cache_file(photos).stat().st_size <= 36 * (photos.encoder.part_type.itemsize + 16)


def test_a_model_or_a_file_without_parts_has_none(photos, parted, tmp_path):
    photos.wait_for_parts()
    assert collection_features(photos).parts is None
    assert collection_features(parted, "fake").parts is None
    np.savez(tmp_path / "own.npz", names=parted.ids, features=parted.index.vectors(parted.ids))
    assert collection_features(parted, tmp_path / "own.npz").parts is None


def test_every_kind_of_snapshot_reads_them(parted, photos):
    features = collection_features(parted)
    everything = parts_of(parted)
    few = features.index.restricted([parted.ids[7], parted.ids[2]])
    assert (features.parts.read(few, np.array([1, 0, 1])) == everything[[2, 7, 2]]).all()
    assert len(features.parts.read(few, np.array([], int))) == 0
    assert_own_parts(anonymous_view(parted))

    other = collection_features(photos, "parted")
    assert (other.parts.read(other.index, np.arange(36)) == everything).all()


def test_vectors_of_another_space_read_as_none_and_harm_nothing(parted):
    features = collection_features(parted)
    negated = features.index.mapped(np.negative)
    assert not has_parts(features.parts.read(negated, np.arange(36))).any()
    assert features.parts.version == 36


def test_a_changed_file_gets_new_ones_and_another_process_sees_them(parted, folder):
    before = collection_features(parted)
    old_parts = parts_of(parted)
    spotted("red", (0, 0, 0.3, 0.3)).save(folder / "red/sea-0.png")
    with Collection.open(folder, model="parted") as other:
        assert before.parts.version == collection_features(other).parts.version == 37
    parted.catch_up()
    assert_own_parts(parted)
    assert (before.parts.read(before.index, np.arange(36)) == old_parts).all()


def test_another_collection_lends_them(parted, folder):
    with Collection.open(folder / "red", model="parted") as reds:
        assert reds.encoder.images_seen == 36
        assert_own_parts(reds)


def test_a_new_catalogue_does_not_take_an_earlier_ones(folder, monkeypatch):
    with Collection.open(folder, model="parted") as photos:
        cache = cache_file(photos).parent
    for file in cache.glob("catalogue.sqlite*"):
        file.unlink()
    shutil.rmtree(folder / "yellow")
    with monkeypatch.context() as patch:
        patch.setattr(FakeEncoderWithParts, "part_type", None)
        for number, file in enumerate(folder.glob("*/*.png")):
            spotted("red", (0, 0, 0.3, 0.3), number).save(file)
        Collection.open(folder, model="parted").close()
    with Collection.open(folder, model="parted") as photos:
        assert not has_parts(parts_of(photos)).any()
        photos.wait_for_parts()
        assert_own_parts(photos)
        assert collection_features(photos).parts.version == 27


def test_a_dataset_is_scored_only_once_all_have_them(cirr, monkeypatch):
    dataset = find_dataset(cirr, "val", None)
    with monkeypatch.context() as patch:
        patch.setattr(FakeEncoderWithParts, "part_type", None)
        assert dataset_features(dataset, model="parted").parts is None
    features = dataset_features(dataset, model="parted")
    pictures = [images.load(dataset.path(name), 256) for name in features.index.names]
    expected = features.encoder.encode_with_parts(pictures).parts
    assert (features.parts.read(features.index, np.arange(36)) == expected).all()
