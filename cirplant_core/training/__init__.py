"""Fitting a composer to pairs. Importing this loads torch."""

from .recipes import RECIPES
from .run import Plan, train
from .sample import sample_composer

__all__ = ["RECIPES", "Plan", "sample_composer", "train"]
