"""A conversation about one goal, on top of search.

Read `goal` (what is wanted, and how a move changes that), then `dialogue` (`apply`, which every
front end calls). `history` replays the stored `moves`, and `search` ranks a goal.
"""

from . import moves
from .archives import NOTES_NAME as ARCHIVE_NOTES_NAME
from .chips import Chip
from .database_copy import copy_dialogues
from .dialogue import MAX_EXPIRING, MAX_PINS, Dialogue
from .goal import Goal
from .moves import When
from .pictures import Picture
from .shortlist import Shortlist
from .store import DamagedDialogue, Visitor, dialogue_store
from .suggestions import Suggestion
from .turn import SUGGESTIONS, ChangedElsewhere, FrontEnd, Page, Seen
from .written_pairs import WrittenPairs, lasting_pairs

__all__ = [
    "ARCHIVE_NOTES_NAME",
    "MAX_EXPIRING",
    "MAX_PINS",
    "SUGGESTIONS",
    "ChangedElsewhere",
    "Chip",
    "DamagedDialogue",
    "Dialogue",
    "FrontEnd",
    "Goal",
    "Page",
    "Picture",
    "Seen",
    "Shortlist",
    "Suggestion",
    "Visitor",
    "When",
    "WrittenPairs",
    "copy_dialogues",
    "dialogue_store",
    "lasting_pairs",
    "moves",
]
