"""Studies with human judges: their design, their trials, their answers and their results."""

from .design import CHOICES
from .export import EXPORT_FORMATS, export_answers
from .files import CLOSED_NAME, copy_design, study_names
from .mirror import Mirror
from .practice import PRACTICE, review_practice
from .registry import StudyRegistry, human_scores
from .replicas import Replicas, copy_studies, pull_study, remember_space
from .report import ExclusionRules, Report, composer_score
from .secrecy import with_whole_subsets
from .stores import absolute_address, hub_repository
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
