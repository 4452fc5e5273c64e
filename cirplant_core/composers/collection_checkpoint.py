"""Where the CIRPLANT that was trained on a collection is kept, and what it is called."""

import os
from pathlib import Path

from ..datasets import SAMPLE
from ..storage.files import cache, content_hash, read_json
from .config import CONFIG_NAME, ModelConfig
from .relative import Relative

CIRPLANT = "cirplant"
# Data stored by earlier versions says "cirplant" for what is now the default with its closer look,
# on any collection but the sample. So there the trained one is stored under a name of its own.
TRAINED_CIRPLANT = "trained-cirplant"


def stored_name(location: str) -> str:
    return CIRPLANT if location == SAMPLE else TRAINED_CIRPLANT


def meant_by_stored(name: str, location: str) -> str:
    return Relative.name if name == CIRPLANT and location != SAMPLE else name


def checkpoint_folder(location: str) -> Path:
    if location == SAMPLE:
        return cache() / "sample-checkpoint"
    return cache() / "checkpoints" / content_hash(os.fsencode(location))[:16]


def checkpoint_config(location: str, space: str) -> ModelConfig | None:
    """None unless one was trained on that collection, in this space."""
    path = checkpoint_folder(location) / CONFIG_NAME
    config: ModelConfig | None = read_json(path, ModelConfig) if path.exists() else None
    return config if config and config.features.space == space else None
