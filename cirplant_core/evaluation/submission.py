# SEAM: cirplant_core.evaluation
from cirplant_core.evaluation import write_circo_submission as write_circo_submission

__all__ = [
    "write_circo_submission",
]
