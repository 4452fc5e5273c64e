"""A folder that is a whole Space: the app, the pictures, their vectors, a checkpoint, a study.

Building again in the same folder deletes only what a build put there.
"""

import importlib.metadata
import json
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cirplant_core
from cirplant_core import CirplantError, Study
from cirplant_core.collection import read_pack
from cirplant_core.composers import (
    COMPOSERS,
    CONFIG_NAME,
    TRAINED_CIRPLANT,
    Composer,
    ModelConfig,
    checkpoint_config,
    is_code_name,
)
from cirplant_core.datasets import SAMPLE, sample_folder
from cirplant_core.encoders import DEFAULT_MODEL, LARGE_MODEL, split_name
from cirplant_core.progress import OnProgress
from cirplant_core.storage import (
    DATASET_PREFIX,
    home_folder,
    make_folder,
    read_json,
    trim_name,
    write_json,
)
from cirplant_core.study import CLOSED_NAME, copy_design, hub_repository

from . import hub_limits
from .contents import FEATURES_NAME, Contents, copy_collection
from .environment import SETTINGS_NAME, TITLE_VARIABLE

__all__ = ["Built", "Contents", "build", "check_out", "refuse_outside_code"]

PYTHON_VERSION = "3.12.12"  # One of the two that ZeroGPU has.
DRIVER = "psycopg[binary]>=3.2"  # As the extra cirplant[postgres] has it.
DATA_FOLDERS = ("collection", "studies")  # What a private dataset may hold for a Space.
_DEMO = Path(__file__).parents[1]
_TOP_FILES = ("app.py", "requirements.txt", "LICENSE")
_BUILD_MARK = ".built-by-cirplant"
_BUILT_NAMES = {
    *DATA_FOLDERS,
    *_TOP_FILES,
    "cirplant_core",
    "demo",
    "checkpoint",
    "model",
    "__pycache__",
    "README.md",
    SETTINGS_NAME,
}
_ANSWER_FILES = ("progress-*.json", "progress.sqlite*")
_LOOKUP_SECONDS = 10


@dataclass(frozen=True)
class Built:
    space: Path
    data: Path | None  # For the private dataset. Beside the Space, so it cannot go up with it.
    summary: list[str]  # Lines that tell the user what each folder holds.


def refuse_outside_code(composer: str | None) -> None:
    name = trim_name(composer or "")
    if name and is_code_name(name):
        raise CirplantError(
            f"A Space cannot be built with {name}, since we do not know what that code needs. "
            "Build it without, add your files, and set the Space's CIRPLANT_COMPOSER."
        )


def build(contents: Contents, out: Path, progress: OnProgress | None = None) -> Built:
    """Build a Space in the folder `out`.

    If its data would make it too large, this sets `contents.private_data` to `contents.overflow`.
    """
    return _Builder(contents, out.expanduser().resolve(), progress).build()


