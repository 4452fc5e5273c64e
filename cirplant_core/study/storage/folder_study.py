# SEAM: cirplant_core.study
from cirplant_core.study import copy_design as copy_design

__all__ = [
    "copy_design",
]
