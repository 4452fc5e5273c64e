"""The Search page as a Gradio component. Its half in the browser is ui/guest/."""

from .blocks import dialogue_blocks
from .dialogue_search import DialogueSearch

__all__ = ["DialogueSearch", "dialogue_blocks"]
