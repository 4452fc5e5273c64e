"""Find a picture by dialogue. The names below are the public interface; see docs/python.md."""

from .collection import Collection
from .composers import Composer
from .dialogue import Dialogue, Suggestion
from .errors import CirplantError
from .images import decode as decode_image
from .index import Hit
from .search import Searcher, Where
from .study import Study

__all__ = [
    "CirplantError",
    "Collection",
    "Composer",
    "Dialogue",
    "Hit",
    "Searcher",
    "Study",
    "Suggestion",
    "Where",
    "decode_image",
]
