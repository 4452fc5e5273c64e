# SEAM: cirplant_core.collection.places
from .places import OTHER_NAMES_FILE as FILE
from .places import is_well_known

__all__ = ["FILE", "is_well_known"]
