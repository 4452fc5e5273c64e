"""One search of a collection, from a reference and a sentence as a person gives them."""

from ..ranking import Where
from .inputs import Box, Reference
from .searcher import Searcher

__all__ = ["Box", "Reference", "Searcher", "Where"]
