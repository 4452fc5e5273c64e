# SEAM: cirplant_core.collection.details
from ..details import Description

__all__ = ["Description"]
