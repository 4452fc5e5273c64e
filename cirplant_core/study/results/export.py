# SEAM: cirplant_core.study
from cirplant_core.study import EXPORT_FORMATS as FORMATS
from cirplant_core.study import export_answers as export

__all__ = ["FORMATS", "export"]
