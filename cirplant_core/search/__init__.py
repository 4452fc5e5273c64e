"""Which pictures may answer, and in what order. Nothing here is stored."""

from .question import Box, Question, Reference, Scoring, Upload
from .scope import Scope, Where
from .searcher import Searcher

__all__ = ["Box", "Question", "Reference", "Scope", "Scoring", "Searcher", "Upload", "Where"]
