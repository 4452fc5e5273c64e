"""Where the CIRPLANT that was trained on a collection is kept, and what it is called."""

import os
from pathlib import Path

from ..datasets import SAMPLE, image_folder_named_in, location_of
from ..storage.files import content_hash, read_json
from ..storage.home import trained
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
    """Where training on this very collection puts its result."""
    if location == SAMPLE:
        return trained() / "sample-checkpoint"
    return trained() / content_hash(os.fsencode(location))[:16]


def has_checkpoint(location: str) -> bool:
    return (checkpoint_folder(location) / CONFIG_NAME).is_file()


def taught_location(location: str, image_folder: str | None = None) -> str:
    """The collection whose CIRPLANT serves for this one.

    Pairs that have none of their own take that of the nearest folder that holds their pictures.
    `image_folder` is where those are, if the file of pairs may not say.
    """
    if has_checkpoint(location):
        return location
    folder = Path(image_folder) if image_folder else image_folder_named_in(location)
    if folder is None:
        return location
    around = map(location_of, [folder, *folder.parents])
    return next(filter(has_checkpoint, around), location)


def serving_checkpoint(location: str) -> Path:
    """Where the CIRPLANT that ranks this collection is, if there is one."""
    return checkpoint_folder(taught_location(location))


def checkpoint_config(location: str, space: str) -> ModelConfig | None:
    """None unless one serves for that collection, in this space."""
    path = serving_checkpoint(location) / CONFIG_NAME
    config: ModelConfig | None = read_json(path, ModelConfig) if path.exists() else None
    return config if config and config.features.space == space else None
