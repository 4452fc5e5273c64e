# SEAM: cirplant_core.ranking
from .composer_calls import evidence_on, image_of

__all__ = ["evidence_on", "image_of"]
