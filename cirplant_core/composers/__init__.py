"""Reference + sentence -> scores: the training-free blend, CIRPLANT and the baselines."""

import os
import shlex
from pathlib import Path

from ..datasets import SAMPLE, Location
from ..errors import CirplantError
from ..storage.downloads import model_folder, trimmed
from .base import WEIGHT, Composer
from .baselines import ImageOnly, Random, RandomImageText, TextOnly
from .blend import Blend
from .closer.composer import RelativeWithCloserLook
from .collection_checkpoint import (
    CIRPLANT,
    TRAINED_CIRPLANT,
    meant_by_stored,
    serving_checkpoint,
    stored_name,
)
from .config import CONFIG_NAME
from .outside_loader import import_composer, names_code
from .relative import Relative

__all__ = ["CIRPLANT", "DEFAULT", "WEIGHT", "Composer", "open_composer", "reopen_composer"]

COMPOSERS: dict[str, type[Composer]] = {
    each.name: each
    for each in (RelativeWithCloserLook, Blend, ImageOnly, TextOnly, RandomImageText, Random)
}
DEFAULT = Relative.name


def open_composer(
    name: Location | Composer | None = None, *, features: Location | None = None, on: str = SAMPLE
) -> Composer:
    """A composer by name, from a checkpoint, or from `module:Class`, which is imported.

    So the name must come from whoever started the program. For any other, `reopen_composer`.
    `on` is the location of the pictures that it will rank.
    """
    if isinstance(name, Composer):
        return name
    if not isinstance(name, str | os.PathLike | None):
        raise CirplantError(
            f"{name!r} is not a composer. Give a name, or an instance of a subclass of Composer."
        )
    text = trimmed(os.fspath(name or DEFAULT))
    is_code = isinstance(name, str) and names_code(text)
    composer = import_composer(text) if is_code else _built_in_or_checkpoint(text, on)
    composer.feature_source = trimmed(os.fspath(features)) if features else None
    return composer


def reopen_composer(name: str, on: str) -> Composer:
    """The composer that stored data names. It never imports anything by that name."""
    if names_code(name):
        raise CirplantError(
            f"This was ranked by {name!r}, and code is never imported on the word of stored data. "
            "Give that composer, or another, with composer=."
        )
    return _built_in_or_checkpoint(meant_by_stored(name, on), on)


def _built_in_or_checkpoint(name: str, on: str) -> Composer:
    if name in (CIRPLANT, TRAINED_CIRPLANT):
        return _trained_on(on)
    return COMPOSERS[name]() if name in COMPOSERS else _checkpoint(name)


def _trained_on(location: str) -> Composer:
    folder = serving_checkpoint(location)
    if not (folder / CONFIG_NAME).is_file():
        raise CirplantError(
            "CIRPLANT must be trained first: run `cirplant learn "
            f"{shlex.quote(location or 'FOLDER')} --composer cirplant`. "
            "For the closer look, name no composer: the default uses it."
        )
    from .taught import load_checkpoint

    return load_checkpoint(folder, stored_name(location))


def _checkpoint(name: str) -> Composer:
    if not (path := Path(name).expanduser()).exists():
        if name in ("tirg", "maaf", "val", "concatenation"):
            raise CirplantError(
                f"{name} must be trained first: run `cirplant train DATASET --composer {name} "
                "--out DIR`, then give DIR as the composer."
            )
        if name.count("/") != 1 or name.startswith(("/", ".", "~")):
            raise CirplantError(
                f"There is no composer {name!r}. Give a checkpoint's path or Hub name, your own "
                f"as file.py:Class, or one of: {', '.join([*COMPOSERS, CIRPLANT])}."
            )
        path = model_folder(name)
    from .foreign_weights import load_published
    from .taught import load_checkpoint

    if path.is_file() and path.name not in (CONFIG_NAME, "model.safetensors"):
        return load_published(path.absolute())
    for folder in (path.parent if path.is_file() else path, path / "best"):
        if (folder / CONFIG_NAME).is_file():
            own = os.path.exists(os.path.expanduser(name))
            return load_checkpoint(folder, str(path.absolute()) if own else name)
    raise CirplantError(f"{path} has no {CONFIG_NAME}. Give a folder made by `cirplant train`.")
