"""One of SigLIP's two transformers as an OpenVINO graph, with its products in int8."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .openvino_base import LAST_AXIS, Node, affine, attend, layer_norm, ops
from .openvino_token_merge import Tokens, attend_and_tally, mean_square, merged

EPSILON = 1e-6
_NORMAL_RANGE = 4.0  # How many standard deviations the range of int8 covers.
_LEAST_GELU = -0.17
_LEVELS_BELOW_ZERO = 32  # Of the 256 that GELU's output gets.


def _to_int8(x: Node, limit: float, has_bf16: bool, below_zero: int = 128) -> tuple[Node, float]:
    """`x` in 256 levels up to `limit`, and how much was added to it."""
    least = -limit * below_zero / (255 - below_zero)
    # Convolutions take unsigned bytes. Left to make up for that itself, OpenVINO would go through
    # every weight each time that it loads the graph, which takes most of a second.
    added = 0 if has_bf16 else -least
    ends = (ops.constant(np.float32(end)) for end in (least, limit, least + added, limit + added))
    return ops.fake_quantize(x, *ends, 256), added


def _int8_product(
    x: Node, added: float, weight: np.ndarray, has_bf16: bool
) -> tuple[Node, np.ndarray]:
    """The product, and the part of it that is owed to what was added to `x`."""
    largest = np.abs(weight)
    if not has_bf16:  # AVX2 adds each two neighbouring products in 16 bits, which must hold them.
        largest = np.hstack([largest, np.abs(weight[:, ::2] + weight[:, 1::2])])
    step = largest.max(axis=1, keepdims=True) / 127
    levels = np.ascontiguousarray(np.round(weight / step).astype(np.int8))
    excess = (added * step[:, 0] * levels.sum(axis=1)).astype(np.float32)
    if has_bf16:
        scaled = ops.multiply(ops.convert(ops.constant(levels), np.float32), step)
        return ops.matmul(x, scaled, False, True), excess
    # AVX2 has a quick int8 kernel only for convolutions, and a 1x1 one is the same product.
    kernel = ops.convert(ops.constant(levels[..., None, None]), np.float32)
    planes = ops.transpose(ops.unsqueeze(x, np.array([1])), np.array([0, 3, 1, 2]))
    scaled = ops.multiply(kernel, step[..., None, None])
    product = ops.convolution(planes, scaled, [1, 1], [0, 0], [0, 0], [1, 1])
    return ops.squeeze(ops.transpose(product, np.array([0, 2, 3, 1])), np.array([1])), excess


def _gelu(x: Node, has_bf16: bool) -> Node:
    if has_bf16:
        return ops.gelu(x, "tanh")
    # The same function, as (1 + tanh u) / 2 = sigmoid 2u. On AVX2 it takes a quarter of the time.
    slope = np.float32(2 * (2 / np.pi) ** 0.5)
    factor = ops.add(ops.multiply(ops.multiply(x, x), slope * np.float32(0.044715)), slope)
    return ops.multiply(x, ops.sigmoid(ops.multiply(x, factor)))


def _product_of_any_range(x: Node, weight: np.ndarray, has_bf16: bool, is_gelu: bool) -> Node:
    """Each token is scaled by its own peak."""
    # GELU barely goes below zero. Convolutions take unsigned bytes, so a lopsided range is free.
    if is_gelu and not has_bf16:
        sizes, below_zero = x, _LEVELS_BELOW_ZERO
        least_peak = -_LEAST_GELU * (255 - below_zero) / below_zero
    else:
        sizes, below_zero, least_peak = ops.absolute(x), 128, 1e-3
    peak = ops.maximum(ops.reduce_max(sizes, LAST_AXIS, True), np.float32(least_peak))
    levels, added = _to_int8(ops.divide(x, peak), 1, has_bf16, below_zero)
    product, excess = _int8_product(levels, added, weight, has_bf16)
    return ops.multiply(ops.add(product, -excess[None, None]) if added else product, peak)


class Tower:
    """The residual stream is centred, and turned by a random rotation.

    In exact arithmetic that changes nothing. But it spreads the few huge channels that ruin plain
    int8 over all of them, so that a normalised token is close to standard normal and one fixed
    scale suits it, with no calibration data.
    """

    def __init__(self, checkpoint: Any, prefix: str, has_bf16: bool) -> None:
        self._has_bf16 = has_bf16
        self.tensor = lambda name: checkpoint.get_tensor(f"{prefix}.{name}")
        self.positions = self.tensor("embeddings.position_embedding.weight")
        self.width = self.positions.shape[1]
        first_norms = (key for key in checkpoint.keys() if key.endswith("layer_norm1.bias"))  # noqa: SIM118
        self.depth = sum(key.startswith(prefix) for key in first_norms)
        random = np.random.default_rng(0).normal(size=(self.width, self.width))
        self._rotation = np.linalg.qr(random)[0].astype(np.float32)
        self.centring = self._rotation - self._rotation.mean(axis=0)

    def layer(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")

    def linear(self, x: Node, name: str) -> Node:
        return affine(x, *self.layer(name))

    def norm(self, x: Node, name: str) -> Node:
        return layer_norm(x, *self.layer(name), EPSILON)

    def normalised(self, tokens: Tokens) -> Node:
        """A LayerNorm without its scale and shift, which `after_norm` folds into what follows."""
        power = mean_square(tokens.values)
        if tokens.spread is not None:
            power = ops.add(power, tokens.spread)
        inverse = ops.power(ops.sqrt(ops.add(power, np.float32(EPSILON))), np.float32(-1))
        ones = np.ones((1, 1, self.width), np.float32)  # Completes the pattern that OpenVINO fuses.
        return ops.multiply(ops.multiply(tokens.values, inverse), ones)

    def after_norm(
        self, norm: str, weight: np.ndarray, bias: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        scale, shift = self.layer(norm)
        return (weight * scale) @ self._rotation, bias + weight @ shift

    def _read(self, tokens: Tokens, norm: str, names: list[str], int8: bool = True) -> list[Node]:
        """Linear layers that follow a LayerNorm."""
        x = self.normalised(tokens)
        layers = [self.after_norm(norm, *self.layer(name)) for name in names]
        if not int8:
            return [affine(x, weight, bias) for weight, bias in layers]
        x, added = _to_int8(x, _NORMAL_RANGE, self._has_bf16)
        products = ((*_int8_product(x, added, w, self._has_bf16), bias) for w, bias in layers)
        return [ops.add(product, (bias - excess)[None, None]) for product, excess, bias in products]

    def _add(self, tokens: Tokens, x: Node, name: str, *, is_gelu: bool = False) -> Tokens:
        """A linear layer that adds to the stream."""
        weight, bias = self.layer(name)
        weight, bias = self.centring.T @ weight, bias @ self.centring
        product = _product_of_any_range(x, weight, self._has_bf16, is_gelu)
        return tokens._replace(values=ops.add(tokens.values, ops.add(product, bias[None, None])))

    def encoder(
        self,
        x: Node,
        *,
        kept: Mapping[int, int],
        spares_first_mlp: bool = False,
        last_only: bool = False,
    ) -> Tokens:
        """`x` is already centred and turned. `kept` maps a layer to the tokens left after it."""
        tokens = Tokens(x)
        for number in range(self.depth):
            name = f"encoder.layers.{number}"
            projections = [f"{name}.self_attn.{part}_proj" for part in "qkv"]
            query, key, value = self._read(tokens, f"{name}.layer_norm1", projections)
            if number in kept:
                mixed, received = attend_and_tally(tokens, query, key, value)
            else:
                mixed = attend(query, key, value, bias=tokens.attention_bias())
            if last_only and number == self.depth - 1:
                tokens, mixed = Tokens(_last(tokens.values)), _last(mixed)
            tokens = self._add(tokens, mixed, f"{name}.self_attn.out_proj")
            if number in kept:
                tokens = merged(tokens, [key, mixed, tokens.values], received, kept[number])
            int8 = number > 0 or not spares_first_mlp
            (wide,) = self._read(tokens, f"{name}.layer_norm2", [f"{name}.mlp.fc1"], int8)
            tokens = self._add(tokens, _gelu(wide, self._has_bf16), f"{name}.mlp.fc2", is_gelu=True)
        return tokens


def _last(x: Node) -> Node:
    return ops.gather(x, np.array([-1]), np.array(1))
