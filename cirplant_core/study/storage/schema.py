# SEAM: cirplant_core.study.ledger
from cirplant_core.study.ledger import MIGRATIONS as MIGRATIONS

__all__ = [
    "MIGRATIONS",
]
