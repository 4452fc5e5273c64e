"""Reads and checks the parts that a collection has stored."""

import numpy as np

from cirplant_core import images
from cirplant_core.collection import collection_features
from cirplant_core.storage import cache_folder
from tests.support.fakes import FakeEncoderWithParts


def parts_of(collection):
    """A record for each of its ids."""
    features = collection_features(collection)
    return features.parts.read(features.index, np.arange(len(features.index)))


def assert_own_parts(collection):
    pictures = [images.load(collection.path(name), images.WORKING_SIDE) for name in collection.ids]
    expected = FakeEncoderWithParts().encode_with_parts(pictures).parts
    assert (parts_of(collection) == expected).all()


def cache_file(collection, suffix="parts"):
    return cache_folder() / "collections" / collection.key / f"{collection.encoder.space}.{suffix}"
