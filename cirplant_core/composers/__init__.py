"""Composers turn a reference picture and a sentence into scores for a collection's pictures.

Importing this package does not import torch. Only opening a trained composer does.
"""

from .base import WEIGHT, Composer
from .collection_checkpoint import (
    CIRPLANT,
    TRAINED_CIRPLANT,
    checkpoint_config,
    cirplant_stored_name,
    has_checkpoint,
    resolve_stored_name,
    taught_location,
    taught_location_of,
    uses_shipped_checkpoint,
)
from .config import CONFIG_NAME, Architecture, ModelConfig
from .outside_loader import is_code_name
from .registry import COMPOSERS, DEFAULT, open_composer, reopen_composer

__all__ = [
    "CIRPLANT",
    "COMPOSERS",
    "CONFIG_NAME",
    "DEFAULT",
    "TRAINED_CIRPLANT",
    "WEIGHT",
    "Architecture",
    "Composer",
    "ModelConfig",
    "checkpoint_config",
    "cirplant_stored_name",
    "has_checkpoint",
    "is_code_name",
    "open_composer",
    "reopen_composer",
    "resolve_stored_name",
    "taught_location",
    "taught_location_of",
    "uses_shipped_checkpoint",
]
