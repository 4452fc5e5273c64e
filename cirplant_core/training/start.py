"""The network that a run starts from."""

from pathlib import Path

import torch
from torch.nn.functional import normalize

from ..collection import Features
from ..composers import open_composer
from ..composers.checkpoint import TrainedComposer, load_tokenizer
from ..composers.config import CONFIG_NAME, Architecture, FeatureSource, ModelConfig
from ..composers.foreign_weights import bert_shape, from_bert
from ..composers.networks import Network, SpatialNetwork, VectorNetwork, build
from ..encoders.feature_maps import LAYOUTS
from ..errors import CirplantError
from ..storage.downloads import model_folder, trimmed
from .recipes import Recipe

RANDOM = "random"


def starting_point(
    init: str | None, architecture: Architecture, features: Features, recipe: Recipe
) -> tuple[TrainedComposer, bool]:
    """The composer, and whether its image projection is yet to be fitted."""
    name = recipe.bert if init in (None, RANDOM) else trimmed(str(init))
    pretrained = init != RANDOM and architecture == "cirplant"
    path = Path(name).expanduser()
    folder = path if path.exists() else model_folder(name, weights=pretrained)
    if folder.is_file() or any(
        (each / CONFIG_NAME).is_file() for each in (folder, folder / "best")
    ):
        earlier = open_composer(folder)
        assert isinstance(earlier, TrainedComposer)
        if earlier.config.starts_at_blend:
            raise CirplantError(
                f"{name} was made by `cirplant learn`, which is also what trains it further. "
                "Give --init a BERT, OSCAR or a checkpoint of `cirplant train`."
            )
        earlier.config.features.require(features)
        earlier.config.initialisation += f", then {earlier.config.training}"
        return earlier, False
    config = ModelConfig(
        architecture=architecture,
        bert=bert_shape(folder) | {"hidden_dropout_prob": recipe.dropout},
        features=FeatureSource.of(features),
        initialisation=(path.name if path.exists() else name) if pretrained else "random weights",
    )
    _require_fitting_features(config)
    if config.features.maps:
        config.centre_features, config.distance = True, "cosine"
    elif recipe.loss == "softmax":
        config.centre_features, config.readout, config.distance = True, "residual", "cosine"
    elif recipe.loss == "six-triplets":
        config.image_token, config.distance = "raw", "squared"
    network = from_bert(folder, config) if pretrained else build(config)
    return TrainedComposer(network, load_tokenizer(folder)), config.centre_features


def _require_fitting_features(config: ModelConfig) -> None:
    reads_maps = config.architecture in LAYOUTS
    if reads_maps != bool(config.features.maps):
        wanted = "a ResNet's feature maps" if reads_maps else "one vector for each image"
        raise CirplantError(
            f"{config.title} reads {wanted}, which {config.features.name!r} does not give. "
            "Leave out --features, or give it a ResNet's name or folder."
        )


@torch.no_grad()
def fit_projection(network: Network, features: torch.Tensor, whitening: float) -> None:
    if isinstance(network, SpatialNetwork):
        network.measure_channels(features)
    elif isinstance(network, VectorNetwork):
        _fit_pca(network, features, whitening)


def _fit_pca(network: VectorNetwork, features: torch.Tensor, whitening: float) -> None:
    """Start as a partly whitened PCA, so that the untrained model is an image search."""
    network.feature_mean.copy_(normalize(features, dim=-1).mean(dim=0))
    centred = network.centred(features).cpu().double()
    variances, axes = torch.linalg.eigh(centred.T @ centred / len(centred))
    gains = (variances / variances.mean().clamp(min=1e-12) + 0.3) ** -whitening
    principal = (axes * gains).T.flip(0)[: network.width]
    network.img_embedding.weight.zero_()[: len(principal)] = principal
    network.img_embedding.bias.zero_()
