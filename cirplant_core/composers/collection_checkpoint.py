"""Where the CIRPLANT that was trained on a collection is kept, and what it is called."""

import os
from pathlib import Path

from ..collection import Collection
from ..datasets import SAMPLE, image_folder_named_in, location_of, sample_folder
from ..storage import content_hash, read_json, trained_folder
from .config import CONFIG_NAME, ModelConfig
from .relative import Relative

CIRPLANT = "cirplant"
# In stored dialogues, "cirplant" means the default composer with its closer look, on any collection
# but the sample. So there the trained CIRPLANT is stored under a name of its own.
TRAINED_CIRPLANT = "trained-cirplant"


def cirplant_stored_name(location: str) -> str:
    """The name under which stored data knows the CIRPLANT of the collection at `location`."""
    return CIRPLANT if location == SAMPLE else TRAINED_CIRPLANT


def resolve_stored_name(name: str, location: str) -> str:
    """The composer that `name` means in the stored data of the collection at `location`."""
    if name == CIRPLANT and location != SAMPLE:
        return Relative.name
    return name


def checkpoint_folder(location: str) -> Path:
    """Where training on the collection at `location` puts its result."""
    if location == SAMPLE:
        return trained_folder() / "sample-checkpoint"
    return trained_folder() / content_hash(os.fsencode(location))[:16]


def shipped_checkpoint() -> Path:
    """The CIRPLANT that comes with the sample. `python -m tools.sample_cirplant` trains it."""
    return sample_folder() / CIRPLANT


def has_checkpoint(location: str) -> bool:
    """Whether the collection at `location` has a CIRPLANT of its own. The sample always has."""
    return location == SAMPLE or _was_trained_here(location)


def uses_shipped_checkpoint(location: str) -> bool:
    """Whether it is the sample, and the user has trained no CIRPLANT of their own on it."""
    return location == SAMPLE and not _was_trained_here(location)


def _was_trained_here(location: str) -> bool:
    return (checkpoint_folder(location) / CONFIG_NAME).is_file()


def taught_location(location: str, image_folder: str | None = None) -> str:
    """The location of the collection whose CIRPLANT ranks the one at `location`.

    A file of pairs with no CIRPLANT of its own uses that of the nearest folder that holds its
    pictures. `image_folder` says where those are, for a file that may not name them.
    """
    if has_checkpoint(location):
        return location
    folder = Path(image_folder) if image_folder else image_folder_named_in(location)
    if folder is None:
        return location
    for enclosing in (folder, *folder.parents):
        enclosing_location = location_of(enclosing)
        if has_checkpoint(enclosing_location):
            return enclosing_location
    return location


def taught_location_of(collection: Collection) -> str:
    """The same for an open collection, which knows the folder of its dataset's pictures."""
    dataset = collection.dataset
    return taught_location(collection.location, dataset.image_folder if dataset else None)


def serving_checkpoint(location: str) -> Path:
    """The folder of the CIRPLANT that ranks the collection at `location`. It may not exist."""
    if uses_shipped_checkpoint(location):
        return shipped_checkpoint()
    return checkpoint_folder(taught_location(location))


def checkpoint_config(location: str, space: str) -> ModelConfig | None:
    """The config of the collection's CIRPLANT. None unless it has one for this vector space."""
    path = serving_checkpoint(location) / CONFIG_NAME
    if not path.exists():
        return None
    config: ModelConfig = read_json(path, ModelConfig)
    return config if config.features.space == space else None
