"""A folder that is a whole Space: the app, the pictures, their vectors, a checkpoint, a study."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import cirplant_core
from cirplant_core import CirplantError, Collection
from cirplant_core.collection.indexing.pack import read_pack
from cirplant_core.composers import COMPOSERS
from cirplant_core.composers.config import CONFIG_NAME, ModelConfig
from cirplant_core.composers.outside_loader import names_code
from cirplant_core.datasets import SAMPLE, sample_folder
from cirplant_core.progress import OnProgress
from cirplant_core.storage.downloads import DATASET_PREFIX, trimmed
from cirplant_core.storage.files import read_json, write_json
from cirplant_core.study.registry import CLOSED_NAME, copy_design

from . import hub_limits
from .card import hub_models, space_card
from .contents import Contents
from .database import DRIVER
from .environment import SETTINGS_NAME
from .out_folder import DATA_FOLDERS, clear, private_folder
from .pictures import copy_collection

__all__ = ["Built", "Contents", "build", "refuse_outside_code"]

_DEMO = Path(__file__).parents[1]


@dataclass(frozen=True)
class Built:
    space: Path
    data: Path | None  # For the private dataset. Beside the Space, so it cannot go up with it.
    summary: list[str]


def refuse_outside_code(composer: str | None) -> None:
    if composer and names_code(name := trimmed(composer)):
        raise CirplantError(
            f"A Space cannot be built with {name}, since we do not know what that code needs. "
            "Build it without, add your files, and set the Space's CIRPLANT_COMPOSER."
        )


def build(contents: Contents, out: Path, progress: OnProgress | None = None) -> Built:
    out, collection = out.expanduser().resolve(), contents.collection
    if away := collection.offline:
        raise CirplantError(f"{away[0]} is offline. Connect its drive, or leave that folder out.")
    beside = private_folder(out)
    private = beside if contents.private_data else None
    for folder in filter(None, (out, private)):
        _clear(folder, collection)
    data = private or out
    _copy_app(out)
    if contents.uses_database:
        with (out / "requirements.txt").open("a", encoding="utf-8") as requirements:
            requirements.write(f"{DRIVER}\n")
    settings, packed = {}, "the built-in sample"
    used = contents.composer.features_of(collection).space if contents.composer else None
    # The sample comes with the app, but with the vectors of one model only.
    if collection.location == SAMPLE and read_pack(
        sample_folder(), used or collection.encoder.space
    ):
        if collection.dataset and collection.dataset.split:
            settings["CIRPLANT_SPLIT"] = collection.dataset.split
    else:
        count = copy_collection(contents, data / "collection", progress)
        settings["CIRPLANT_COLLECTION"] = "./collection"
        names = "with their names" if contents.keeps_names else "under names that say nothing"
        packed = f"{count:,} images, web-sized, without EXIF or GPS data, {names}"
    held = [packed, *(["their closer look"] if contents.has_closer_look else [])]
    if not collection.dataset:
        # Said either way, since the folder may be run out of public mode.
        settings["CIRPLANT_DATES_AND_PLACES"] = str(int(contents.dates_and_places))
        if contents.dates_and_places:
            held.append("when each was taken, and its town's position in place of its own")
            held.append("each one's people, keywords, title, caption and rating")
    settings |= _model_settings(collection, out)
    if composer := contents.composer:
        variable = (
            "CIRPLANT_COMPOSER" if contents.composer_is_default else "CIRPLANT_EXTRA_COMPOSER"
        )
        is_built_in = type(composer) in COMPOSERS.values()
        settings[variable] = composer.name if is_built_in else "./checkpoint"
        if not is_built_in:
            composer.save(out / "checkpoint")  # type: ignore[attr-defined]
            if not contents.keeps_names:
                _drop_probes(out / "checkpoint")
        if composer.features_of(collection).from_file:
            settings["CIRPLANT_FEATURES"] = "./collection/features.npz"
    if (study := contents.study) and not contents.packs_study:
        settings["CIRPLANT_STUDY"] = study.name
    elif study:
        copy_design(study.folder, data / "studies" / study.name)
        if study.closed:
            (data / "studies" / study.name / CLOSED_NAME).touch()
        settings["CIRPLANT_STUDY"] = f"./studies/{study.name}"
        held.append(f"the study {study.name}: its pairs, targets and completion code, no answers")
    if not private and contents.overflow and _fits_only_without_its_data(out):
        _clear(beside, collection)
        contents.private_data, private = contents.overflow, beside
        for name in DATA_FOLDERS:
            if (out / name).exists():
                shutil.move(out / name, private / name)
    if contents.private_data:
        settings = _reading_from(contents.private_data, settings)
    if contents.store:
        settings["CIRPLANT_STORE"] = contents.store
    write_json(out / SETTINGS_NAME, settings, indent=2)
    card = space_card(contents.title, hub_models(contents), bool(private))
    (out / "README.md").write_text(card, encoding="utf-8")
    in_space = ["the app", *([f"the composer {composer.title}"] if composer else [])]
    summary = _summary(out, in_space + ([] if private else held))
    return Built(out, private, summary + (_summary(private, held) if private else []))


def _drop_probes(checkpoint: Path) -> None:
    """A checkpoint knows its file of features by a few pictures' ids, which the Space lacks."""
    config = read_json(checkpoint / CONFIG_NAME, ModelConfig)
    config.features.probes = {}
    write_json(checkpoint / CONFIG_NAME, config.model_dump(), indent=2)


def _fits_only_without_its_data(space: Path) -> bool:
    data = sum(hub_limits.size_of(space / name) for name in DATA_FOLDERS)
    return 0 < hub_limits.size_of(space) - hub_limits.SPACE_BYTES <= data


def _reading_from(dataset: str, settings: dict[str, str]) -> dict[str, str]:
    moved = tuple(f"./{name}" for name in DATA_FOLDERS)
    return {
        name: f"{DATASET_PREFIX}{dataset}{value[1:]}" if value.startswith(moved) else value
        for name, value in settings.items()
    }


def _summary(folder: Path, parts: list[str]) -> list[str]:
    size = hub_limits.size_of(folder)
    return [f"{folder} ({size / 1e6:,.1f} MB) holds:", *(f"  - {part}" for part in parts)]


def _clear(folder: Path, collection: Collection) -> None:
    sources = [each.resolve() for each in (*collection.roots.folders, collection.source, _DEMO)]
    if any(folder.is_relative_to(each) or each.is_relative_to(folder) for each in sources):
        raise CirplantError(f"{folder} overlaps the pictures or the app. Choose another --out.")
    clear(folder)


def _copy_app(out: Path) -> None:
    leave = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(cirplant_core.__file__).parent, out / "cirplant_core", ignore=leave)
    shutil.copytree(_DEMO, out / "demo", ignore=leave)
    shutil.copytree(sample_folder(), out / "cirplant_core" / SAMPLE, dirs_exist_ok=True)
    for name in ("app.py", "requirements.txt", "LICENSE"):
        # A wheel carries these in cirplant_demo/top; a checkout has them beside the package.
        shutil.copyfile(
            (_DEMO / "top" if (_DEMO / "top").is_dir() else _DEMO.parent) / name, out / name
        )


def _model_settings(collection: Collection, out: Path) -> dict[str, str]:
    name = collection.encoder.name
    if not os.path.isdir(name):
        return {"CIRPLANT_MODEL": name}
    shutil.copytree(name, out / "model", ignore=shutil.ignore_patterns(".*"))
    return {"CIRPLANT_MODEL": "./model"}
