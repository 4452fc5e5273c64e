"""Scores for one turn and for dialogues, how sure they are, and the test servers' files."""

from .metrics import Scores, score
from .ranked_pairs import RankedPair, features_for, rank
from .submission import server_file, write_submission

__all__ = [
    "RankedPair",
    "Scores",
    "features_for",
    "rank",
    "score",
    "server_file",
    "write_submission",
]
