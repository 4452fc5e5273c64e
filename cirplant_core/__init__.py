"""Find a picture by dialogue. The names below are the public interface; see docs/python.md."""

from .collection import Collection
from .dialogue import Dialogue
from .errors import CirplantError
from .index import Hit
from .study import Study

__all__ = ["CirplantError", "Collection", "Dialogue", "Hit", "Study"]
