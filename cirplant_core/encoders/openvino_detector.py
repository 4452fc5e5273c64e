"""DETR as an OpenVINO graph, twice as quick as torch. Tests hold its outputs to transformers'."""

from itertools import count, takewhile
from typing import Any

import numpy as np

from .openvino_base import Node, affine, attend, layer_norm, ops, ov

_BACKBONE = "model.backbone.conv_encoder.model"
_STRIDE, _HEAD_WIDTH, _EPSILON = 32, 32, 1e-5


def _positions(cells: int, width: int) -> np.ndarray:
    """DETR's sine code for a square of cells: the row's half, then the column's."""
    periods = 10_000 ** (np.arange(0, width // 2, 2) / (width // 2))
    angles = (np.arange(1, cells + 1) / cells * 2 * np.pi)[:, None] / periods
    code = np.stack([np.sin(angles), np.cos(angles)], axis=2).reshape(cells, -1)
    both = np.concatenate([code.repeat(cells, axis=0), np.tile(code, (cells, 1))], axis=1)
    return both[None].astype(np.float32)


class _Detr:
    def __init__(self, checkpoint: Any) -> None:
        self.tensor, self._keys = checkpoint.get_tensor, set(checkpoint.keys())

    def layer(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")

    def numbered(self, prefix: str) -> list[str]:
        def exists(name: str) -> bool:
            return any(key.startswith(f"{name}.") for key in self._keys)

        return list(takewhile(exists, (f"{prefix}.{number}" for number in count())))

    def convolution(self, x: Node, name: str, norm: str, stride: int = 1) -> Node:
        """With the batch norm that follows it folded in."""
        (scale, shift), kernel = self.layer(norm), self.tensor(f"{name}.weight")
        scale = scale / np.sqrt(self.tensor(f"{norm}.running_var") + _EPSILON)
        shift = shift - scale * self.tensor(f"{norm}.running_mean")
        pad = [kernel.shape[2] // 2] * 2
        x = ops.convolution(x, kernel * scale[:, None, None, None], [stride] * 2, pad, pad, [1, 1])
        return ops.add(x, shift[None, :, None, None])

    def backbone(self, x: Node) -> Node:
        x = ops.relu(self.convolution(x, f"{_BACKBONE}.conv1", f"{_BACKBONE}.bn1", 2))
        x = ops.max_pool(x, [2, 2], [1, 1], [1, 1], [1, 1], [3, 3]).output(0)
        for stage in (1, 2, 3, 4):
            for number, name in enumerate(self.numbered(f"{_BACKBONE}.layer{stage}")):
                stride = 2 if stage > 1 and not number else 1
                y = ops.relu(self.convolution(x, f"{name}.conv1", f"{name}.bn1"))
                y = ops.relu(self.convolution(y, f"{name}.conv2", f"{name}.bn2", stride))
                if not number:
                    x = self.convolution(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
                x = ops.relu(ops.add(x, self.convolution(y, f"{name}.conv3", f"{name}.bn3")))
        return x

    def linear(self, x: Node, name: str) -> Node:
        return affine(x, *self.layer(name))

    def norm(self, x: Node, name: str) -> Node:
        return layer_norm(x, *self.layer(name), _EPSILON)

    def attention(self, x: Node, name: str, *sources: Node) -> Node:
        """`sources` make the queries, the keys and the values."""
        query, key, value = map(self.linear, sources, (f"{name}.{part}_proj" for part in "qkv"))
        mixed = self.linear(attend(query, key, value, _HEAD_WIDTH), f"{name}.out_proj")
        return self.norm(ops.add(x, mixed), f"{name}_layer_norm")

    def feed_forward(self, x: Node, name: str) -> Node:
        update = self.linear(ops.relu(self.linear(x, f"{name}.fc1")), f"{name}.fc2")
        return self.norm(ops.add(x, update), f"{name}.final_layer_norm")


def detector_graph(checkpoint: Any, side: int) -> Any:
    """Pixels [1, 3, side, side] -> each query's class logits, followed by its box."""
    detr, pixels = _Detr(checkpoint), ops.parameter([1, 3, side, side], np.float32)
    kernel, bias = detr.layer("model.input_projection")
    cells = ops.reshape(detr.backbone(pixels), np.array([0, 0, -1]), True)
    seen = affine(ops.transpose(cells, np.array([0, 2, 1])), kernel[..., 0, 0], bias)
    positions = _positions(side // _STRIDE, len(bias))
    for name in detr.numbered("model.encoder.layers"):
        placed = ops.add(seen, positions)
        seen = detr.attention(seen, f"{name}.self_attn", placed, placed, seen)
        seen = detr.feed_forward(seen, name)
    queries = detr.tensor("model.query_position_embeddings.weight")[None]
    x, placed = ops.constant(np.zeros_like(queries)), ops.add(seen, positions)
    for name in detr.numbered("model.decoder.layers"):
        asking = ops.add(x, queries)
        x = detr.attention(x, f"{name}.self_attn", asking, asking, x)
        x = detr.attention(x, f"{name}.encoder_attn", ops.add(x, queries), placed, seen)
        x = detr.feed_forward(x, name)
    box = x = detr.norm(x, "model.decoder.layernorm")
    *hidden, last = detr.numbered("bbox_predictor.layers")
    for name in hidden:
        box = ops.relu(detr.linear(box, name))
    outputs = [detr.linear(x, "class_labels_classifier"), ops.sigmoid(detr.linear(box, last))]
    return ov.Model([ops.concat(outputs, 2)], [pixels])
