"""Packs carry parts, so that another machine encodes nothing."""

import shutil

import numpy as np
import pytest

from cirplant_core import Collection
from cirplant_core.collection import (
    PACK_NAME,
    PARTS_PACK_NAMES,
    collection_features,
    pack_parts,
    write_pack,
)
from cirplant_core.collection.indexing import parts_pack
from cirplant_core.collection.indexing.pack import copy_pack, spaces_in
from cirplant_core.datasets import sample_folder
from cirplant_core.encoders.parts import has_parts, record_type
from cirplant_core.storage import content_hash
from tests.support.fakes import FakeEncoder, FakeEncoderWithParts
from tests.support.stored_parts import assert_own_parts, cache_file, parts_of


@pytest.fixture
def packs(folder, home, monkeypatch):
    """The files of parts that `folder` now has, ten pictures to each. The cache is empty."""
    monkeypatch.setattr(parts_pack, "MOST_BYTES", 10 * FakeEncoderWithParts.part_type.itemsize)
    with Collection.open(folder, model=FakeEncoderWithParts()) as photos:
        ids = {photos.hash_of(name): name for name in photos.ids}
        write_pack(folder, {photos.encoder.space: (list(ids), photos.index.vectors(photos.ids))})
        pack_parts(photos, ids, folder)
    shutil.rmtree(home / "cache")
    return sorted(folder.glob(PARTS_PACK_NAMES))


@pytest.mark.parametrize("was_indexed_without", [False, True])
def test_nothing_is_encoded_even_after_the_stored_ones_are_lost(packs, folder, was_indexed_without):
    assert len(packs) == 4
    if was_indexed_without:
        Collection.open(folder, model=FakeEncoder()).close()
    for _ in range(2):
        with Collection.open(folder, model=FakeEncoderWithParts()) as photos:
            assert_own_parts(photos)
            assert (len(photos), photos.encoder.images_seen, photos.skipped) == (36, 0, {})
            cache_file(photos).unlink()


def test_what_a_pack_lacks_or_has_damaged_is_made(packs, folder, caplog):
    packs[0].unlink()
    packs[1].write_bytes(b"damaged")
    data = bytearray(packs[2].read_bytes())
    data[len(data) // 2] ^= 1
    packs[2].write_bytes(data)
    with Collection.open(folder, model=FakeEncoderWithParts()) as photos:
        assert collection_features(photos).parts.version == 15
        photos.wait_for_parts()
        assert photos.encoder.images_seen == 21
        assert_own_parts(photos)
    assert f"{packs[1]} is damaged" in caplog.text


def test_copies_get_their_originals(packs, folder, tmp_path):
    original = (folder / "red/sea-0.png").read_bytes()
    (tmp_path / "copies").mkdir()
    (tmp_path / "copies/one.png").write_bytes(original + b" ")
    copy_pack(folder, tmp_path / "copies", {content_hash(original + b" "): content_hash(original)})
    with Collection.open(tmp_path / "copies", model=FakeEncoderWithParts()) as copies:
        assert copies.encoder.images_seen == 0
        assert_own_parts(copies)


def test_the_sample_has_them_all_in_small_files():
    encoder = FakeEncoder()  # In the place of the real model, which is not needed.
    (encoder.space,) = spaces_in(sample_folder())
    encoder.part_type = record_type(768)
    with Collection.open("sample", split="val", model=encoder) as sample:
        assert np.all(has_parts(parts_of(sample)))
        assert encoder.images_seen == 0
    files = [sample_folder() / PACK_NAME, *sample_folder().glob(PARTS_PACK_NAMES)]
    assert max(file.stat().st_size for file in files) < 10**7
