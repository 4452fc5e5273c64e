"""A folder's catalogue and thumbnails, and its indexes."""

from .collection import Collection, below
from .features import Features, collection_features, dataset_features

__all__ = ["Collection", "Features", "below", "collection_features", "dataset_features"]
