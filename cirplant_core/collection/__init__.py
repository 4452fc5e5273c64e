"""Folders of pictures: their catalogue, their vectors, and the indexing that keeps both current."""

from .anonymous import ANONYMOUS_NAME, anonymous_view, id_of_missing
from .catalogue.stored_parts import StoredParts
from .closer_look import LEARNING_STATE_NAME, CloserLook
from .collection import Collection
from .details import Description, PhotoInfo, WhenAndWhere
from .duplicates import find_duplicates
from .features import (
    PAPER_ENCODER,
    Features,
    collection_features,
    dataset_features,
    has_pickles,
    pack_parts,
)
from .folders.exclusions import LeftOut
from .folders.roots import printable
from .indexing.file_reader import LEFT_OUT_FORBIDDEN, LEFT_OUT_VIDEO
from .indexing.pack import PACK_NAME, Packed, read_pack, write_pack
from .indexing.parts_pack import PARTS_PACK_NAMES, write_parts_pack
from .near_copies import stack_near_copies
from .worksheet import write_worksheet

__all__ = [
    "ANONYMOUS_NAME",
    "LEARNING_STATE_NAME",
    "LEFT_OUT_FORBIDDEN",
    "LEFT_OUT_VIDEO",
    "PACK_NAME",
    "PAPER_ENCODER",
    "PARTS_PACK_NAMES",
    "CloserLook",
    "Collection",
    "Description",
    "Features",
    "LeftOut",
    "Packed",
    "PhotoInfo",
    "StoredParts",
    "WhenAndWhere",
    "anonymous_view",
    "collection_features",
    "dataset_features",
    "find_duplicates",
    "has_pickles",
    "id_of_missing",
    "pack_parts",
    "printable",
    "read_pack",
    "stack_near_copies",
    "write_pack",
    "write_parts_pack",
    "write_worksheet",
]
