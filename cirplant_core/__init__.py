"""Find a picture by dialogue. The names below are the public interface; see docs/python.md.

Each is imported at first use, so that a single search does not wait for dialogues and studies.
"""

from functools import partial, update_wrapper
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
    "evaluate",
]

if TYPE_CHECKING:
    from .collection import Collection
    from .composers import Composer
    from .dialogue import Chip, Dialogue, Suggestion
    from .evaluation import evaluate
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

    def _evaluate_beside_people():
        """Studies lie above evaluation, so their judges are handed down to it from here."""
        from . import evaluation, study

        evaluate = partial(evaluation.evaluate, _judged=study.human_scores)
        return update_wrapper(evaluate, evaluation.evaluate)

    def __getattr__(name):
        if name == "evaluate":
            return _evaluate_beside_people()
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f".{_MODULES[name]}", __name__), name.removesuffix("_image"))

    def __dir__():
        return sorted({*globals(), *__all__})
