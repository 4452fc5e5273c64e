"""The network that a run of `cirplant train` starts from."""

from pathlib import Path
from typing import NamedTuple

import torch
from torch.nn.functional import normalize

from ..collection import Features
from ..composers import open_composer
from ..composers.checkpoint import TrainedComposer, load_tokenizer
from ..composers.config import CONFIG_NAME, Architecture, FeatureSource, ModelConfig
from ..composers.foreign_weights import build_from_bert, read_bert_settings
from ..composers.networks import Network, SpatialNetwork, VectorNetwork, build
from ..encoders.feature_maps import LAYOUTS
from ..errors import CirplantError
from ..storage import model_folder, trim_name
from .recipes import RANDOM, Recipe


class StartingPoint(NamedTuple):
    composer: TrainedComposer
    needs_projection: bool  # Whether `fit_projection` is yet to be called for its network.


def starting_point(
    init: str | None, architecture: Architecture, features: Features, recipe: Recipe
) -> StartingPoint:
    """The earlier checkpoint that `init` names, or else a new network for these features."""
    name = recipe.bert if init in (None, RANDOM) else trim_name(str(init))
    # Any other network takes only the BERT's tokenizer and settings.
    uses_weights = init != RANDOM and architecture == "cirplant"
    path = Path(name).expanduser()
    source = path if path.exists() else model_folder(name, weights=uses_weights)
    if _is_checkpoint(source):
        return StartingPoint(_open_earlier(source, name, features), needs_projection=False)

    short_name = path.name if path.exists() else name
    config = ModelConfig(
        architecture=architecture,
        bert=read_bert_settings(source) | {"hidden_dropout_prob": recipe.dropout},
        features=FeatureSource.of(features),
        initialisation=short_name if uses_weights else "random weights",
    )
    _check_kind_of_features(config)
    _suit_config_to_loss(config, recipe)
    network = build_from_bert(source, config) if uses_weights else build(config)
    composer = TrainedComposer(network, load_tokenizer(source))
    return StartingPoint(composer, needs_projection=config.centre_features)


def _is_checkpoint(path: Path) -> bool:
    """Whether it is a checkpoint's file, its folder, or its run's folder."""
    return any(each.is_file() for each in (path, path / CONFIG_NAME, path / "best" / CONFIG_NAME))


def _open_earlier(path: Path, name: str, features: Features) -> TrainedComposer:
    composer = open_composer(path)
    assert isinstance(composer, TrainedComposer)
    config = composer.config
    if config.starts_at_blend:
        raise CirplantError(
            f"{name} was made by `cirplant learn`, which is also what trains it further. "
            "Give --init a BERT, OSCAR or a checkpoint of `cirplant train`."
        )
    config.features.require(features)
    config.initialisation += f", then {config.training}"
    return composer


def _check_kind_of_features(config: ModelConfig) -> None:
    reads_maps = config.architecture in LAYOUTS
    if reads_maps != bool(config.features.maps):
        wanted = "a ResNet's feature maps" if reads_maps else "one vector for each image"
        raise CirplantError(
            f"{config.title} reads {wanted}, which {config.features.name!r} does not give. "
            "Leave out --features, or give it a ResNet's name or folder."
        )


def _suit_config_to_loss(config: ModelConfig, recipe: Recipe) -> None:
    if config.features.maps:
        config.centre_features = True
        config.distance = "cosine"
    elif recipe.loss == "softmax":
        config.centre_features = True
        config.readout = "residual"
        config.distance = "cosine"
    elif recipe.loss == "six-triplets":
        config.image_token = "raw"
        config.distance = "squared"


@torch.no_grad()
def fit_projection(network: Network, features: torch.Tensor, whitening: float) -> None:
    """Set the network's image projection from the statistics of the training images."""
    if isinstance(network, SpatialNetwork):
        network.measure_channels(features)
    elif isinstance(network, VectorNetwork):
        _fit_pca(network, features, whitening)


def _fit_pca(network: VectorNetwork, features: torch.Tensor, whitening: float) -> None:
    """Start as a partly whitened PCA, so that the untrained model is an image search."""
    network.feature_mean.copy_(normalize(features, dim=-1).mean(dim=0))
    centred = network.centre(features).cpu().double()
    covariance = centred.T @ centred / len(centred)
    variances, axes = torch.linalg.eigh(covariance)  # The smallest comes first.
    relative_variances = variances / variances.mean().clamp(min=1e-12)
    gains = (relative_variances + 0.3) ** -whitening
    principal_axes = (axes * gains).T.flip(0)[: network.width]
    network.img_embedding.weight.zero_()
    network.img_embedding.weight[: len(principal_axes)] = principal_axes
    network.img_embedding.bias.zero_()