class _Builder:
    """Each step writes some files, and notes the settings that lead the app to them."""

    def __init__(self, contents: Contents, space: Path, progress: OnProgress | None) -> None:
        self._contents = contents
        self._collection = contents.collection
        self._progress = progress
        self._space = space
        self._data = _private_folder(space) if contents.private_data else space
        self._settings: dict[str, str] = {}  # Environment variables. "./" is the Space's folder.
        # For the summary.
        self._app_parts = ["the app"]
        self._data_parts: list[str] = []

    def build(self) -> Built:
        contents = self._contents
        offline = self._collection.offline
        if offline:
            raise CirplantError(
                f"{offline[0]} is offline. Connect its drive, or leave that folder out."
            )
        self._clear(self._space)
        if contents.private_data:
            self._clear(self._data)

        self._add_app()
        self._add_pictures()
        self._add_model()
        if contents.composer:
            self._add_composer(contents.composer)
        if contents.study:
            self._add_study(contents.study)
        if not contents.private_data and contents.overflow and self._fits_only_without_its_data():
            self._move_data_out()
            contents.private_data = contents.overflow
        if contents.private_data:
            self._read_data_from(contents.private_data)
        if contents.store:
            self._settings["CIRPLANT_STORE"] = contents.store
        self._settings[TITLE_VARIABLE] = contents.title
        write_json(self._space / SETTINGS_NAME, self._settings, indent=2)
        card = space_card(contents.title, hub_models(contents), bool(contents.private_data))
        (self._space / "README.md").write_text(card, encoding="utf-8")

        if not contents.private_data:
            summary = _summary(self._space, self._app_parts + self._data_parts)
            return Built(self._space, None, summary)
        summary = _summary(self._space, self._app_parts) + _summary(self._data, self._data_parts)
        return Built(self._space, self._data, summary)

    def _clear(self, folder: Path) -> None:
        for source in (*self._collection.roots.folders, self._collection.source, _DEMO):
            source = source.resolve()
            if folder.is_relative_to(source) or source.is_relative_to(folder):
                raise CirplantError(
                    f"{folder} overlaps the pictures or the app. Choose another --out."
                )
        for path in _earlier_build(folder):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
        make_folder(folder)
        (folder / _BUILD_MARK).touch()

    def _add_app(self) -> None:
        copy_app(self._space)
        if self._contents.uses_database:
            with (self._space / "requirements.txt").open("a", encoding="utf-8") as requirements:
                requirements.write(f"{DRIVER}\n")

    def _add_pictures(self) -> None:
        contents = self._contents
        dataset = self._collection.dataset
        if self._built_in_sample_serves():
            self._data_parts.append("the built-in sample")
            if dataset and dataset.split:
                self._settings["CIRPLANT_SPLIT"] = dataset.split
        else:
            count = copy_collection(contents, self._data / "collection", self._progress)
            self._settings["CIRPLANT_COLLECTION"] = "./collection"
            names = "with their names" if contents.keeps_names else "under names that say nothing"
            self._data_parts.append(
                f"{count:,} images, web-sized, without EXIF or GPS data, {names}"
            )
        if contents.has_closer_look:
            self._data_parts.append("their closer look")
        if not dataset:
            # Set either way, since the folder may be run out of public mode.
            self._settings["CIRPLANT_DATES_AND_PLACES"] = "1" if contents.dates_and_places else "0"
            if contents.dates_and_places:
                self._data_parts += [
                    "when each was taken, and its town's position in place of its own",
                    "each one's people, keywords, title, caption and rating",
                ]

    def _built_in_sample_serves(self) -> bool:
        """The sample comes with the app, but with the vectors of one model only."""
        composer = self._contents.composer
        if composer:
            space = composer.features_of(self._collection).space
        else:
            space = self._collection.encoder.space
        return self._collection.location == SAMPLE and bool(read_pack(sample_folder(), space))

    def _add_model(self) -> None:
        model = self._collection.encoder.name
        if os.path.isdir(model):
            shutil.copytree(model, self._space / "model", ignore=shutil.ignore_patterns(".*"))
            model = "./model"
        self._settings["CIRPLANT_MODEL"] = model

    def _add_composer(self, composer: Composer) -> None:
        self._app_parts.append(f"the composer {composer.title}")
        is_default = self._contents.composer_is_default
        variable = "CIRPLANT_COMPOSER" if is_default else "CIRPLANT_EXTRA_COMPOSER"
        if type(composer) in COMPOSERS.values():
            self._settings[variable] = composer.name
        elif self._contents.has_shipped_cirplant:
            if is_default:  # Otherwise the page offers it unasked.
                self._settings[variable] = TRAINED_CIRPLANT
        else:
            self._settings[variable] = "./checkpoint"
            composer.save(self._space / "checkpoint")  # type: ignore[attr-defined]
            if not self._contents.keeps_names:
                _drop_probes(self._space / "checkpoint")
        if composer.features_of(self._collection).from_file:
            self._settings["CIRPLANT_FEATURES"] = f"./collection/{FEATURES_NAME}"

    def _add_study(self, study: Study) -> None:
        if not self._contents.packs_study:
            self._settings["CIRPLANT_STUDY"] = study.name
            return
        folder = self._data / "studies" / study.name
        copy_design(study.folder, folder)
        if study.closed:
            (folder / CLOSED_NAME).touch()
        self._settings["CIRPLANT_STUDY"] = f"./studies/{study.name}"
        self._data_parts.append(
            f"the study {study.name}: its pairs, targets and completion code, no answers"
        )

    def _fits_only_without_its_data(self) -> bool:
        excess = hub_limits.size_of(self._space) - hub_limits.SPACE_BYTES
        data_size = sum(hub_limits.size_of(self._space / name) for name in DATA_FOLDERS)
        return 0 < excess <= data_size

    def _move_data_out(self) -> None:
        self._data = _private_folder(self._space)
        self._clear(self._data)
        for name in DATA_FOLDERS:
            if (self._space / name).exists():
                shutil.move(self._space / name, self._data / name)

    def _read_data_from(self, dataset: str) -> None:
        """Point the settings that name a data folder at the private dataset on the Hub."""
        data_paths = tuple(f"./{name}" for name in DATA_FOLDERS)
        for name, value in self._settings.items():
            if value.startswith(data_paths):
                self._settings[name] = f"{DATASET_PREFIX}{dataset}/{value.removeprefix('./')}"


def copy_app(space: Path) -> None:
    """Copy the code, the sample and the files at the top of the project."""
    caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(cirplant_core.__file__).parent, space / "cirplant_core", ignore=caches)
    shutil.copytree(_DEMO, space / "demo", ignore=caches)
    shutil.copytree(sample_folder(), space / "cirplant_core" / SAMPLE, dirs_exist_ok=True)
    # A wheel carries these in cirplant_demo/top; a checkout has them beside the package.
    top = _DEMO / "top" if (_DEMO / "top").is_dir() else _DEMO.parent
    for name in _TOP_FILES:
        shutil.copyfile(top / name, space / name)


