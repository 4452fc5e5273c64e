"""What a checkpoint says about itself, in cirplant.json."""

from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, computed_field

from ..collection import PAPER_ENCODER, Features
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
_TITLES = {"cirplant": "CIRPLANT", "tirg": "TIRG", "maaf": "MAAF", "val": "VAL"}
_PROBED_IMAGES = 4
_PROBE_WIDTH = 64


class FeatureSource(BaseModel):
    """The image features that a network was trained on."""

    name: str
    space: str
    width: int
    # By image, the start of its feature. A file's name proves little about what made it, so a few
    # of these are kept to know its features by.
    probes: dict[str, list[float]] = {}
    maps: list[MapShape] = []  # What each vector is made of, if it is flattened feature maps.

    @classmethod
    def of(cls, features: Features) -> "FeatureSource":
        """The record of these features."""
        index = features.index
        probes = {}
        if features.from_file:
            stride = max(1, len(index) // _PROBED_IMAGES)
            for name in index.names[::stride]:
                probes[name] = index.vectors([name])[0, :_PROBE_WIDTH].tolist()
        maps = features.encoder.shapes if isinstance(features.encoder, FeatureMapEncoder) else []
        return cls(
            name=features.name, space=features.space, width=index.width, probes=probes, maps=maps
        )

    @property
    def from_file(self) -> bool:
        return self.space.startswith("npz:")

    def require(self, features: Features) -> None:
        """Raise a CirplantError unless these features come from the same source."""
        if not self._matches(features):
            raise CirplantError(
                f"The checkpoint was trained on the features {self.name!r} ({self.width} wide), "
                f"and these, {features.name!r} ({features.index.width} wide), are others. "
                "Give the same with --features; the files of two splits must be named alike but "
                "for the split."
            )

    def _matches(self, features: Features) -> bool:
        index = features.index
        if len(index) and index.width != self.width:
            return False
        probed = [name for name in self.probes if name in index]
        if features.from_file and probed:
            stored = np.array([self.probes[name] for name in probed])
            found = index.vectors(probed)[:, :_PROBE_WIDTH]
            return np.allclose(unit(found), unit(stored), atol=0.01)
        return features.space == self.space


class BorrowedWords(BaseModel):
    """The BERT whose tokenizer and embeddings a checkpoint uses, and does not hold itself."""

    model: str  # A Hub name.
    hash: str  # Of its vocabulary and embeddings, as they were in training.


class ModelConfig(BaseModel):
    """A network's settings. The defaults are the paper's. docs/models.md explains each field."""

    format: Literal[1] = 1
    architecture: Architecture = "cirplant"
    bert: dict[str, Any]  # The arguments of transformers' BertConfig.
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
    borrowed_words: BorrowedWords | None = None

    @property
    def title(self) -> str:
        return _TITLES.get(self.architecture, f"Trained {self.architecture}")

    @property
    def starts_at_blend(self) -> bool:
        """Whether it is the kind of CIRPLANT that `cirplant learn` trains."""
        return self.readout == "blend"

    @computed_field  # type: ignore[prop-decorator]
    @property
    def departures(self) -> list[str]:
        """How a CIRPLANT differs from the paper's. It is saved for people, and never read back."""
        if self.architecture != "cirplant":
            return []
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
        return [difference for difference, applies in differences.items() if applies]

    @property
    def description(self) -> str:
        """What it started from, what it was trained on, and how it departs from the paper."""
        description = f"Started from {self.initialisation}; {self.training}."
        if self.departures:
            description += f" Unlike the paper's: {'; '.join(self.departures)}."
        return description
