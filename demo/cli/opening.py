"""Opening what the commands work on, with progress shown."""

from pathlib import Path

from cirplant_core import Collection
from cirplant_core.composers import CIRPLANT, Composer, open_composer
from cirplant_core.composers.collection_checkpoint import checkpoint_config
from cirplant_core.datasets import Dataset, open_dataset
from cirplant_core.progress import preparing
from cirplant_core.storage.files import read_json

from .output import console, printable, progress_shown


def opened(
    folder: str | list[str], split: str | None, images: str | None, model: str | None
) -> Collection:
    with progress_shown() as progress:
        found = Collection.open(folder, split=split, images=images, model=model, progress=progress)
    warn_if_offline(found)
    return found


def warn_if_offline(collection: Collection) -> None:
    for folder in collection.offline:
        console.print(f"{printable(str(folder))} is offline. Its pictures are still found.")


def chosen_pairs(
    dataset: str, split: str | None, images: str | None, only: Path | None, *, needs_images: bool
) -> Dataset:
    whole = open_dataset(dataset, split=split, images=images, needs_images=needs_images)
    return whole.only(read_json(only, list[int])) if only else whole


def _require_cirplant(collection: Collection) -> None:
    from cirplant_core.training import teaching  # Here, since a plain search has no use for it.

    if not checkpoint_config(collection.location, collection.encoder.space):
        console.print(
            "CIRPLANT is trained on these pictures first, which takes some minutes, once. The "
            "default composer needs no training, and is the one that uses the closer look."
        )
        with preparing("Training CIRPLANT"), progress_shown() as progress:
            teaching.teach(collection, progress=progress)
    elif not teaching.is_trained(collection):
        console.print(
            "CIRPLANT's training was cut short. `cirplant learn` with --composer cirplant "
            "carries on."
        )


def composer_for(collection: Collection, name: str | None, features: str | None) -> Composer:
    """The composer with its features ready. CIRPLANT is trained if it never was."""
    if name == CIRPLANT:
        if features:
            console.print("--features does not apply to cirplant, which reads the encoder's own.")
        _require_cirplant(collection)
        features = None
    with progress_shown() as progress:
        composer = open_composer(name, features=features, on=collection.location)
        composer.gallery(composer.features_of(collection, progress))
    return composer
