"""One of SigLIP's two transformers as an OpenVINO graph, with its products in int8."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .attention import LAST_AXIS, Tokens, attend, attend_and_tally, merge
from .engine import Node, ops

_EPSILON = 1e-6
_NORMAL_RANGE = 4.0  # How many standard deviations the range of int8 covers.
_LEAST_GELU = -0.17
_GELU_LEVELS_BELOW_ZERO = 32  # Of the 256 that GELU's output gets.


class Layer(NamedTuple):
    """The parameters of a linear layer, or a LayerNorm's scale and shift."""

    weight: np.ndarray
    bias: np.ndarray


class _Quantised(NamedTuple):
    levels: Node
    offset: float  # What was added to each value, to make it positive.


class _Product(NamedTuple):
    node: Node
    excess: np.ndarray  # The part of it that is owed to the input's offset.


def affine(x: Node, layer: Layer) -> Node:
    """A linear layer at full precision."""
    product = ops.matmul(x, ops.constant(np.ascontiguousarray(layer.weight)), False, True)
    return ops.add(product, layer.bias[None, None])


class Tower:
    """Builds the graph of the tower whose tensors in `checkpoint` begin with `prefix`.

    The residual stream is centred, and turned by a random rotation. In exact arithmetic that
    changes nothing. But it spreads the few huge channels that ruin plain int8 over all of them, so
    that a normalised token is close to standard normal and one fixed scale suits it, with no
    calibration data.
    """

    def __init__(self, checkpoint: Any, prefix: str, has_bf16: bool) -> None:
        self._checkpoint = checkpoint
        self._prefix = prefix
        self._has_bf16 = has_bf16
        self.positions = self.tensor("embeddings.position_embedding.weight")
        self.width = self.positions.shape[1]
        names = checkpoint.keys()
        self.depth = sum(
            name.startswith(prefix) and name.endswith("layer_norm1.bias") for name in names
        )
        random = np.random.default_rng(0).normal(size=(self.width, self.width))
        self._rotation = np.linalg.qr(random)[0].astype(np.float32)
        # Whatever enters the stream is multiplied by this, which centres and turns it.
        self.into_stream = self._rotation - self._rotation.mean(axis=0)

    def tensor(self, name: str) -> np.ndarray:
        return self._checkpoint.get_tensor(f"{self._prefix}.{name}")

    def layer(self, name: str) -> Layer:
        return Layer(self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias"))

    def linear(self, x: Node, name: str) -> Node:
        return affine(x, self.layer(name))

    def int8_linear(self, x: Node, name: str, *, is_gelu: bool = False) -> Node:
        layer = self.layer(name)
        product = scaled_int8_product(x, layer.weight, has_bf16=self._has_bf16, is_gelu=is_gelu)
        return ops.add(product, layer.bias[None, None])

    def gelu(self, x: Node) -> Node:
        return _gelu(x, self._has_bf16)

    def layer_norm(self, x: Node, name: str) -> Node:
        """A whole LayerNorm, for values outside the stream."""
        norm = self.layer(name)
        standard = ops.mvn(x, LAST_AXIS, True, _EPSILON, "inside_sqrt")
        return ops.add(ops.multiply(standard, norm.weight[None, None]), norm.bias[None, None])

    def normalise(self, tokens: Tokens) -> Node:
        """A LayerNorm without its scale and shift, which `after_norm` folds into what follows."""
        deviation = ops.sqrt(ops.add(tokens.power(), np.float32(_EPSILON)))
        inverse = ops.power(deviation, np.float32(-1))
        ones = np.ones((1, 1, self.width), np.float32)  # Completes the pattern that OpenVINO fuses.
        return ops.multiply(ops.multiply(tokens.values, inverse), ones)

    def after_norm(self, norm_name: str, layer: Layer) -> Layer:
        """The layer that does to `normalise`'s output what this one does to that LayerNorm's."""
        norm = self.layer(norm_name)
        weight = (layer.weight * norm.weight) @ self._rotation
        return Layer(weight, layer.bias + layer.weight @ norm.bias)

    def encoder(
        self,
        x: Node,
        *,
        kept_tokens: Mapping[int, int],
        exact_first_mlp: bool = False,
        last_token_only: bool = False,
    ) -> Tokens:
        """All the layers. `x` is already in the stream's basis.

        `kept_tokens` maps a layer's number to how many tokens go on from it.
        """
        tokens = Tokens(x)
        for number in range(self.depth):
            name = f"encoder.layers.{number}"
            last_only = last_token_only and number == self.depth - 1
            tokens = self._attention(tokens, name, kept_tokens.get(number), last_only)
            tokens = self._mlp(tokens, name, int8=number > 0 or not exact_first_mlp)
        return tokens

    def _attention(self, tokens: Tokens, name: str, kept: int | None, last_only: bool) -> Tokens:
        projections = [self.layer(f"{name}.self_attn.{part}_proj") for part in "qkv"]
        query, key, value = self.read_stream(tokens, f"{name}.layer_norm1", projections)
        out_projection = f"{name}.self_attn.out_proj"
        if kept is not None:
            attention = attend_and_tally(tokens, query, key, value)
            tokens = self._add_to_stream(tokens, attention.output, out_projection)
            likeness_by = [key, attention.output, tokens.values]
            return merge(tokens, likeness_by, attention.received, kept)
        output = attend(query, key, value, bias=tokens.attention_bias())
        if last_only:
            tokens = Tokens(_last_token(tokens.values))
            output = _last_token(output)
        return self._add_to_stream(tokens, output, out_projection)

    def _mlp(self, tokens: Tokens, name: str, *, int8: bool) -> Tokens:
        widen = self.layer(f"{name}.mlp.fc1")
        (wide,) = self.read_stream(tokens, f"{name}.layer_norm2", [widen], int8=int8)
        return self._add_to_stream(tokens, self.gelu(wide), f"{name}.mlp.fc2", is_gelu=True)

    def read_stream(
        self, tokens: Tokens, norm_name: str, layers: list[Layer], *, int8: bool = True
    ) -> list[Node]:
        """The outputs of linear layers that follow one LayerNorm."""
        x = self.normalise(tokens)
        layers = [self.after_norm(norm_name, layer) for layer in layers]
        if not int8:
            return [affine(x, layer) for layer in layers]
        quantised = _quantise(x, _NORMAL_RANGE, self._has_bf16)
        outputs = []
        for layer in layers:
            product = _int8_product(quantised, layer.weight, self._has_bf16)
            outputs.append(ops.add(product.node, (layer.bias - product.excess)[None, None]))
        return outputs

    def _add_to_stream(
        self, tokens: Tokens, x: Node, name: str, *, is_gelu: bool = False
    ) -> Tokens:
        layer = self.layer(name)
        weight = self.into_stream.T @ layer.weight
        bias = layer.bias @ self.into_stream
        product = scaled_int8_product(x, weight, has_bf16=self._has_bf16, is_gelu=is_gelu)
        return tokens._replace(values=ops.add(tokens.values, ops.add(product, bias[None, None])))


def scaled_int8_product(x: Node, weight: np.ndarray, *, has_bf16: bool, is_gelu: bool) -> Node:
    """`x` times `weight` in int8, for an `x` of any range: each token is scaled by its own peak."""
    # GELU barely goes below zero. Convolutions take unsigned bytes, so a lopsided range is free.
    if is_gelu and not has_bf16:
        sizes = x
        below_zero = _GELU_LEVELS_BELOW_ZERO
        least_peak = -_LEAST_GELU * (255 - below_zero) / below_zero
    else:
        sizes = ops.absolute(x)
        below_zero = 128
        least_peak = 1e-3
    peak = ops.maximum(ops.reduce_max(sizes, LAST_AXIS, True), np.float32(least_peak))
    quantised = _quantise(ops.divide(x, peak), 1, has_bf16, below_zero)
    product = _int8_product(quantised, weight, has_bf16)
    if quantised.offset:
        return ops.multiply(ops.add(product.node, -product.excess[None, None]), peak)
    return ops.multiply(product.node, peak)


def _quantise(x: Node, limit: float, has_bf16: bool, below_zero: int = 128) -> _Quantised:
    """`x` in 256 levels up to `limit`, of which `below_zero` are negative."""
    least = -limit * below_zero / (255 - below_zero)
    # Convolutions take unsigned bytes. Left to make up for that itself, OpenVINO would go through
    # every weight each time that it loads the graph, which takes most of a second.
    offset = 0 if has_bf16 else -least
    ends = [least, limit, least + offset, limit + offset]
    constants = [ops.constant(np.float32(end)) for end in ends]
    return _Quantised(ops.fake_quantize(x, *constants, 256), offset)


def _int8_product(x: _Quantised, weight: np.ndarray, has_bf16: bool) -> _Product:
    sizes = np.abs(weight)
    if not has_bf16:  # AVX2 adds each two neighbouring products in 16 bits, which must hold them.
        sizes = np.hstack([sizes, np.abs(weight[:, ::2] + weight[:, 1::2])])
    step = sizes.max(axis=1, keepdims=True) / 127
    levels = np.ascontiguousarray(np.round(weight / step).astype(np.int8))
    excess = (x.offset * step[:, 0] * levels.sum(axis=1)).astype(np.float32)
    if has_bf16:
        scaled = ops.multiply(ops.convert(ops.constant(levels), np.float32), step)
        return _Product(ops.matmul(x.levels, scaled, False, True), excess)
    # AVX2 has a quick int8 kernel only for convolutions, and a 1x1 one is the same product.
    kernel = ops.convert(ops.constant(levels[..., None, None]), np.float32)
    scaled = ops.multiply(kernel, step[..., None, None])
    planes = ops.transpose(ops.unsqueeze(x.levels, np.array([1])), np.array([0, 3, 1, 2]))
    convolved = ops.convolution(planes, scaled, [1, 1], [0, 0], [0, 0], [1, 1])
    by_token = ops.squeeze(ops.transpose(convolved, np.array([0, 2, 3, 1])), np.array([1]))
    return _Product(by_token, excess)


def _gelu(x: Node, has_bf16: bool) -> Node:
    if has_bf16:
        return ops.gelu(x, "tanh")
    # The same function, as (1 + tanh u) / 2 = sigmoid 2u. On AVX2 it takes a quarter of the time.
    slope = np.float32(2 * (2 / np.pi) ** 0.5)
    factor = ops.add(ops.multiply(ops.multiply(x, x), slope * np.float32(0.044715)), slope)
    return ops.multiply(x, ops.sigmoid(ops.multiply(x, factor)))


def _last_token(x: Node) -> Node:
    return ops.gather(x, np.array([-1]), np.array(1))
