"""One file's upright sRGB pixels and its metadata, or a reason why it has none."""

from .formats import UnreadableImage, formats_of
from .metadata import read_metadata
from .metadata.facts import Metadata
from .metadata.labels import Labels
from .metadata.sidecars import SIDECAR_SUFFIXES, is_marked_private, sidecar_stem, takeout_names
from .metadata.xmp import xmp_of
from .pictures import (
    MAX_PIXELS,
    SUFFIXES,
    THUMBNAIL_SIDE,
    WEB_SIDE,
    WORKING_SIDE,
    decode,
    load,
    read_bytes,
    to_jpeg,
    upright_rgb,
    web_copy,
    web_copy_of_bytes,
)
from .signatures import RAW_SUFFIXES, SIGNATURE_BYTES, is_video

__all__ = [
    "MAX_PIXELS",
    "RAW_SUFFIXES",
    "SIDECAR_SUFFIXES",
    "SIGNATURE_BYTES",
    "SUFFIXES",
    "THUMBNAIL_SIDE",
    "WEB_SIDE",
    "WORKING_SIDE",
    "Labels",
    "Metadata",
    "UnreadableImage",
    "decode",
    "formats_of",
    "is_marked_private",
    "is_video",
    "load",
    "read_bytes",
    "read_metadata",
    "sidecar_stem",
    "takeout_names",
    "to_jpeg",
    "upright_rgb",
    "web_copy",
    "web_copy_of_bytes",
    "xmp_of",
]
