"""The words of a sentence that match what the owner wrote, or the text in a picture."""

from .label import Label, label_masks
from .sentence import Said, read_sentence

__all__ = ["Label", "Said", "label_masks", "read_sentence"]
