# SEAM: cirplant_core.evaluation
from cirplant_core.evaluation import WORDS_ALONE as WORDS

__all__ = [
    "WORDS",
]
