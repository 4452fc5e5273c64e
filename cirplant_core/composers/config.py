"""What a checkpoint says about itself, in cirplant.json."""

from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, computed_field

from ..collection import Features
from ..collection.features import PAPER_ENCODER
from ..encoders import unit
from ..encoders.feature_maps import FeatureMapEncoder, MapShape
from ..errors import CirplantError

CONFIG_NAME = "cirplant.json"
WEIGHTS_NAME = "model.safetensors"
Architecture = Literal[
    "cirplant",
    "tirg",
    "maaf",
    "val",
    "concatenation",
    "image-only",
    "text-only",
    "random-image-text",
]
_PROBE_WIDTH = 64
_TITLES = {"cirplant": "CIRPLANT", "tirg": "TIRG", "maaf": "MAAF", "val": "VAL"}


class FeatureSource(BaseModel):
    name: str
    space: str
    width: int
    # The start of a few images' features. A file's name proves little about what made it.
    probes: dict[str, list[float]] = {}
    maps: list[MapShape] = []  # What each vector is made of, if it is flattened feature maps.

    @classmethod
    def of(cls, features: Features) -> "FeatureSource":
        index = features.index
        names = index.names[:: max(1, len(index) // 4)] if features.from_file else []
        probes = {name: index.vectors([name])[0, :_PROBE_WIDTH].tolist() for name in names}
        maps = features.encoder.shapes if isinstance(features.encoder, FeatureMapEncoder) else []
        return cls(
            name=features.name, space=features.space, width=index.width, probes=probes, maps=maps
        )

    @property
    def from_file(self) -> bool:
        return self.space.startswith("npz:")

    def require(self, features: Features) -> None:
        index, same = features.index, features.space == self.space
        if len(index) and index.width != self.width:
            same = False
        elif features.from_file and (shared := [name for name in self.probes if name in index]):
            then = np.array([self.probes[name] for name in shared])
            same = np.allclose(unit(index.vectors(shared)[:, :_PROBE_WIDTH]), unit(then), atol=0.01)
        if not same:
            raise CirplantError(
                f"The checkpoint was trained on the features {self.name!r} ({self.width} wide), "
                f"and these, {features.name!r} ({index.width} wide), are others. Give the same "
                "with --features; the files of two splits must be named alike but for the split."
            )


class ModelConfig(BaseModel):
    """The defaults are the paper's model. docs/models.md explains each field."""

    format: Literal[1] = 1
    architecture: Architecture = "cirplant"
    bert: dict[str, Any]
    features: FeatureSource
    initialisation: str
    training: str = "not trained"
    max_tokens: int = 40
    feature_padding: int = 0
    centre_features: bool = False
    image_layer_norm_eps: float | None = None
    image_token: Literal["normalised", "raw"] = "normalised"
    readout: Literal["image-token", "residual", "blend"] = "image-token"
    directions: int = 0  # How many stock directions the readout "blend" can move along.
    distance: Literal["l2", "squared", "cosine"] = "l2"

    @property
    def title(self) -> str:
        return _TITLES.get(self.architecture, f"Trained {self.architecture}")

    @property
    def starts_at_blend(self) -> bool:
        return self.readout == "blend"

    @computed_field  # type: ignore[prop-decorator]
    @property
    def departures(self) -> list[str]:
        """How a CIRPLANT differs from the paper's. It is written for people, and never read."""
        differences = {
            "no OSCAR weights": not self.initialisation.startswith("OSCAR"),
            f"image features from {self.features.name}": self.features.name != PAPER_ENCODER,
            "centred features": self.centre_features,
            "an image token that is not normalised": self.image_token == "raw",
            "a readout that keeps a share of the reference": self.readout == "residual",
            "the encoder's reading of the sentence as extra tokens": self.starts_at_blend,
            "a readout that starts at the blend": self.starts_at_blend,
            "a second readout, for subsets": self.starts_at_blend,
            "candidates that keep the encoder's vectors": self.starts_at_blend,
            "squared distances in the loss": self.distance == "squared",
            "a softmax loss": self.distance == "cosine",
        }
        is_cirplant = self.architecture == "cirplant"
        return [said for said, holds in differences.items() if holds and is_cirplant]

    @property
    def description(self) -> str:
        unlike = f" Unlike the paper's: {'; '.join(self.departures)}." if self.departures else ""
        return f"Started from {self.initialisation}; {self.training}.{unlike}"
