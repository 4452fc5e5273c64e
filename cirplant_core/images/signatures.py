# SEAM: cirplant_core.images
from .formats import RAW_SUFFIXES, SIGNATURE_BYTES, is_video

__all__ = ["RAW_SUFFIXES", "SIGNATURE_BYTES", "is_video"]
