"""Settings that come from where the app runs."""

import os
from pathlib import Path
from typing import NamedTuple

from cirplant_core.datasets import locate
from cirplant_core.storage import DATASET_PREFIX, read_json

SETTINGS_NAME = "space.json"
TITLE_VARIABLE = "CIRPLANT_TITLE"
_DEFAULT_COMPOSER = "relative"  # Written out, since importing the composers would slow the start.


def on_space() -> bool:
    return bool(os.environ.get("SPACE_ID"))


def space_address() -> str | None:
    """The address of the Space that this runs on, if it runs on one."""
    hosts = os.environ.get("SPACE_HOST", "").split(",")  # One with its own domain lists several.
    host = hosts[0].strip()
    return f"https://{host}" if host else None


def prepare(root: Path) -> None:
    """Take defaults for the environment from the space.json in `root`, and from Spaces."""
    if (root / SETTINGS_NAME).is_file():
        _apply_settings(root)
    if on_space():
        os.environ.setdefault("CIRPLANT_PUBLIC", "1")
        os.environ.setdefault("GRADIO_SERVER_NAME", "0.0.0.0")
    if os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true"):
        import spaces  # Imported before torch, which it patches.

        # ZeroGPU starts only an app that has a GPU function. A turn on the CPU is quicker than
        # being lent a GPU, and uses none of the visitor's quota, so this one is never called.
        spaces.GPU(_unused_gpu_function)
        os.environ["CIRPLANT_DEVICE"] = "cpu"


def _apply_settings(root: Path) -> None:
    for name, value in read_json(root / SETTINGS_NAME, dict[str, str]).items():
        if value.startswith("./") and name != TITLE_VARIABLE:
            value = str(root / value)
        elif name == "CIRPLANT_COMPOSER" and value == "cirplant":
            # An earlier version's name for the closer look. A trained one is "./checkpoint".
            value = _DEFAULT_COMPOSER
        os.environ.setdefault(name, value)


def _unused_gpu_function() -> None:
    pass


class ComposerSettings(NamedTuple):
    names: list[str]  # The first is the default.
    features: str | None


def composer_settings(names: list[str] | None, features: str | None) -> ComposerSettings:
    """The flags' values where they were given, and otherwise the environment's."""
    features = features or os.environ.get("CIRPLANT_FEATURES")
    if features and features.startswith(DATASET_PREFIX):
        folder, _, file = features.rpartition("/")
        features = str(locate(folder) / file)
    return ComposerSettings(names or _composers_in_environment(), features)


def _composers_in_environment() -> list[str]:
    first = os.environ.get("CIRPLANT_COMPOSER")
    extra = os.environ.get("CIRPLANT_EXTRA_COMPOSER")
    if extra:
        return [first or _DEFAULT_COMPOSER, extra]
    return [first] if first else []
