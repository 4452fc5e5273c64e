"""A small transformer, written so that it runs on numpy arrays and trains on torch tensors.

numpy serves a turn, since torch's threads would spin and slow the text encoder that runs next.
"""

import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

Array = Any  # A numpy array or a torch tensor.
Weights = Mapping[str, Array]
HEADS = 4
REACH = 10  # Words on each side that one layer of the reader looks at.
HIDDEN = -1e4  # Added to an attention score, it hides that token.


@cache
def load_weights(path: Path) -> Weights:
    return {name: values.astype(np.float32) for name, values in load_file(path).items()}


def word_states(weights: Weights, pieces: Array, hidden: Array = 0) -> Array:
    """Turn [batch, words, pieces] into [batch, words, width]: each word in its context.

    `hidden` is added to the attention scores, so that training can hide its padding.
    """
    # Each layer has a learnt bias for each distance between two words, up to just beyond REACH.
    positions = np.arange(pieces.shape[1])
    distances = positions[None] - positions[:, None]
    offsets = distances.clip(-REACH - 1, REACH + 1) + REACH + 1

    states = _rms_norm(weights["pieces"][pieces].sum(2))
    for name in layer_names(weights):
        bias = weights[f"{name}.offsets"][:, offsets] + hidden
        states = states + _attention(weights, name, _rms_norm(states), bias)
        states = states + _feed_forward(weights, name, _rms_norm(states))
    return _rms_norm(states)


def layer_names(weights: Weights) -> list[str]:
    return sorted(name.removesuffix(".mix.bias") for name in weights if name.endswith(".mix.bias"))


def linear(weights: Weights, name: str, x: Array) -> Array:
    return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]


def _rms_norm(x: Array) -> Array:
    mean_square = (x * x).mean(-1)[..., None]
    return x / (mean_square + 1e-5) ** 0.5


def _attention(weights: Weights, name: str, x: Array, bias: Array) -> Array:
    """`x` is [batch, tokens, width], and `bias` is added to the attention scores."""
    batch, tokens, width = x.shape
    head_width = width // HEADS
    projected = linear(weights, f"{name}.attend", x)
    heads = projected.reshape(batch, tokens, 3 * HEADS, head_width).swapaxes(1, 2)
    query = heads[:, :HEADS]
    key = heads[:, HEADS : 2 * HEADS]
    value = heads[:, 2 * HEADS :]
    scores = query @ key.swapaxes(2, 3) / math.sqrt(head_width) + bias
    # A softmax, in operators that numpy and torch share.
    exponentials = math.e ** scores.clip(-60, 40)
    shares = exponentials / exponentials.sum(-1)[..., None]
    mixed = (shares @ value).swapaxes(1, 2).reshape(batch, tokens, width)
    return linear(weights, f"{name}.mix", mixed)


def _feed_forward(weights: Weights, name: str, x: Array) -> Array:
    wide = linear(weights, f"{name}.widen", x).clip(0)
    return linear(weights, f"{name}.narrow", wide)
