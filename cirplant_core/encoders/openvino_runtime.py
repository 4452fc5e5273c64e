# SEAM: cirplant_core.encoders.fast_path.siglip
from .fast_path.siglip import OpenVinoRuntime

__all__ = ["OpenVinoRuntime"]
