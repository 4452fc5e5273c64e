# SEAM: cirplant_core.study
from cirplant_core.study import absolute_address as absolute_address

__all__ = [
    "absolute_address",
]
