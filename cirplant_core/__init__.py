"""Find a picture by dialogue. The names below are the public interface; see docs/python.md.

Each is imported at first use, so that a single search does not wait for dialogues and studies.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import CirplantError

__all__ = [
    "Chip",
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

if TYPE_CHECKING:
    from .collection import Collection
    from .composers import Composer
    from .dialogue import Chip, Dialogue, Suggestion
    from .images import decode as decode_image
    from .index import Hit
    from .search import Searcher, Where
    from .study import Study
else:
    _MODULES = {
        "Chip": "dialogue",
        "Collection": "collection",
        "Composer": "composers",
        "Dialogue": "dialogue",
        "Hit": "index",
        "Searcher": "search",
        "Study": "study",
        "Suggestion": "dialogue",
        "Where": "search",
        "decode_image": "images",
    }

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f".{_MODULES[name]}", __name__), name.removesuffix("_image"))

    def __dir__():
        return sorted({*globals(), *__all__})
