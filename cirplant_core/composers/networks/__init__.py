"""The trainable composers, as torch modules."""

from collections.abc import Callable

from ..config import Architecture, ModelConfig
from .base import Network, VectorNetwork
from .blend_start import BlendStartNetwork
from .cirplant import CirplantNetwork
from .fusions import Concatenation, ImageOnly, TextOnly, Tirg
from .maaf import Maaf
from .spatial import SpatialNetwork
from .val import Val

__all__ = [
    "BlendStartNetwork",
    "CirplantNetwork",
    "Network",
    "SpatialNetwork",
    "VectorNetwork",
    "build",
]

NETWORKS: dict[Architecture, Callable[[ModelConfig], Network]] = {
    "cirplant": CirplantNetwork,
    "tirg": Tirg,
    "maaf": Maaf,
    "val": Val,
    "concatenation": Concatenation,
    "random-image-text": Concatenation,
    "image-only": ImageOnly,
    "text-only": TextOnly,
}


def build(config: ModelConfig) -> Network:
    if config.starts_at_blend:
        return BlendStartNetwork(config)
    return NETWORKS[config.architecture](config)
