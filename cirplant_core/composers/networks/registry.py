"""The network for each architecture."""

from collections.abc import Callable

from ..config import Architecture, ModelConfig
from .base import Network
from .cirplant import BlendStartNetwork, CirplantNetwork
from .fusions import Concatenation, ImageOnly, TextOnly, Tirg
from .spatial import Maaf, Val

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
    """The network that the config describes, with fresh weights."""
    if config.starts_at_blend:
        return BlendStartNetwork(config)
    return NETWORKS[config.architecture](config)
