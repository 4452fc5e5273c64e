"""A log of typed actions, and memory and suggestions on top of search."""

from .dialogue import Dialogue
from .suggestions import Suggestion

__all__ = ["Dialogue", "Suggestion"]
