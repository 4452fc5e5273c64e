"""Recall and its kin; the test server's files."""

from .metrics import Scores, score
from .ranking import Ranking, rank
from .submission import server_file, write_submission

__all__ = ["Ranking", "Scores", "rank", "score", "server_file", "write_submission"]
