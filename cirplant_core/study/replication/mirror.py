# SEAM: cirplant_core.study
from cirplant_core.study import Mirror as Mirror

__all__ = [
    "Mirror",
]
