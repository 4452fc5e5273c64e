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

Array = Any
Weights = Mapping[str, Array]
HEADS = 4
REACH = 10  # Words on each side that one layer of the reader looks at.
HIDDEN = -1e4  # Added to an attention score, it hides that token.


@cache
def shipped_weights(path: Path) -> Weights:
    return {name: values.astype(np.float32) for name, values in load_file(path).items()}


def normalised(x: Array) -> Array:
    return x / ((x * x).mean(-1)[..., None] + 1e-5) ** 0.5


def linear(weights: Weights, name: str, x: Array) -> Array:
    return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]


def layer(weights: Weights, name: str, x: Array, bias: Array) -> Array:
    """`x` is [batch, tokens, width], and `bias` is added to the attention scores."""
    batch, tokens, width = x.shape
    projected = linear(weights, f"{name}.attend", normalised(x))
    heads = projected.reshape(batch, tokens, 3 * HEADS, width // HEADS).swapaxes(1, 2)
    query, key, value = (heads[:, start : start + HEADS] for start in (0, HEADS, 2 * HEADS))
    scores = query @ key.swapaxes(2, 3) / math.sqrt(width // HEADS) + bias
    shares = math.e ** scores.clip(-60, 40)
    mixed = (shares / shares.sum(-1)[..., None]) @ value
    x = x + linear(weights, f"{name}.mix", mixed.swapaxes(1, 2).reshape(batch, tokens, width))
    wide = linear(weights, f"{name}.widen", normalised(x)).clip(0)
    return x + linear(weights, f"{name}.narrow", wide)


def layer_names(weights: Weights) -> list[str]:
    return sorted(name.removesuffix(".mix.bias") for name in weights if name.endswith(".mix.bias"))


def word_states(weights: Weights, pieces: Array, hidden: Array = 0) -> Array:
    """The reader: [batch, words, pieces] -> each word in its context."""
    positions = np.arange(pieces.shape[1])
    offsets = (positions[None] - positions[:, None]).clip(-REACH - 1, REACH + 1) + REACH + 1
    x = normalised(weights["pieces"][pieces].sum(2))
    for name in layer_names(weights):
        x = layer(weights, name, x, weights[f"{name}.offsets"][:, offsets] + hidden)
    return normalised(x)
