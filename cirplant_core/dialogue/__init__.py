"""A conversation about one goal, on top of search.

Read `goal` (what is wanted, and how a move changes that), then `dialogue` (`apply`, which every
front end calls). `history` replays the stored `moves`, and `search` ranks a goal.
"""

from . import moves
from .chips import Chip
from .dialogue import Dialogue
from .goal import Goal
from .picture import Picture
from .suggestions import Suggestion
from .turn import SUGGESTIONS, ChangedElsewhere, FrontEnd, Page, Seen

__all__ = [
    "SUGGESTIONS",
    "ChangedElsewhere",
    "Chip",
    "Dialogue",
    "FrontEnd",
    "Goal",
    "Page",
    "Picture",
    "Seen",
    "Suggestion",
    "moves",
]
