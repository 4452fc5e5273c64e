"""Loads weights that others made: the authors' Lightning checkpoint, OSCAR, and any BERT."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors.torch import load_file
from torch import Tensor

from ..collection import PAPER_ENCODER
from ..encoders import open_encoder
from ..encoders.libraries import quiet_transformers
from ..errors import CirplantError, first_line
from ..storage import load_torch, model_folder, read_json, weight_files
from .checkpoint import TrainedComposer, load_tokenizer
from .config import FeatureSource, ModelConfig
from .networks import CirplantNetwork, Network, build

PAPER_BERT = "google-bert/bert-base-uncased"
_OSCAR_PADDING = 6  # OSCAR's regions end in six box coordinates, which are zeros here.
_OSCAR_LAYER_NORM_EPS = 1e-12
_HEAD_WIDTH = 64  # Of each of BERT's attention heads.
# Patterns in their parameters' names, and what each becomes in ours. They apply in this order.
_RENAMES = {
    r"^normalization_layer\.norm_s$": "scale",
    r"^(imageBert\.)?(bert\.)?": "",
    r"\.gamma$": ".weight",
    r"\.beta$": ".bias",
    r"^LayerNorm\.": "img_norm.",
    r"^(?=embeddings\.|encoder\.)": "bert.",
}
_BERT_SETTINGS = (
    "vocab_size hidden_size num_hidden_layers num_attention_heads intermediate_size hidden_act "
    "max_position_embeddings type_vocab_size layer_norm_eps"
).split()


def load_published(path: Path) -> TrainedComposer:
    """The authors' .ckpt. It names neither tokenizer nor features, so the paper's are assumed."""
    content = load_torch(path)
    try:
        weights = _with_our_names(content.get("state_dict", content))
        bert = _infer_bert_settings(weights)
        feature_width = weights["img_embedding.weight"].shape[1] - _OSCAR_PADDING
    except (AttributeError, KeyError, TypeError) as error:
        raise CirplantError(
            f"{path} is not a CIRPLANT checkpoint ({first_line(error)}). Give the authors' .ckpt "
            "file, or a folder made by `cirplant train`."
        ) from error
    space = open_encoder(PAPER_ENCODER).space
    config = ModelConfig(
        bert=bert,
        features=FeatureSource(name=PAPER_ENCODER, space=space, width=feature_width),
        initialisation="OSCAR",
        training=f"trained on CIRR, if {path.name} is the authors' published checkpoint",
        feature_padding=_OSCAR_PADDING,
        image_layer_norm_eps=_OSCAR_LAYER_NORM_EPS if "img_norm.weight" in weights else None,
        image_token="raw",
        distance="squared",
    )
    network = CirplantNetwork(config)
    _copy_weights(network, weights, required=("bert.", "img_", "scale"), source=path)
    tokenizer = load_tokenizer(model_folder(PAPER_BERT, weights=False))
    return TrainedComposer(network, tokenizer, str(path))


def read_bert_settings(folder: Path) -> dict[str, Any]:
    """The arguments of BertConfig that give the shape of the BERT in `folder`."""
    stated = read_json(folder / "config.json", dict[str, Any])
    # OSCAR's config predates `model_type`.
    if stated.get("model_type", "bert") != "bert" or "hidden_size" not in stated:
        raise CirplantError(f"{folder} is not a BERT. Give --init a BERT, OSCAR or 'random'.")
    with quiet_transformers() as transformers:
        defaults = transformers.BertConfig()
    return {name: stated.get(name, getattr(defaults, name)) for name in _BERT_SETTINGS}


def build_from_bert(folder: Path, config: ModelConfig) -> Network:
    """A CIRPLANT with the weights of the BERT in `folder`.

    If that is OSCAR, its image projection is taken too where it fits the features, and `config` is
    changed to say so.
    """
    weights: dict[str, Tensor] = {}
    for file in weight_files(folder):
        theirs = load_file(file) if file.suffix == ".safetensors" else load_torch(file)
        weights |= _with_our_names(theirs)

    is_oscar = "img_embedding.weight" in weights
    padded_width = config.features.width + _OSCAR_PADDING
    if is_oscar and weights["img_embedding.weight"].shape[1] == padded_width:
        eps = read_json(folder / "config.json").get("img_layer_norm_eps", _OSCAR_LAYER_NORM_EPS)
        config.initialisation = f"OSCAR ({config.initialisation})"
        config.feature_padding = _OSCAR_PADDING
        config.centre_features = False
        config.image_layer_norm_eps = eps if "img_norm.weight" in weights else None
    elif is_oscar:
        config.initialisation = f"OSCAR's text layers ({config.initialisation})"
        weights = {name: tensor for name, tensor in weights.items() if name.startswith("bert.")}

    network = build(config)
    _copy_weights(network, weights, required=("bert.",), source=folder)
    return network


def _with_our_names(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    renamed = {}
    for name, tensor in weights.items():
        for pattern, replacement in _RENAMES.items():
            name = re.sub(pattern, replacement, name)
        renamed[name] = tensor
    return renamed


def _infer_bert_settings(weights: Mapping[str, Tensor]) -> dict[str, int]:
    vocabulary_size, width = weights["bert.embeddings.word_embeddings.weight"].shape
    return {
        "vocab_size": vocabulary_size,
        "hidden_size": width,
        "num_hidden_layers": sum(name.endswith("intermediate.dense.bias") for name in weights),
        "num_attention_heads": max(1, width // _HEAD_WIDTH),
        "intermediate_size": len(weights["bert.encoder.layer.0.intermediate.dense.bias"]),
        "max_position_embeddings": len(weights["bert.embeddings.position_embeddings.weight"]),
    }


def _copy_weights(
    network: Network, weights: Mapping[str, Tensor], required: tuple[str, ...], source: Path
) -> None:
    """Copy the tensors that fit. Every one whose name has a `required` prefix must be there."""
    fitting = {}
    for name, own in network.state_dict().items():
        if name in weights and weights[name].shape == own.shape:
            fitting[name] = weights[name]
        elif name.startswith(required):
            raise CirplantError(f"{source} lacks a {name} of the right shape. Fetch it again.")
    network.load_state_dict(fitting, strict=False)
