"""CIRPLANT: BERT reads the words and an image token, and that token's output makes the query."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, pad

from ...encoders.libraries import quiet_transformers
from ..config import ModelConfig
from ..encoder_reading import BLEND, PART_COUNT, REFERENCE, REMOVED, REPLACED, WANTED
from .base import Network, VectorNetwork

_MASKED = -10000.0
_SCOPE_COUNT = 2  # The whole collection, and a subset.
_LOG_ODDS_PER_DEVIATION = 3.5
# These set how far one step of training moves the scores, through each kind of output.
_SHARE_GAIN = 0.3
_DIRECTION_GAIN = 0.1
_FREE_GAIN = 0.15


def _last_token_output(bert: Any, words: Tensor, mask: Tensor, extra_tokens: Tensor) -> Tensor:
    """Run BERT's layers on the words' embeddings and then the extra tokens.

    The extra tokens have no position, so padding before them changes nothing.
    """
    states = torch.cat([words, extra_tokens], dim=1)
    is_visible = pad(mask, (0, extra_tokens.shape[1]), value=1)[:, None, None]
    bias = torch.where(is_visible == 0, _MASKED, 0.0).to(states.dtype)
    return bert.encoder(states, attention_mask=bias).last_hidden_state[:, -1]


def _set_to_zero(layer: nn.Module) -> None:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)


class CirplantNetwork(VectorNetwork):
    """The paper's model. With the readout "residual", its query starts as the reference."""

    def __init__(self, config: ModelConfig) -> None:
        with quiet_transformers() as transformers:
            bert_config = transformers.BertConfig(**config.bert)
            super().__init__(config, bert_config.hidden_size)
            self.bert = transformers.BertModel(bert_config, add_pooling_layer=False)
        self.dropout = nn.Dropout(bert_config.hidden_dropout_prob)
        if config.readout == "residual":
            self.change = nn.Linear(self.width, self.width)
            self.keep = nn.Linear(self.width, 1)
            _set_to_zero(self.change)
            _set_to_zero(self.keep)

    def forward(self, features: Tensor, tokens: Tensor, mask: Tensor) -> Tensor:
        image = self.project(features)
        if self.config.image_token == "normalised":
            image = normalize(image, dim=-1)
        words = self.bert.embeddings(tokens)
        output = _last_token_output(self.bert, words, mask, self.dropout(image)[:, None])
        if self.config.readout == "residual":
            output = self.dropout(output)
            output = self.change(output) + torch.sigmoid(self.keep(output)) * image
        return normalize(output.float(), dim=-1)


class BlendStartNetwork(Network):
    """CIRPLANT in the encoder's own space. Untrained, its query is the blend's.

    BERT reads the words, the encoder's vectors of them, and the image token. The image token's
    output says how much of each of the encoder's readings the query takes, and what is added.
    """

    directions: Tensor  # Of stock phrases. A change along them is learnt from few examples.

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config, config.features.width)
        with quiet_transformers() as transformers:
            bert_config = transformers.BertConfig(**config.bert)
            self.bert = transformers.BertModel(bert_config, add_pooling_layer=False)
        hidden_size = bert_config.hidden_size
        self.img_embedding = nn.Linear(self.width, hidden_size)
        self.token_kinds = nn.Parameter(0.3 * torch.randn(3, hidden_size))
        self.dropout = nn.Dropout(bert_config.hidden_dropout_prob)
        # The readings' shares, the steps along the stock directions, and a free vector.
        self._output_sizes = [_SCOPE_COUNT * PART_COUNT, config.directions, self.width]
        self.readout = nn.Linear(hidden_size, sum(self._output_sizes))
        _set_to_zero(self.readout)
        self.register_buffer("directions", torch.zeros(config.directions, self.width))

    def candidates(self, features: Tensor) -> Tensor:
        return features

    def forward(self, readings: Tensor, tokens: Tensor, mask: Tensor) -> Tensor:
        """Take `encoder_readings`, and return queries [turns, scopes, width] that score log-odds.

        Likeness to the reference finds a picture among thousands, and misleads among six
        look-alikes. So each scope has its own shares of the readings, as in the ranker.
        """
        gone = readings[:, REMOVED] + readings[:, REPLACED]
        vectors = torch.stack([readings[:, WANTED], gone, readings[:, REFERENCE]], dim=1)
        projected = self.img_embedding(normalize(vectors, dim=-1) * self.width**0.5)
        extra_tokens = self.dropout(projected + self.token_kinds)
        words = self.bert.embeddings(tokens)
        output = self.dropout(_last_token_output(self.bert, words, mask, extra_tokens))
        with torch.autocast(output.device.type, enabled=False):
            shares, steps, free = self.readout(output.float()).split(self._output_sizes, dim=1)
            shares = _SHARE_GAIN * shares.unflatten(1, (_SCOPE_COUNT, PART_COUNT))
            change = _DIRECTION_GAIN * steps @ self.directions + _FREE_GAIN * free
            common = readings[:, BLEND] + change
            queries = common[:, None] + shares @ readings
        return _LOG_ODDS_PER_DEVIATION * queries
