"""The trainable composers, as torch modules.

A checkpoint stores parameters under their attributes' names, and a paused run stores their moments
by the order in which they were made. So neither names nor order may change.
"""

from .base import Network, VectorNetwork
from .cirplant import BlendStartNetwork, CirplantNetwork
from .registry import NETWORKS, build
from .spatial import SpatialNetwork

__all__ = [
    "NETWORKS",
    "BlendStartNetwork",
    "CirplantNetwork",
    "Network",
    "SpatialNetwork",
    "VectorNetwork",
    "build",
]
