"""A collection's own CIRPLANT, which needs no pairs: the default composer teaches it.

`syllabus` chooses subsets of look-alikes, `sentences` writes sentences for them, `lessons` stores
the default's ranking for each, and `student` learns to give those rankings.
"""

from .duration import about_minutes, teaching_minutes
from .teacher import is_trained, teach

__all__ = ["about_minutes", "is_trained", "teach", "teaching_minutes"]
