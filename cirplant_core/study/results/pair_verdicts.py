# SEAM: cirplant_core.study
from cirplant_core.study import human_scores as judged

__all__ = [
    "judged",
]
