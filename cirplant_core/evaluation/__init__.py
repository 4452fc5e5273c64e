"""Scores for one turn and for dialogues, how sure they are, and the test servers' files."""

from .dialogues import (
    INTEGRAL,
    MOST_TURNS,
    PAGE,
    DialogueScores,
    Talker,
    pair_chains,
    score_dialogues,
)
from .export import composer_json, ranks_csv, server_file, write_circo_submission, write_submission
from .findings import Findings, Run, Summary, examine
from .gallery import Gallery
from .labels import MOST_LABEL_VALUES, labels_with_too_many_values
from .metrics import NO_TARGETS, Scores, figures_of, score
from .ranked_pairs import WORDS_ALONE, RankedPair, features_for, first_place, rank
from .statistics import Clusters, Comparison, Estimate, Figure, Interval, Table, tabulate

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
    "Figure",
    "Findings",
    "Gallery",
    "Interval",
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
