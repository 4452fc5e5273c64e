"""Three ways to fit a composer.

- `learn` takes a closer look at a collection, and fits the default's weights to a person's pairs.
- `teach` trains a collection's own CIRPLANT, with the default composer as its teacher.
- `train` trains any network on a dataset of pairs.

Importing this package does not import torch. Only starting to train does.
"""

from .history import best_epoch
from .learning import LearningOutcome, learn
from .recipes import RECIPES, Course, Plan, Recipe
from .run import train
from .teaching import about_minutes, is_trained, teach, teaching_minutes

__all__ = [
    "RECIPES",
    "Course",
    "LearningOutcome",
    "Plan",
    "Recipe",
    "about_minutes",
    "best_epoch",
    "is_trained",
    "learn",
    "teach",
    "teaching_minutes",
    "train",
]
