"""Settings that come from where the app runs."""

import os
from pathlib import Path

from cirplant_core.datasets import locate
from cirplant_core.storage.downloads import DATASET_PREFIX
from cirplant_core.storage.files import read_json

SETTINGS_NAME = "space.json"


def on_space() -> bool:
    return bool(os.environ.get("SPACE_ID"))


def space_address() -> str | None:
    """The Space's address. One with its own domain lists several hosts, with commas."""
    host = os.environ.get("SPACE_HOST", "").partition(",")[0].strip()
    return f"https://{host}" if host else None


def prepare(root: Path) -> None:
    """Take defaults for the environment from a built Space's space.json, and from Spaces."""
    if (root / SETTINGS_NAME).is_file():
        for name, value in read_json(root / SETTINGS_NAME, dict[str, str]).items():
            if (name, value) == ("CIRPLANT_COMPOSER", "cirplant"):
                # An earlier version's name for the closer look. A trained one is "./checkpoint".
                value = "relative"
            os.environ.setdefault(name, str(root / value) if value.startswith("./") else value)
    if on_space():
        os.environ.setdefault("CIRPLANT_PUBLIC", "1")
        os.environ.setdefault("GRADIO_SERVER_NAME", "0.0.0.0")
    if os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true"):
        import spaces  # Imported before torch, which it patches.

        # ZeroGPU starts only an app that has a GPU function. A turn on the CPU is quicker than
        # being lent a GPU, and uses none of the visitor's quota, so this one is never called.
        spaces.GPU(_unused)
        os.environ["CIRPLANT_DEVICE"] = "cpu"


def _unused() -> None:
    pass


def composer_settings(
    names: list[str] | None, features: str | None
) -> tuple[list[str], str | None]:
    """The flags, or else CIRPLANT_COMPOSER and CIRPLANT_EXTRA_COMPOSER, which comes second."""
    extra = os.environ.get("CIRPLANT_EXTRA_COMPOSER")
    default = os.environ.get("CIRPLANT_COMPOSER")
    names = names or list(filter(None, [default or (extra and "relative"), extra]))
    features = features or os.environ.get("CIRPLANT_FEATURES")
    if features and features.startswith(DATASET_PREFIX):
        folder, _, file = features.rpartition("/")
        features = str(locate(folder) / file)
    return names, features
