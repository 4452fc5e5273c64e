"""One search of a collection, from a reference and a sentence as a person gives them."""

from ..ranking import Where
from .cutoff import good_matches as count_good_matches
from .folders import children as child_folders
from .inputs import UPLOAD_SIDE, Box, Reference, check_request, checked_box, clean_sentence
from .labels.completions import completions as complete_sentence
from .labels.literals import quoted as quote_label
from .pages import browse
from .searcher import Searcher

__all__ = [
    "UPLOAD_SIDE",
    "Box",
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
