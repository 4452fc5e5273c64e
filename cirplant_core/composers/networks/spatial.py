"""MAAF and VAL, which read a ResNet's feature maps cell by cell, and the layers that they share."""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, normalize, pad

from ...encoders.feature_maps import MapShape
from ..config import ModelConfig
from .base import Network

_CELL_WIDTH = 128
_MEASURED_IMAGES = 512
_MAAF_HEADS = 4
_MAAF_FEED_FORWARD_WIDTH = 256
_VAL_HEADS = 2


class CellProjection(nn.Module):
    """A 1 by 1 convolution. Fixed statistics stand in for the papers' batch normalisation."""

    mean: Tensor
    spread: Tensor

    def __init__(self, shape: MapShape) -> None:
        super().__init__()
        self.linear = nn.Linear(shape.channels, _CELL_WIDTH)
        self.register_buffer("mean", torch.zeros(shape.channels))
        self.register_buffer("spread", torch.ones(shape.channels))

    def measure(self, cells: Tensor) -> None:
        """Take each channel's statistics from these [images, cells, channels]."""
        spread, mean = torch.std_mean(cells.float(), dim=(0, 1))
        self.mean.copy_(mean)
        # Halfway to the usual spread, or a channel that seldom fires would drown the rest.
        tempered = (spread + spread.mean()) / 2
        self.spread.copy_(tempered.clamp(min=1e-6))

    def forward(self, cells: Tensor) -> Tensor:
        # Folding the statistics into the weights spares several passes over a batch of maps.
        weight = self.linear.weight / self.spread
        bias = self.linear.bias - (weight * self.mean).sum(dim=1)
        if not torch.is_autocast_enabled(cells.device.type):
            cells = cells.float()
        return linear(cells, weight, bias)


class SelfAttention(nn.Module):
    """Written out because on a CPU, in 16 bits, torch's fused kernel is slow to train through."""

    def __init__(self, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.split = nn.Linear(_CELL_WIDTH, 3 * _CELL_WIDTH)
        self.merge = nn.Linear(_CELL_WIDTH, _CELL_WIDTH)

    def forward(self, tokens: Tensor, mask: Tensor | None = None) -> Tensor:
        by_head = self.split(tokens).unflatten(2, (3, self.heads, -1))
        queries, keys, values = by_head.permute(2, 0, 3, 1, 4)  # Each [batch, head, token, width].
        scores = (queries / keys.shape[-1] ** 0.5) @ keys.mT
        if mask is not None:
            scores = scores.masked_fill(mask[:, None, None] == 0, -torch.inf)
        attended = scores.softmax(dim=-1) @ values
        return self.merge(attended.transpose(1, 2).flatten(2))


class SpatialNetwork(Network):
    """A network that projects each cell of the feature maps, and reads the words with an LSTM."""

    def __init__(self, config: ModelConfig, width: int) -> None:
        super().__init__(config, width)
        self.shapes = config.features.maps
        self.projections = nn.ModuleList(CellProjection(shape) for shape in self.shapes)
        self.words = nn.Embedding(config.bert["vocab_size"], _CELL_WIDTH)
        self.lstm = nn.LSTM(_CELL_WIDTH, _CELL_WIDTH, batch_first=True)

    def measure_channels(self, features: Tensor) -> None:
        """Take each channel's mean and spread from the training images' features."""
        stride = len(features) // _MEASURED_IMAGES + 1
        maps = self._split_maps(features[::stride])
        for projection, cells in zip(self.projections, maps, strict=True):
            assert isinstance(projection, CellProjection)
            projection.measure(cells)

    def _split_maps(self, features: Tensor) -> list[Tensor]:
        """From flat vectors, a tensor [images, cells, channels] for each of the ResNet's stages."""
        sizes = [shape.side**2 * shape.channels for shape in self.shapes]
        return [
            flat.unflatten(1, (-1, shape.channels))
            for flat, shape in zip(features.split(sizes, dim=1), self.shapes, strict=True)
        ]

    def _project_maps(self, maps: list[Tensor]) -> list[Tensor]:
        return [project(cells) for project, cells in zip(self.projections, maps, strict=True)]

    def _word_states(self, tokens: Tensor) -> Tensor:
        with torch.autocast(tokens.device.type, enabled=False):
            states, _ = self.lstm(self.words(tokens))
        return states


class TransformerBlock(nn.Module):
    """MAAF's block. It has no dropout: on a CPU, drawing the masks would take much of its time."""

    def __init__(self) -> None:
        super().__init__()
        self.input_norm = nn.LayerNorm(_CELL_WIDTH)
        self.output_norm = nn.LayerNorm(_CELL_WIDTH)
        self.attention = SelfAttention(_MAAF_HEADS)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(_CELL_WIDTH),
            nn.Linear(_CELL_WIDTH, _MAAF_FEED_FORWARD_WIDTH),
            nn.ReLU(),
            nn.Linear(_MAAF_FEED_FORWARD_WIDTH, _CELL_WIDTH),
        )

    def forward(self, tokens: Tensor, mask: Tensor | None = None) -> Tensor:
        tokens = tokens + self.attention(self.input_norm(tokens), mask)
        return self.output_norm(tokens + self.feed_forward(tokens))