def _drop_probes(checkpoint: Path) -> None:
    """A checkpoint knows its file of features by a few pictures' ids, which the Space lacks."""
    config = read_json(checkpoint / CONFIG_NAME, ModelConfig)
    config.features.probes = {}
    write_json(checkpoint / CONFIG_NAME, config.model_dump(), indent=2)


def _summary(folder: Path, parts: Sequence[str]) -> list[str]:
    megabytes = hub_limits.size_of(folder) / 1e6
    return [f"{folder} ({megabytes:,.1f} MB) holds:", *(f"  - {part}" for part in parts)]


# The folder that is built in.


def check_out(out: Path, store: str | None) -> None:
    """Refuse a folder that answers would be written into, or that holds someone's own files."""
    out = out.expanduser().resolve()
    answer_folders = {"CIRPLANT_HOME": home_folder()}
    if store and not hub_repository(store):
        answer_folders["--store"] = Path(store)
    for folder in (out, _private_folder(out)):
        for name, path in answer_folders.items():
            if path.resolve().is_relative_to(folder):
                raise CirplantError(
                    f"{name} is inside {folder}, which each build replaces and a push publishes. "
                    "Keep the two apart."
                )
    _earlier_build(out)


def _private_folder(space: Path) -> Path:
    return space.with_name(f"{space.name}-private-data")


def _earlier_build(folder: Path) -> list[Path]:
    """What an earlier build left in a folder. Raises if clearing it would delete anything else."""
    entries = sorted(folder.iterdir()) if folder.is_dir() else []
    if entries and not (folder / _BUILD_MARK).exists():
        raise CirplantError(f"{folder} holds other files. Choose a new or empty --out.")
    visible = [path for path in entries if not path.name.startswith(".")]  # A clone's .git stays.
    for path in visible:
        for pattern in _ANSWER_FILES:
            answers = next(path.rglob(pattern), None)
            if answers:
                raise CirplantError(
                    f"{answers.parent} holds a study's answers, which building here would delete. "
                    "Move that folder elsewhere, or choose another --out."
                )
    foreign = [path.name for path in visible if path.name not in _BUILT_NAMES]
    if foreign:
        raise CirplantError(
            f"{folder} holds files that no build made: {', '.join(foreign[:5])}. Move them "
            "elsewhere, or choose another --out."
        )
    return visible


# The Space's card.


def space_card(title: str, models: Sequence[str], downloads_its_data: bool) -> str:
    """A Space's README.md, whose front matter tells the Hub how to build it."""
    front_matter: dict[str, object] = {
        "title": f"cirplant: {title}"[:60],
        "emoji": "🌱",
        "colorFrom": "green",
        "colorTo": "yellow",
        "sdk": "gradio",
        "sdk_version": importlib.metadata.version("gradio"),
        "python_version": PYTHON_VERSION,
        "app_file": "app.py",
        "short_description": "Find a picture by dialogue",
    }
    if models:
        front_matter["preload_from_hub"] = [_preload_entry(model) for model in models]
    if downloads_its_data:
        front_matter["startup_duration_timeout"] = "2h"  # The Hub's own limit is 30 minutes.
    lines = [
        f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in front_matter.items()
    ]
    about = "Show a picture, say what should differ, pick a result and go on. Made with cirplant."
    return "\n".join(["---", *lines, "---", "", about, ""])


def hub_models(contents: Contents) -> list[str]:
    """The models that the Space will load, and that the Hub can put into its image."""
    models = [contents.collection.encoder.name]
    if contents.has_closer_look:
        models.append(LARGE_MODEL)
    elif contents.composer:
        features = contents.composer.features_of(contents.collection)
        if not features.from_file:
            _, model = split_name(features.name)
            models.append(model)
    if contents.has_shipped_cirplant:
        config = checkpoint_config(SAMPLE, contents.collection.encoder.space)
        if config and config.borrowed_words:
            models.append(config.borrowed_words.model)
    return [model for model in dict.fromkeys(models) if _is_open_to_all(model)]


def _is_open_to_all(model: str) -> bool:
    """The Hub preloads with no token. Any other model is downloaded when the Space starts."""
    from huggingface_hub import model_info

    if model in (DEFAULT_MODEL, LARGE_MODEL):
        return True
    if model.count("/") != 1 or os.path.isdir(model):
        return False
    try:
        return not model_info(model, token=False, timeout=_LOOKUP_SECONDS).gated
    except Exception:  # Private, or the Hub is out of reach. Building must work offline too.
        return False


def _preload_entry(model: str) -> str:
    """The model and the files that we downloaded. All of them may be weights in four formats."""
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(model, "config.json")
    if not isinstance(config, str):
        return model
    files = sorted(path.name for path in Path(config).parent.iterdir() if path.is_file())
    return f"{model} {','.join(files)}"
