# SEAM: cirplant_core.study
from cirplant_core.study import study_names as study_names

__all__ = [
    "study_names",
]
