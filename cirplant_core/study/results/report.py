# SEAM: cirplant_core.study
from cirplant_core.study import ExclusionRules as ExclusionRules

__all__ = [
    "ExclusionRules",
]
