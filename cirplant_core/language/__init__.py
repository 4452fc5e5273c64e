"""Reads a sentence: what it wants, removes and replaces, and the dates and places that it names."""

from .reader import in_plain_words, understand
from .words import MONTHS

__all__ = ["MONTHS", "in_plain_words", "understand"]
