"""CIRPLANT: BERT over the words and one image token, whose output is the query."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from ...encoders.libraries import quiet_transformers
from ..config import ModelConfig
from .base import VectorNetwork

_MASKED = -10000.0


def last_token_output(bert: Any, words: Tensor, mask: Tensor, after_words: Tensor) -> Tensor:
    """The tokens after the words have no position, so padding before them changes nothing."""
    states = torch.cat([words, after_words], dim=1)
    visible = nn.functional.pad(mask, (0, after_words.shape[1]), value=1)[:, None, None]
    bias = torch.where(visible == 0, _MASKED, 0.0).to(states.dtype)
    return bert.encoder(states, attention_mask=bias).last_hidden_state[:, -1]


class CirplantNetwork(VectorNetwork):
    def __init__(self, config: ModelConfig) -> None:
        with quiet_transformers() as transformers:
            shape = transformers.BertConfig(**config.bert)
            super().__init__(config, shape.hidden_size)
            self.bert = transformers.BertModel(shape, add_pooling_layer=False)
        self.dropout = nn.Dropout(shape.hidden_dropout_prob)
        if config.readout == "residual":
            self.change = nn.Linear(self.width, self.width)
            self.keep = nn.Linear(self.width, 1)
            for parameter in (*self.change.parameters(), *self.keep.parameters()):
                nn.init.zeros_(parameter)

    def forward(self, features: Tensor, tokens: Tensor, mask: Tensor) -> Tensor:
        image = self.project(features)
        if self.config.image_token == "normalised":
            image = normalize(image, dim=-1)
        words = self.bert.embeddings(tokens)
        output = last_token_output(self.bert, words, mask, self.dropout(image)[:, None])
        if self.config.readout == "residual":
            output = self.dropout(output)
            output = self.change(output) + torch.sigmoid(self.keep(output)) * image
        return normalize(output.float(), dim=-1)
