"""Merging alike tokens in a vision transformer, so that its later layers have less to do."""

from typing import NamedTuple

import numpy as np

from .openvino_base import LAST_AXIS, Node, heads_of, joined_heads, ops

_TOKEN_AXIS = np.array([1])
_BEYOND_ANY_DISTANCE = np.float32(4)


class Tokens(NamedTuple):
    """The residual stream. Until the first merge, each token stands for one patch."""

    values: Node  # [1, tokens, width]
    patches: Node | None = None  # [1, tokens, 1]: how many each stands for.
    # [1, tokens, 1]: the mean square that averaging took away. Normalising counts it back in, so
    # that a merged token reads as the mean of its normalised members.
    spread: Node | None = None

    def attention_bias(self) -> Node | None:
        """Makes a token of n patches draw the attention that n copies of it would."""
        if self.patches is None:
            return None
        return ops.reshape(ops.log(self.patches), np.array([1, 1, 1, -1]), False)


def mean_square(x: Node) -> Node:
    return ops.reduce_mean(ops.power(x, np.float32(2)), LAST_AXIS, True)


def _as_row(column: Node) -> Node:
    return ops.reshape(column, np.array([1, 1, -1]), False)


def attend_and_tally(tokens: Tokens, query: Node, key: Node, value: Node) -> tuple[Node, Node]:
    """Attention's output, and how much of it each token received, as [1, 1, tokens]."""
    query, key, value = map(heads_of, (query, key, value))
    scores = ops.multiply(ops.matmul(query, key, False, True), np.float32(64**-0.5))
    if (bias := tokens.attention_bias()) is not None:
        scores = ops.add(scores, bias)
    shares = ops.softmax(scores, 3)
    received = ops.reduce_mean(shares, _TOKEN_AXIS, False)
    if tokens.patches is not None:
        received = ops.multiply(received, tokens.patches)
    tally = ops.reduce_mean(received, _TOKEN_AXIS, True)
    return joined_heads(ops.matmul(shares, value, False, False)), tally


def _distances(features: list[Node]) -> Node:
    """One less the mean cosine, between every two tokens."""
    units = ops.concat([ops.normalize_l2(f, LAST_AXIS, 1e-12, "add") for f in features], 2)
    cosines = ops.multiply(ops.matmul(units, units, False, True), np.float32(1 / len(features)))
    return ops.subtract(np.float32(1), cosines)


def merged(tokens: Tokens, features: list[Node], received: Node, count: int) -> Tokens:
    """Keeps `count` tokens, and averages each of the others into the kept one most like it.

    A token is worth keeping if much attention goes to it, and no token that gets more is like it.
    """
    distances = _distances(features)
    own = ops.reshape(received, np.array([1, -1, 1]), False)
    outranked = ops.select(ops.greater(received, own), distances, _BEYOND_ANY_DISTANCE)
    gap = ops.reduce_min(outranked, LAST_AXIS, True)
    worth = ops.reshape(ops.multiply(ops.multiply(gap, gap), own), np.array([-1]), False)
    kept = ops.topk(worth, count, 0, "max", "index").output(1)
    from_kept = ops.gather(distances, kept, np.array(1))
    nearest = ops.topk(from_kept, 1, 1, "min", "value").output(1)
    slots = np.arange(count, dtype=np.int32)[None, :, None]
    members = ops.convert(ops.equal(nearest, slots), np.float32)
    if tokens.patches is not None:
        members = ops.multiply(members, _as_row(tokens.patches))
    # Of two identical kept tokens, one gets no members. It must draw no attention.
    patches = ops.maximum(ops.reduce_sum(members, LAST_AXIS, True), np.float32(1e-6))
    shares = ops.divide(members, patches)
    power = mean_square(tokens.values)
    if tokens.spread is not None:
        power = ops.add(power, tokens.spread)
    values = ops.matmul(shares, tokens.values, False, False)
    lost = ops.subtract(ops.matmul(shares, power, False, False), mean_square(values))
    return Tokens(values, patches, ops.relu(lost))
