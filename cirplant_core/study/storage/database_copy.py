# SEAM: cirplant_core.study
from cirplant_core.study import copy_studies as copy_studies

__all__ = [
    "copy_studies",
]
