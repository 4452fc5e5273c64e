"""CIRPLANT in the encoder's own space, with a readout that starts at the blend."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from ...encoders.libraries import quiet_transformers
from ..config import ModelConfig
from ..encoder_reading import PARTS
from .base import Network
from .cirplant import last_token_output

SCOPES = ("collection", "subset")
_BLEND, _REFERENCE, _WANTED, _REMOVED, _REPLACED = map(
    PARTS.index, ("blend", "reference", "wanted", "removed", "replaced")
)
_LOG_ODDS_PER_DEVIATION = 3.5
# These set how far one step of training moves the scores, through each kind of output.
_SHARE_GAIN, _DIRECTION_GAIN, _FREE_GAIN = 0.3, 0.1, 0.15


class BlendStartNetwork(Network):
    """BERT reads the words, the encoder's vectors of them, and the image token.

    The image token's output says how much of each of the encoder's readings the query takes, and
    what is added to them. Untrained it takes the blend alone.
    """

    directions: Tensor  # Of stock phrases, along which a change is learnt from few examples.

    def __init__(self, config: ModelConfig) -> None:
        given = config.features.width
        super().__init__(config, given)
        with quiet_transformers() as transformers:
            shape = transformers.BertConfig(**config.bert)
            self.bert = transformers.BertModel(shape, add_pooling_layer=False)
        hidden = shape.hidden_size
        self.img_embedding = nn.Linear(given, hidden)
        self.token_kinds = nn.Parameter(0.3 * torch.randn(3, hidden))
        self.dropout = nn.Dropout(shape.hidden_dropout_prob)
        self._outputs = len(SCOPES) * len(PARTS), config.directions, given
        self.readout = nn.Linear(hidden, sum(self._outputs))
        for parameter in self.readout.parameters():
            nn.init.zeros_(parameter)
        self.register_buffer("directions", torch.zeros(config.directions, given))

    def candidates(self, features: Tensor) -> Tensor:
        return features

    def forward(self, readings: Tensor, tokens: Tensor, mask: Tensor) -> Tensor:
        """[turns, SCOPES, width]: queries whose scores are log-odds.

        Likeness to the reference finds a picture among thousands, and misleads among six
        look-alikes. So each scope has its own shares of the readings, as in the ranker.
        """
        gone = readings[:, _REMOVED] + readings[:, _REPLACED]
        vectors = torch.stack([readings[:, _WANTED], gone, readings[:, _REFERENCE]], dim=1)
        projected = self.img_embedding(normalize(vectors, dim=-1) * self.width**0.5)
        given = self.dropout(projected + self.token_kinds)
        words = self.bert.embeddings(tokens)
        output = self.dropout(last_token_output(self.bert, words, mask, given))
        with torch.autocast(output.device.type, enabled=False):
            shares, steps, free = self.readout(output.float()).split(self._outputs, dim=1)
            shares = _SHARE_GAIN * shares.unflatten(1, (len(SCOPES), len(PARTS)))
            change = _DIRECTION_GAIN * steps @ self.directions + _FREE_GAIN * free
            queries = (readings[:, _BLEND] + change)[:, None] + shares @ readings
        return _LOG_ODDS_PER_DEVIATION * queries
