"""A Space's README.md, whose front matter tells the Hub how to build it."""

import importlib.metadata
import json
import os
from collections.abc import Sequence
from pathlib import Path

from cirplant_core.encoders.clip import DEFAULT_MODEL, LARGE_MODEL
from cirplant_core.encoders.feature_maps import split_name

from .contents import Contents

PYTHON_VERSION = "3.12.12"  # One of the two that ZeroGPU has.
_LOOKUP_SECONDS = 10


def hub_models(contents: Contents) -> list[str]:
    """The models that the Space will load, and that the Hub can put into its image."""
    collection, composer = contents.collection, contents.composer
    names = [collection.encoder.name]
    if contents.has_closer_look:
        names.append(LARGE_MODEL)
    elif composer and not (features := composer.features_of(collection)).from_file:
        names.append(split_name(features.name)[1])
    return list(filter(_is_open_to_all, dict.fromkeys(names)))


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


def _with_its_files(model: str) -> str:
    """Those that we downloaded. A whole repository may hold the weights in four formats."""
    from huggingface_hub import try_to_load_from_cache

    if not isinstance(config := try_to_load_from_cache(model, "config.json"), str):
        return model
    files = sorted(path.name for path in Path(config).parent.iterdir() if path.is_file())
    return f"{model} {','.join(files)}"


def space_card(name: str, models: Sequence[str], downloads_its_data: bool) -> str:
    front: dict[str, object] = {
        "title": f"cirplant: {name}"[:60],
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
        front["preload_from_hub"] = list(map(_with_its_files, models))
    if downloads_its_data:
        front["startup_duration_timeout"] = "2h"  # Otherwise it is given up after 30 minutes.
    lines = [f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in front.items()]
    about = "Show a picture, say what should differ, pick a result and go on. Made with cirplant."
    return "\n".join(["---", *lines, "---", "", about, ""])
