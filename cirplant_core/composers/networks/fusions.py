"""The paper's trained baselines. As there, words go through an LSTM that starts at random."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from ..config import ModelConfig
from .base import VectorNetwork

_WIDTH = 512
_WORD_WIDTH = 128
_IMAGE_GAIN = _WIDTH**0.5  # Gives a unit vector entries of about 1, like the text's.


def _two_layers(hidden_width: int) -> nn.Module:
    """From an image's and a text's vectors, side by side, to one vector."""
    return nn.Sequential(
        nn.Linear(2 * _WIDTH, hidden_width),
        nn.ReLU(),
        nn.Dropout(0.1),
        nn.Linear(hidden_width, _WIDTH),
    )


class ImageOnly(VectorNetwork):
    """Its query is the projected reference."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config, min(_WIDTH, config.features.width))

    def forward(self, features: Tensor, tokens: Tensor, mask: Tensor) -> Tensor:
        return self.candidates(features)


class TextOnly(VectorNetwork):
    """Its query is the sentence's vector. A subclass brings in the reference, in `fuse`."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config, _WIDTH)
        self.words = nn.Embedding(config.bert["vocab_size"], _WORD_WIDTH)
        self.lstm = nn.LSTM(_WORD_WIDTH, _WIDTH, batch_first=True)
        self.sentence = nn.Sequential(nn.Dropout(0.1), nn.Linear(_WIDTH, _WIDTH))

    def fuse(self, image: Tensor, text: Tensor) -> Tensor:
        return text

    def forward(self, features: Tensor, tokens: Tensor, mask: Tensor) -> Tensor:
        with torch.autocast(tokens.device.type, enabled=False):
            states, _ = self.lstm(self.words(tokens))
            # No state is below -1, so padding never wins the maximum.
            states = states.masked_fill(mask[..., None] == 0, -1)
        text = self.sentence(states.amax(dim=1)).float()
        query = self.fuse(self.candidates(features), text)
        return normalize(query.float(), dim=-1)


class Concatenation(TextOnly):
    """Two layers over the image's and the sentence's vectors."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        self.layers = _two_layers(2 * _WIDTH)

    def fuse(self, image: Tensor, text: Tensor) -> Tensor:
        return self.layers(torch.cat([image * _IMAGE_GAIN, text], dim=-1))


class Tirg(TextOnly):
    """Vo et al. 2019: a gate lets part of the image through, and a residual changes it."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        self.gate = _two_layers(_WIDTH)
        self.residual = _two_layers(2 * _WIDTH)
        self.shares = nn.Parameter(torch.tensor([1.0, 10.0]))

    def fuse(self, image: Tensor, text: Tensor) -> Tensor:
        image = image * _IMAGE_GAIN
        both = torch.cat([image, text], dim=-1)
        gated = torch.sigmoid(self.gate(both)) * image
        return self.shares[0] * gated + self.shares[1] * self.residual(both)
