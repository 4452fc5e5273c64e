"""The one place where results are chosen and ordered, whoever asks. It stores nothing.

Read `request` (what is asked), then `ranker` (candidates, terms, their weighted sum, the order).
`terms` has the one table of terms, and `weights` says what each is worth.
"""

from .composer_calls import evidence_on, image_of
from .explanation import Explainer, Explanation, Reason, Wish, boxes_for
from .ranker import Ranker, Ranking
from .request import Request, Taps, Turn, Upload
from .scope import Scope, Where

__all__ = [
    "Explainer",
    "Explanation",
    "Ranker",
    "Ranking",
    "Reason",
    "Request",
    "Scope",
    "Taps",
    "Turn",
    "Upload",
    "Where",
    "Wish",
    "boxes_for",
    "evidence_on",
    "image_of",
]
