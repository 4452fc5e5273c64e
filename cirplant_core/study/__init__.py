"""Studies with human judges: their design, their trials, their answers and their results."""

from .design import CHOICES
from .registry import CLOSED_NAME, PRACTICE, StudyRegistry
from .replication.mirror import Mirror
from .replication.replicas import Replicas, remember_space
from .replication.replicas import pull as pull_study
from .replication.stores import absolute_address, hub_repository
from .results.composer_scores import composer_score
from .results.export import FORMATS as EXPORT_FORMATS
from .results.export import export as export_answers
from .results.pair_verdicts import judged as human_scores
from .results.practice import review as review_practice
from .results.report import ExclusionRules, Report
from .secrecy import with_whole_subsets
from .storage.database_copy import copy_studies
from .storage.folder_study import copy_design
from .storage.locations import study_names
from .study import Position, Study, StudyClosed, Trial, check_participant_id

__all__ = [
    "CHOICES",
    "CLOSED_NAME",
    "EXPORT_FORMATS",
    "PRACTICE",
    "ExclusionRules",
    "Mirror",
    "Position",
    "Replicas",
    "Report",
    "Study",
    "StudyClosed",
    "StudyRegistry",
    "Trial",
    "absolute_address",
    "check_participant_id",
    "composer_score",
    "copy_design",
    "copy_studies",
    "export_answers",
    "hub_repository",
    "human_scores",
    "pull_study",
    "remember_space",
    "review_practice",
    "study_names",
    "with_whole_subsets",
]
