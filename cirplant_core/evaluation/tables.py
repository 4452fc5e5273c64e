# SEAM: cirplant_core.evaluation
from cirplant_core.evaluation import Comparison as Comparison
from cirplant_core.evaluation import Estimate as Estimate
from cirplant_core.evaluation import Table as Table
from cirplant_core.evaluation import tabulate as tabulate

__all__ = [
    "Comparison",
    "Estimate",
    "Table",
    "tabulate",
]
