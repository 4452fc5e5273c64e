"""Weights that others made: the authors' Lightning checkpoint, OSCAR, and any BERT."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors.torch import load_file
from torch import Tensor

from ..collection.features import PAPER_ENCODER
from ..encoders import open_encoder
from ..encoders.libraries import quiet_transformers
from ..errors import CirplantError, first_line
from ..storage.downloads import model_folder, weight_files
from ..storage.files import read_json
from ..storage.pickles import load_torch
from .checkpoint import TrainedComposer, load_tokenizer
from .config import FeatureSource, ModelConfig
from .networks import CirplantNetwork, Network, build

PAPER_BERT = "google-bert/bert-base-uncased"
OSCAR_PADDING = 6  # OSCAR's regions end in six box coordinates, which are zeros here.
_HEAD_WIDTH = 64
_RENAMES = (
    (r"^normalization_layer\.norm_s$", "scale"),
    (r"^(imageBert\.)?(bert\.)?", ""),
    (r"\.gamma$", ".weight"),
    (r"\.beta$", ".bias"),
    (r"^LayerNorm\.", "img_norm."),
    (r"^(?=embeddings\.|encoder\.)", "bert."),
)
_SHAPE = (
    "vocab_size hidden_size num_hidden_layers num_attention_heads intermediate_size hidden_act "
    "max_position_embeddings type_vocab_size layer_norm_eps"
).split()


def _renamed(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    ours = {}
    for key, tensor in weights.items():
        for old, new in _RENAMES:
            key = re.sub(old, new, key)
        ours[key] = tensor
    return ours


def _fill(network: Network, weights: Mapping[str, Tensor], required: str, where: object) -> None:
    """Copy the tensors that fit. Those whose names match `required` must all be among them."""
    shapes = {key: tensor.shape for key, tensor in network.state_dict().items()}
    fitting = {key: tensor for key, tensor in weights.items() if shapes.get(key) == tensor.shape}
    if missing := [key for key in shapes if re.match(required, key) and key not in fitting]:
        raise CirplantError(f"{where} lacks a {missing[0]} of the right shape. Fetch it again.")
    network.load_state_dict(fitting, strict=False)


def load_published(path: Path) -> TrainedComposer:
    """The file names neither tokenizer nor features, so the paper's are assumed."""
    loaded = load_torch(path)
    try:
        weights = _renamed(loaded.get("state_dict", loaded))
        words, width = weights["bert.embeddings.word_embeddings.weight"].shape
        shape = {
            "vocab_size": words,
            "hidden_size": width,
            "num_hidden_layers": sum(key.endswith("intermediate.dense.bias") for key in weights),
            "num_attention_heads": max(1, width // _HEAD_WIDTH),
            "intermediate_size": len(weights["bert.encoder.layer.0.intermediate.dense.bias"]),
            "max_position_embeddings": len(weights["bert.embeddings.position_embeddings.weight"]),
        }
        feature_width = weights["img_embedding.weight"].shape[1] - OSCAR_PADDING
    except (AttributeError, KeyError, TypeError) as error:
        raise CirplantError(
            f"{path} is not a CIRPLANT checkpoint ({first_line(error)}). Give the authors' .ckpt "
            "file, or a folder made by `cirplant train`."
        ) from error
    space = open_encoder(PAPER_ENCODER).space
    config = ModelConfig(
        bert=shape,
        features=FeatureSource(name=PAPER_ENCODER, space=space, width=feature_width),
        initialisation="OSCAR",
        training=f"trained on CIRR, if {path.name} is the authors' published checkpoint",
        feature_padding=OSCAR_PADDING,
        image_layer_norm_eps=1e-12 if "img_norm.weight" in weights else None,
        image_token="raw",
        distance="squared",
    )
    network = CirplantNetwork(config)
    _fill(network, weights, r"bert\.|img_|scale", path)
    tokenizer = load_tokenizer(model_folder(PAPER_BERT, weights=False))
    return TrainedComposer(network, tokenizer, str(path))


def bert_shape(folder: Path) -> dict[str, Any]:
    stated = read_json(folder / "config.json", dict[str, Any])
    # OSCAR's config predates `model_type`.
    if stated.get("model_type", "bert") != "bert" or "hidden_size" not in stated:
        raise CirplantError(f"{folder} is not a BERT. Give --init a BERT, OSCAR or 'random'.")
    with quiet_transformers() as transformers:
        defaults = transformers.BertConfig()
    return {key: stated.get(key, getattr(defaults, key)) for key in _SHAPE}


def from_bert(folder: Path, config: ModelConfig) -> Network:
    """A CIRPLANT with a BERT's weights, and OSCAR's image projection if that fits the features."""
    weights: dict[str, Tensor] = {}
    for file in weight_files(folder):
        weights |= _renamed(load_file(file) if file.suffix == ".safetensors" else load_torch(file))
    if (projection := weights.get("img_embedding.weight")) is not None:
        if projection.shape[1] == config.features.width + OSCAR_PADDING:
            eps = read_json(folder / "config.json").get("img_layer_norm_eps", 1e-12)
            config.initialisation = f"OSCAR ({config.initialisation})"
            config.feature_padding, config.centre_features = OSCAR_PADDING, False
            config.image_layer_norm_eps = eps if "img_norm.weight" in weights else None
        else:
            config.initialisation = f"OSCAR's text layers ({config.initialisation})"
            weights = {key: tensor for key, tensor in weights.items() if key.startswith("bert.")}
    network = build(config)
    _fill(network, weights, r"bert\.", folder)
    return network
