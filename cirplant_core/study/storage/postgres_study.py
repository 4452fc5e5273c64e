# SEAM: cirplant_core.study.files
from cirplant_core.study.files import MIGRATIONS as _MIGRATIONS
from cirplant_core.study.files import SharedStudy as SharedStudy

__all__ = ["_MIGRATIONS", "SharedStudy"]
