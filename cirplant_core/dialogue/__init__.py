"""The tree of turns, and ranking with what the turns have taught."""

from .dialogue import Dialogue

__all__ = ["Dialogue"]
