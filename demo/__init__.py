"""The front ends, installed as cirplant_demo: pages, Gradio component, command line and hosting."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .component import DialogueSearch, dialogue_blocks

__all__ = ["DialogueSearch", "dialogue_blocks"]


def __getattr__(name: str) -> Any:
    """Import the component only when it is asked for, so that --help needs no Gradio."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import component

    return getattr(component, name)