class Maaf(SpatialNetwork):
    """Dodds et al. 2020: the maps' cells and the words attend to each other in one transformer.

    A candidate goes through the same transformer as a query, without words.
    """

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config, _CELL_WIDTH)
        self.cell_counts = [shape.side**2 for shape in self.shapes]
        self.positions = nn.Parameter(0.1 * torch.randn(sum(self.cell_counts), _CELL_WIDTH))
        self.word_tokens = nn.Sequential(nn.Dropout(0.1), nn.Linear(_CELL_WIDTH, _CELL_WIDTH))
        self.block = TransformerBlock()

    def candidates(self, features: Tensor) -> Tensor:
        cells = self.block(self._cell_tokens(features))
        return normalize(self._pool_cells(cells).float(), dim=-1)

    def forward(self, features: Tensor, tokens: Tensor, mask: Tensor) -> Tensor:
        cells = self._cell_tokens(features)
        words = self.word_tokens(self._word_states(tokens))
        is_visible = pad(mask, (cells.shape[1], 0), value=1)
        fused = self.block(torch.cat([cells, words], dim=1), is_visible)
        cells, words = fused.split([cells.shape[1], words.shape[1]], dim=1)
        sentence = (words * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
        query = self._pool_cells(cells) + sentence
        return normalize(query.float(), dim=-1)

    def _cell_tokens(self, features: Tensor) -> Tensor:
        maps = self._project_maps(self._split_maps(features))
        return torch.cat(maps, dim=1).relu() + self.positions

    def _pool_cells(self, cells: Tensor) -> Tensor:
        """Each resolution counts the same, however many cells it has."""
        means = [one_map.mean(dim=1) for one_map in cells.split(self.cell_counts, dim=1)]
        return torch.stack(means).mean(dim=0)


class CompositeTransformer(nn.Module):
    """VAL's block. It takes one map's cells and a sentence, and returns the changed cells."""

    def __init__(self, side: int) -> None:
        super().__init__()
        self.side = side
        # If this ended in a ReLU, it could strengthen the spatial gate's pattern but not flip it.
        self.fuse = nn.Sequential(
            nn.Linear(2 * _CELL_WIDTH, _CELL_WIDTH), nn.ReLU(), nn.Linear(_CELL_WIDTH, _CELL_WIDTH)
        )
        self.attention = SelfAttention(_VAL_HEADS)
        self.channel_gate = nn.Linear(_CELL_WIDTH, _CELL_WIDTH)
        # The kernel is as large as the map, and odd so that it has a centre.
        self.spatial_gate = nn.Conv2d(1, 1, 2 * (side // 2) + 1, padding="same")
        self.shares = nn.Parameter(torch.tensor([1.0, 1.0]))

    def forward(self, cells: Tensor, sentence: Tensor) -> Tensor:
        sentence_at_cells = sentence[:, None].expand_as(cells)
        fused = self.fuse(torch.cat([cells, sentence_at_cells], dim=-1))
        channel_logits = self.channel_gate(fused.mean(dim=1, keepdim=True))
        grid = fused.mean(dim=2).view(-1, 1, self.side, self.side)
        cell_logits = self.spatial_gate(grid).flatten(1)[..., None]
        preserved = channel_logits.sigmoid() * cell_logits.sigmoid() * cells
        return self.shares[0] * preserved + self.shares[1] * self.attention(fused)


class Val(SpatialNetwork):
    """Chen et al. 2020: at three depths, attention decides what the sentence changes in the map.

    A query or a candidate has one unit vector for each depth, so their cosines are averaged.
    """

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config, _CELL_WIDTH * len(config.features.maps))
        self.sentence = nn.Sequential(
            nn.Dropout(0.1), nn.Linear(_CELL_WIDTH, _CELL_WIDTH), nn.LayerNorm(_CELL_WIDTH)
        )
        self.transformers = nn.ModuleList(CompositeTransformer(shape.side) for shape in self.shapes)

    def candidates(self, features: Tensor) -> Tensor:
        # The projection is linear, so pooling before it gives the same for far less work.
        means = [cells.mean(dim=1, keepdim=True) for cells in self._split_maps(features)]
        return self._join_depths(self._project_maps(means))

    def forward(self, features: Tensor, tokens: Tensor, mask: Tensor) -> Tensor:
        states = self._word_states(tokens).masked_fill(mask[..., None] == 0, -1)
        sentence = self.sentence(states.amax(dim=1))
        maps = self._project_maps(self._split_maps(features))
        changed_maps = [
            transformer(cells, sentence)
            for transformer, cells in zip(self.transformers, maps, strict=True)
        ]
        return self._join_depths(changed_maps)

    def _join_depths(self, maps: list[Tensor]) -> Tensor:
        depths = [normalize(cells.float().mean(dim=1), dim=-1) for cells in maps]
        return normalize(torch.cat(depths, dim=-1), dim=-1)
