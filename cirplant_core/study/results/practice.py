# SEAM: cirplant_core.study
from cirplant_core.study import review_practice as review

__all__ = [
    "review",
]
