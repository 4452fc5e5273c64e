"""Opens an encoder by its model's name."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

from ..errors import CirplantError
from ..storage import local_folder, trim_name
from .base import Encoder, TextImageEncoder
from .clip import DEFAULT_MODEL, ClipEncoder
from .feature_maps import FeatureMapEncoder, split_name
from .resnet import ResNetEncoder

# The first pattern found in the last part of a model's name chooses its class. Any other model is
# taken for CLIP or SigLIP.
ENCODERS: dict[str, Callable[[str], Encoder]] = {"resnet": ResNetEncoder}


@lru_cache(maxsize=4)  # Collections that use the same model share one copy of its weights.
def open_encoder(name: str) -> Encoder:
    """The encoder for a Hub name, a folder, or a name with a layout such as `maaf:resnet50`."""
    source = split_name(trim_name(name))
    encoder_class = _class_for(source.model)
    if source.layout is None:
        return encoder_class(source.model)
    if encoder_class is not ResNetEncoder:
        raise CirplantError(
            f"{source.layout.upper()} reads a ResNet's feature maps, which {source.model!r} does "
            "not give. Leave out --features, or give it a ResNet's name or folder."
        )
    return FeatureMapEncoder(source.layout, ResNetEncoder(source.model))


def open_text_image_encoder(name: str | os.PathLike[str] | None) -> TextImageEncoder:
    """An encoder that reads words too. With no name, CIRPLANT_MODEL's or else the default."""
    model = _name_or_default(name)
    encoder = open_encoder(model)
    if not isinstance(encoder, TextImageEncoder):
        raise CirplantError(
            f"{model} reads no words. Choose a CLIP or SigLIP model, such as {DEFAULT_MODEL}."
        )
    return encoder


def start_loading(name: str | None) -> None:
    """Get a model ready for words while the caller does other things, if it needs no download."""
    model = _name_or_default(name)
    with suppress(CirplantError):  # Whoever opens it next gets the message.
        if not local_folder(model):
            return
        encoder = open_encoder(model)
        if isinstance(encoder, ClipEncoder):
            encoder.start_loading()


def _class_for(model: str) -> Callable[[str], Encoder]:
    last_part = os.path.basename(model.rstrip("/\\")).lower()
    for pattern, encoder_class in ENCODERS.items():
        if re.search(pattern, last_part):
            return encoder_class
    return ClipEncoder


def _name_or_default(name: str | os.PathLike[str] | None) -> str:
    given = name or os.environ.get("CIRPLANT_MODEL", "")
    return trim_name(os.fspath(given)) or DEFAULT_MODEL
