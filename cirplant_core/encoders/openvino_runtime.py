"""SigLIP 2 on OpenVINO, as graphs built straight from the checkpoint's tensors.

Building them by hand allows the rotation that makes int8 safe (see `Tower`) and token merging,
and leaves the 800 MB word table on disk. Tests hold the outputs to transformers'.
"""

import threading
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from .base import Lazy
from .openvino_base import Node, affine, compiled, ops, ov, usable_cores
from .openvino_token_merge import Tokens
from .openvino_tower import Tower

PATCH, _HEAD_WIDTH = 16, 64
# Layer -> how many of the base model's 196 tokens go on from it. Early merges do the most harm.
_KEPT_TOKENS = {4: 160, 7: 108, 9: 84}
# Half of the indexer's batch. With more cores than this, several work on one picture.
_MOST_STREAMS = 8
# The longest that indexing waits for a search, so that a busy server still indexes.
_GIVING_WAY_SECONDS = 0.5


def _pooled(tower: Tower, tokens: Tokens) -> Node:
    """The head's attention. Its one query is fixed, so tokens are pooled first, then projected."""
    weights = np.split(tower.tensor("head.attention.in_proj_weight"), 3)
    biases = np.split(tower.tensor("head.attention.in_proj_bias"), 3)
    by_head = (-1, _HEAD_WIDTH, tower.width)
    query = (weights[0] @ tower.tensor("head.probe")[0, 0] + biases[0]).reshape(by_head[:2])
    keys, _ = tower.after_norm("post_layernorm", weights[1], biases[1])
    values, bias = tower.after_norm("post_layernorm", weights[2], biases[2])
    probes = np.einsum("hd,hdw->hw", query, keys.reshape(by_head)) / _HEAD_WIDTH**0.5
    x = tower.normalised(tokens)
    scores = ops.matmul(x, ops.constant(probes), False, True)
    if tokens.patches is not None:
        scores = ops.add(scores, ops.log(tokens.patches))
    means = ops.matmul(ops.softmax(scores, 1), x, True, False)
    means = ops.reshape(means, np.array([-1, 1, tower.width]), False)
    mixed = ops.matmul(means, ops.constant(values.reshape(by_head)), False, True)
    mixed = ops.add(ops.reshape(mixed, np.array([1, 1, -1]), False), bias[None, None])
    return tower.linear(mixed, "head.attention.out_proj")


def _vision_graph(checkpoint: Any, has_bf16: bool, kept: Mapping[int, int]) -> Any:
    tower = Tower(checkpoint, "vision_model", has_bf16)
    kernel, bias = tower.layer("embeddings.patch_embedding")
    positions, centring = tower.positions, tower.centring
    patches = ops.parameter([1, len(positions), 3 * PATCH * PATCH], np.float32)
    x = affine(patches, centring.T @ kernel.reshape(tower.width, -1), bias @ centring)
    x = ops.add(x, (positions @ centring)[None])
    # In int8, the first MLP's input alone would do more harm than all the other layers together.
    pooled = _pooled(tower, tower.encoder(x, kept=kept, spares_first_mlp=True))
    wide = tower.linear(tower.norm(pooled, "head.layernorm"), "head.mlp.fc1")
    pooled = ops.add(pooled, tower.linear(ops.gelu(wide, "tanh"), "head.mlp.fc2"))
    return ov.Model([pooled], [patches])


def _text_graph(checkpoint: Any, has_bf16: bool) -> Any:
    tower = Tower(checkpoint, "text_model", has_bf16)
    words = ops.parameter([1, len(tower.positions), tower.width], np.float32)
    x = ops.matmul(ops.add(words, tower.positions[None]), tower.centring, False, False)
    last = tower.normalised(tower.encoder(x, kept={}, last_only=True))
    head = tower.after_norm("final_layer_norm", *tower.layer("head"))
    return ov.Model([affine(last, *head)], [words])


class OpenVinoRuntime:
    def __init__(self, folder: Path, space: str, *, merges_tokens: bool) -> None:
        path = folder / "model.safetensors"
        vision = partial(_vision_graph, kept=_KEPT_TOKENS if merges_tokens else {})
        name = f"{space}-{'merging' if merges_tokens else 'whole'}"
        # A picture for each core is quicker than all the cores for each picture.
        streams = min(usable_cores(), _MOST_STREAMS)
        # Someone is waiting for each sentence, so the next picture does not start during one.
        self._no_sentence = threading.Event()
        self._no_sentence.set()
        give_way = partial(self._no_sentence.wait, _GIVING_WAY_SECONDS)
        self._vision = Lazy(
            lambda: compiled(path, vision, keep_as=name, streams=streams, give_way=give_way)
        )
        self._text = Lazy(lambda: compiled(path, _text_graph, keep_as=f"{space}-text"))
        table = "text_model.embeddings.token_embedding.weight"
        self._words = safe_open(path, "np").get_slice(table)

    def images(self, pixels: np.ndarray) -> np.ndarray:
        count, grid = len(pixels), pixels.shape[-1] // PATCH
        patches = pixels.reshape(count, 3, grid, PATCH, grid, PATCH).transpose(0, 2, 4, 1, 3, 5)
        return self._vision()(patches.reshape(count, grid * grid, -1))[:, 0]

    def load_text_tower(self) -> None:
        self._text()

    def texts(self, tokens: np.ndarray) -> np.ndarray:
        distinct, rows = np.unique(tokens, return_inverse=True)
        words = np.concatenate([self._words[token : token + 1] for token in distinct.tolist()])
        tower = self._text()
        self._no_sentence.clear()
        try:
            return tower(words[rows.reshape(tokens.shape)])[:, 0]
        finally:
            self._no_sentence.set()
