"""One search of a collection, from a reference and a sentence as a person gives them."""

from ..ranking import Reason, Where
from .completions import complete_sentence
from .inputs import UPLOAD_SIDE, Box, Reference, check_request, checked_box, clean_sentence
from .labels.literals import quote_label
from .listing import browse, child_folders
from .match_quality import count_good_matches
from .searcher import Searcher

__all__ = [
    "UPLOAD_SIDE",
    "Box",
    "Reason",
    "Reference",
    "Searcher",
    "Where",
    "browse",
    "check_request",
    "checked_box",
    "child_folders",
    "clean_sentence",
    "complete_sentence",
    "count_good_matches",
    "quote_label",
]
