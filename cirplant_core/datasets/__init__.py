"""CIRR, CIRCO, FashionIQ, CSV files and exported dialogues, read into one type of pair."""

from .cirr import VERSION as CIRR_VERSION
from .cirr import cirr_files
from .loading import (
    Location,
    check_in_gallery,
    find_dataset,
    image_folder_named_in,
    locate,
    location_of,
    open_dataset,
    sample_folder,
    splits_of,
)
from .own import HELD_OUT, TRAINING
from .pairs import CIRCO, SAMPLE, Dataset, Pair
from .subset_split import VAL_SHARE, assign_splits, check_share

__all__ = [
    "CIRCO",
    "CIRR_VERSION",
    "HELD_OUT",
    "SAMPLE",
    "TRAINING",
    "VAL_SHARE",
    "Dataset",
    "Location",
    "Pair",
    "assign_splits",
    "check_in_gallery",
    "check_share",
    "cirr_files",
    "find_dataset",
    "image_folder_named_in",
    "locate",
    "location_of",
    "open_dataset",
    "sample_folder",
    "splits_of",
]
