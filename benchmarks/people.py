# SEAM: benchmarks.dialogue.people
from .dialogue.people import Page, walk

__all__ = ["Page", "walk"]
