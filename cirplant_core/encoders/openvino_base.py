# SEAM: cirplant_core.encoders.fast_path.engine
from .fast_path.engine import ov

__all__ = ["ov"]
