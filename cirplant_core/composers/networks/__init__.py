"""The trainable composers, as torch modules."""

from collections.abc import Callable

from ..config import Architecture, ModelConfig
from .base import Network
from .cirplant import Cirplant
from .fusions import Concatenation, ImageOnly, TextOnly, Tirg

__all__ = ["Cirplant", "Network", "build"]

NETWORKS: dict[Architecture, Callable[[ModelConfig], Network]] = {
    "cirplant": Cirplant,
    "tirg": Tirg,
    "concatenation": Concatenation,
    "random-image-text": Concatenation,
    "image-only": ImageOnly,
    "text-only": TextOnly,
}


def build(config: ModelConfig) -> Network:
    return NETWORKS[config.architecture](config)
