"""Matches a sentence against labels: what the owner wrote of a picture, and the text in it.

`sentence` runs the steps in order. `literals`, `people` and `words` each find one kind of match,
and `label` turns the matches into masks over the index.
"""

from .label import Label, Masks, label_masks
from .sentence import ParsedSentence, parse_sentence

__all__ = ["Label", "Masks", "ParsedSentence", "label_masks", "parse_sentence"]
