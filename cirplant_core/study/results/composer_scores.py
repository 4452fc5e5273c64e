# SEAM: cirplant_core.study
from cirplant_core.study import composer_score as composer_score

__all__ = [
    "composer_score",
]
