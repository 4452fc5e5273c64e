"""Attention over tokens, and merging alike ones so that the later layers have less to do."""

from typing import NamedTuple

import numpy as np

from .engine import Node, ops

HEAD_WIDTH = 64
LAST_AXIS = np.array([2])
_TOKEN_AXIS = np.array([1])
_SWAP_TOKENS_AND_HEADS = np.array([0, 2, 1, 3])
_BEYOND_ANY_DISTANCE = np.float32(4)


class Tokens(NamedTuple):
    """The residual stream. Until the first merge, each token stands for one patch."""

    values: Node  # [1, tokens, width]
    patches: Node | None = None  # [1, tokens, 1]: how many each stands for.
    # [1, tokens, 1]: the mean square that averaging took away. Normalising counts it back in, so
    # that a merged token reads as the mean of its normalised members.
    spread: Node | None = None
    token_of_patch: Node | None = None  # [patches]: which token each has been merged into.

    def attention_bias(self) -> Node | None:
        """Makes a token of n patches draw the attention that n copies of it would."""
        if self.patches is None:
            return None
        return ops.reshape(ops.log(self.patches), np.array([1, 1, 1, -1]), False)

    def power(self) -> Node:
        """[1, tokens, 1]: the mean square of each token's members."""
        power = _mean_square(self.values)
        return power if self.spread is None else ops.add(power, self.spread)


class Attention(NamedTuple):
    output: Node  # [1, tokens, width]
    received: Node  # [1, 1, tokens]: how much of the attention went to each token.


def attend(query: Node, key: Node, value: Node, bias: Node | None = None) -> Node:
    """Attention's output, by OpenVINO's fused operation."""
    by_head = [_split_heads(x) for x in (query, key, value)]
    return _join_heads(ops.scaled_dot_product_attention(*by_head, bias))


def attend_and_tally(tokens: Tokens, query: Node, key: Node, value: Node) -> Attention:
    """Slower than `attend`, but it also tells which tokens matter, as a merge needs."""
    products = ops.matmul(_split_heads(query), _split_heads(key), False, True)
    scores = ops.multiply(products, np.float32(HEAD_WIDTH**-0.5))
    bias = tokens.attention_bias()
    if bias is not None:
        scores = ops.add(scores, bias)
    shares = ops.softmax(scores, 3)
    output = _join_heads(ops.matmul(shares, _split_heads(value), False, False))
    over_heads = ops.reduce_mean(shares, _TOKEN_AXIS, False)
    if tokens.patches is not None:
        over_heads = ops.multiply(over_heads, tokens.patches)
    return Attention(output, received=ops.reduce_mean(over_heads, _TOKEN_AXIS, True))


def merge(tokens: Tokens, features: list[Node], received: Node, count: int) -> Tokens:
    """Keeps `count` tokens, and averages each of the others into the kept one most like it."""
    distances = _distances(features)
    kept = _worth_keeping(distances, received, count)
    from_kept = ops.gather(distances, kept, np.array(1))
    nearest = ops.topk(from_kept, 1, 1, "min", "value").output(1)
    slots = np.arange(count, dtype=np.int32)[None, :, None]
    members = ops.convert(ops.equal(nearest, slots), np.float32)  # [1, kept, tokens]
    if tokens.patches is not None:
        members = ops.multiply(members, ops.reshape(tokens.patches, np.array([1, 1, -1]), False))
    # Of two identical kept tokens, one gets no members. It must draw no attention.
    patches = ops.maximum(ops.reduce_sum(members, LAST_AXIS, True), np.float32(1e-6))
    shares = ops.divide(members, patches)
    values = ops.matmul(shares, tokens.values, False, False)
    power = ops.matmul(shares, tokens.power(), False, False)
    spread = ops.relu(ops.subtract(power, _mean_square(values)))
    token_of_patch = ops.reshape(nearest, np.array([-1]), False)
    if tokens.token_of_patch is not None:
        token_of_patch = ops.gather(token_of_patch, tokens.token_of_patch, np.array(0))
    return Tokens(values, patches, spread, token_of_patch)


def _worth_keeping(distances: Node, received: Node, count: int) -> Node:
    """The positions of tokens that get much attention, and are unlike any that gets more."""
    own = ops.reshape(received, np.array([1, -1, 1]), False)
    to_stronger = ops.select(ops.greater(received, own), distances, _BEYOND_ANY_DISTANCE)
    gap = ops.reduce_min(to_stronger, LAST_AXIS, True)
    worth = ops.reshape(ops.multiply(ops.multiply(gap, gap), own), np.array([-1]), False)
    return ops.topk(worth, count, 0, "max", "index").output(1)


def _distances(features: list[Node]) -> Node:
    """One less the mean cosine, between every two tokens."""
    units = ops.concat([ops.normalize_l2(each, LAST_AXIS, 1e-12, "add") for each in features], 2)
    cosines = ops.multiply(ops.matmul(units, units, False, True), np.float32(1 / len(features)))
    return ops.subtract(np.float32(1), cosines)


def _mean_square(x: Node) -> Node:
    return ops.reduce_mean(ops.power(x, np.float32(2)), LAST_AXIS, True)


def _split_heads(x: Node) -> Node:
    """[1, tokens, width] -> [1, heads, tokens, HEAD_WIDTH]"""
    heads = x.get_output_partial_shape(0)[2].get_length() // HEAD_WIDTH
    by_token = ops.reshape(x, np.array([0, 0, heads, HEAD_WIDTH]), True)
    return ops.transpose(by_token, _SWAP_TOKENS_AND_HEADS)


def _join_heads(x: Node) -> Node:
    heads = x.get_output_partial_shape(0)[1].get_length()
    by_token = ops.transpose(x, _SWAP_TOKENS_AND_HEADS)
    return ops.reshape(by_token, np.array([0, 0, heads * HEAD_WIDTH]), True)
