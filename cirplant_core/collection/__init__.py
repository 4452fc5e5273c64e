"""Folders of pictures: their catalogue, their vectors, and the indexing that keeps both current."""

from .anonymous import NAME as ANONYMOUS_NAME
from .anonymous import anonymous_view, id_of_missing
from .closer_look import RECORD_NAME as LEARNING_STATE_NAME
from .closer_look import CloserLook
from .collection import Collection
from .details import PhotoInfo
from .duplicates import duplicates as find_duplicates
from .features import PAPER_ENCODER, Features, collection_features, dataset_features, has_pickles
from .folders.roots import printable
from .indexing.file_reader import FORBIDDEN as LEFT_OUT_FORBIDDEN
from .indexing.file_reader import VIDEO as LEFT_OUT_VIDEO
from .indexing.pack import PACK_NAME, read_pack, write_pack
from .near_copies import stacks as stack_near_copies
from .worksheet import write_worksheet

__all__ = [
    "ANONYMOUS_NAME",
    "LEARNING_STATE_NAME",
    "LEFT_OUT_FORBIDDEN",
    "LEFT_OUT_VIDEO",
    "PACK_NAME",
    "PAPER_ENCODER",
    "CloserLook",
    "Collection",
    "Features",
    "PhotoInfo",
    "anonymous_view",
    "collection_features",
    "dataset_features",
    "find_duplicates",
    "has_pickles",
    "id_of_missing",
    "printable",
    "read_pack",
    "stack_near_copies",
    "write_pack",
    "write_worksheet",
]
