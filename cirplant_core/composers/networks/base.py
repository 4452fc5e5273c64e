"""What every network offers, and the projection of those that read one vector for each image."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, pad

from ..config import ModelConfig


class Network(nn.Module):
    """Maps turns and pictures into one space, which is `width` wide.

    `forward(features, tokens, mask)` takes the references' features and the sentences' tokens, and
    returns unit queries.
    """

    def __init__(self, config: ModelConfig, width: int) -> None:
        super().__init__()
        self.config = config
        self.width = width
        # The papers' losses multiply the unit vectors by this. The tuned recipe's does not.
        self.scale = nn.Parameter(torch.tensor([4.0]))

    @property
    def device(self) -> torch.device:
        return self.scale.device

    def candidates(self, features: Tensor) -> Tensor:
        """Take pictures' features, and return the unit vectors that the queries search."""
        raise NotImplementedError


class VectorNetwork(Network):
    """A network whose references and candidates pass through the same linear projection."""

    feature_mean: Tensor

    def __init__(self, config: ModelConfig, width: int) -> None:
        super().__init__(config, width)
        self.img_embedding = nn.Linear(config.features.width + config.feature_padding, width)
        eps = config.image_layer_norm_eps
        self.img_norm = nn.Identity() if eps is None else nn.LayerNorm(width, eps=eps)
        self.register_buffer("feature_mean", torch.zeros(config.features.width))

    def centre(self, features: Tensor) -> Tensor:
        """Subtract the training images' mean, if the config asks for that."""
        if not self.config.centre_features:
            return features
        centred = normalize(features, dim=-1) - self.feature_mean
        return normalize(centred, dim=-1)

    def project(self, features: Tensor) -> Tensor:
        padded = pad(self.centre(features), (0, self.config.feature_padding))
        return self.img_norm(self.img_embedding(padded))

    def candidates(self, features: Tensor) -> Tensor:
        return normalize(self.project(features).float(), dim=-1)
