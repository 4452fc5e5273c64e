"""Opens what the commands work on, with progress shown."""

from pathlib import Path

from cirplant_core import Collection, Composer
from cirplant_core.composers import CIRPLANT, checkpoint_config, open_composer, taught_location_of
from cirplant_core.datasets import Dataset, open_dataset
from cirplant_core.progress import preparing
from cirplant_core.storage import read_json

from .output import console, log_progress, printable, show_progress


def open_collection(
    folder: str | list[str], split: str | None, images: str | None, model: str | None
) -> Collection:
    """Open a collection, and index it before returning."""
    with show_progress() as progress:
        collection = Collection.open(
            folder, split=split, images=images, model=model, progress=progress
        )
    _warn_if_offline(collection)
    return collection


def open_collection_for_server(
    folders: list[str], split: str | None, images: str | None, model: str | None
) -> Collection:
    """Open a collection, and leave it indexing in the background."""
    collection = Collection.open(
        folders, split=split, images=images, model=model, progress=log_progress(), wait=False
    )
    _warn_if_offline(collection)
    return collection


def _warn_if_offline(collection: Collection) -> None:
    for folder in collection.offline:
        console.print(f"{printable(str(folder))} is offline. Its pictures are still found.")


def open_pairs(
    dataset: str, split: str | None, images: str | None, only: Path | None, *, needs_images: bool
) -> Dataset:
    """A dataset's pairs. `only` is a JSON file with the ids of those to keep."""
    pairs = open_dataset(dataset, split=split, images=images, needs_images=needs_images)
    if only:
        return pairs.only(read_json(only, list[int]))
    return pairs


def prepare_composer(collection: Collection, name: str | None, features: str | None) -> Composer:
    """Open a composer, and make its features of the pictures. CIRPLANT is trained if need be."""
    if name == CIRPLANT:
        if features:
            console.print("--features does not apply to cirplant, which reads the encoder's own.")
        _train_cirplant_if_missing(collection)
        features = None
    with show_progress() as progress:
        composer = open_composer(name, features=features, on=taught_location_of(collection))
        composer.gallery(composer.features_of(collection, progress))
    return composer


def _train_cirplant_if_missing(collection: Collection) -> None:
    from cirplant_core import training  # Here, since a plain search has no use for it.

    if not checkpoint_config(taught_location_of(collection), collection.encoder.space):
        duration = training.about_minutes(training.teaching_minutes(collection))
        console.print(
            f"CIRPLANT is trained on these pictures first, which takes {duration}, once. The "
            "default composer needs no training, and is the one that uses the closer look."
        )
        with preparing("Training CIRPLANT"), show_progress() as progress:
            training.teach(collection, progress=progress)
    elif not training.is_trained(collection):
        console.print(
            "CIRPLANT's training was cut short. `cirplant learn` with --composer cirplant "
            "carries on."
        )
