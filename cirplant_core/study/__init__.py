"""Human judgments: assignment, storage and statistics."""

from .results.report import Report
from .study import Study, Trial

__all__ = ["Report", "Study", "Trial"]
