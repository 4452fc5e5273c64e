"""Pixels and words -> vectors."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

from ..errors import CirplantError
from ..storage.downloads import local_folder, trimmed
from .base import Encoder, TextImageEncoder, unit
from .clip import DEFAULT_MODEL, ClipEncoder
from .feature_maps import FeatureMapEncoder, split_name
from .resnet import ResNetEncoder

__all__ = ["Encoder", "TextImageEncoder", "open_encoder", "open_text_image_encoder", "unit"]

# The first pattern found in the last part of a model's name chooses its encoder.
ENCODERS: dict[str, Callable[[str], Encoder]] = {
    "resnet": ResNetEncoder,
    "": ClipEncoder,
}


@lru_cache(maxsize=4)
def open_encoder(name: str) -> Encoder:
    layout, model = split_name(trimmed(name))
    last = os.path.basename(model.rstrip("/\\")).lower()
    make = next(make for pattern, make in ENCODERS.items() if re.search(pattern, last))
    if layout is None:
        return make(model)
    if make is not ResNetEncoder:
        raise CirplantError(
            f"{layout.upper()} reads a ResNet's feature maps, which {model!r} does not give. "
            "Leave out --features, or give it a ResNet's name or folder."
        )
    return FeatureMapEncoder(layout, ResNetEncoder(model))


def _chosen(name: str | os.PathLike[str] | None) -> str:
    return trimmed(os.fspath(name or os.environ.get("CIRPLANT_MODEL", ""))) or DEFAULT_MODEL


def start_loading(name: str | None) -> None:
    """Get a model ready for words while the caller does other things, if it needs no download."""
    with suppress(CirplantError):  # Whoever opens it next gets the message.
        if local_folder(name := _chosen(name)) and isinstance(
            found := open_encoder(name), ClipEncoder
        ):
            found.start_loading()


def open_text_image_encoder(name: str | os.PathLike[str] | None) -> TextImageEncoder:
    encoder = open_encoder(name := _chosen(name))
    if not isinstance(encoder, TextImageEncoder):
        raise CirplantError(
            f"{name} reads no words. Choose a CLIP or SigLIP model, such as {DEFAULT_MODEL}."
        )
    return encoder
