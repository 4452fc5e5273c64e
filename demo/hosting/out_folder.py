# SEAM: demo.hosting.build
from .build import check_out as check_out

__all__ = [
    "check_out",
]
