"""Scores for one turn and for dialogues, how sure they are, and the test servers' files."""

from .dialogues import INTEGRAL, DialogueScores, score_dialogues
from .export import composer_json, ranks_csv
from .findings import Findings, Run, Summary, examine
from .gallery import Gallery
from .labels import MOST_VALUES as MOST_LABEL_VALUES
from .labels import with_too_many_values as labels_with_too_many_values
from .metrics import NO_TARGETS, Scores, figures_of, score
from .ranked_pairs import RankedPair, features_for, first_place, rank
from .shortcuts import WORDS as WORDS_ALONE
from .simulated_user import MOST_TURNS, PAGE, Talker
from .simulated_user import chains as pair_chains
from .statistics import Clusters
from .submission import server_file, write_circo_submission, write_submission
from .tables import Comparison, Estimate, Table, tabulate

__all__ = [
    "INTEGRAL",
    "MOST_LABEL_VALUES",
    "MOST_TURNS",
    "NO_TARGETS",
    "PAGE",
    "WORDS_ALONE",
    "Clusters",
    "Comparison",
    "DialogueScores",
    "Estimate",
    "Findings",
    "Gallery",
    "RankedPair",
    "Run",
    "Scores",
    "Summary",
    "Table",
    "Talker",
    "composer_json",
    "examine",
    "features_for",
    "figures_of",
    "first_place",
    "labels_with_too_many_values",
    "pair_chains",
    "rank",
    "ranks_csv",
    "score",
    "score_dialogues",
    "server_file",
    "tabulate",
    "write_circo_submission",
    "write_submission",
]
