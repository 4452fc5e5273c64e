"""The CIRPLANT that `cirplant learn` trains, as a composer. It starts at the blend."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..collection import Features
from ..encoders import unit
from ..index import VectorIndex
from ..storage.files import read_json
from .base import WEIGHT
from .blend import Blend
from .checkpoint import TrainedComposer
from .config import CONFIG_NAME, ModelConfig
from .encoder_reading import encoder_readings
from .evidence import Evidence, ReferenceImage


class _ByScope(Evidence):
    """The network's queries score in log-odds, so each is weighed by its own spread."""

    def __init__(self, gallery: VectorIndex, among_all: np.ndarray, in_subset: np.ndarray) -> None:
        super().__init__(gallery, unit(among_all))
        self.queries["subset query"] = unit(in_subset)
        self.own_weights = {
            "collection": {"query": max(gallery.spread(among_all), 1e-6)},
            "subset": {"query": 0, "subset query": max(gallery.spread(in_subset), 1e-6)},
        }


class TaughtComposer(TrainedComposer):
    takes_words_alone = weighs = True

    def gallery(self, features: Features) -> VectorIndex:
        self.config.features.require(features)
        return features.index

    def project(self, features: Features, feature: np.ndarray) -> np.ndarray:
        return unit(feature)

    def _by_scope(
        self, features: Features, references: np.ndarray, sentences: Sequence[str], weight: float
    ) -> np.ndarray:
        encoder = self._text_encoder(features)
        readings = encoder_readings(features.index, encoder, references, sentences, weight)
        return self._outputs(readings, sentences)

    def queries(
        self,
        features: Features,
        references: np.ndarray | None,
        sentences: Sequence[str],
        weight: float = WEIGHT,
    ) -> np.ndarray:
        if references is not None and weight and any(sentences):
            return unit(self._by_scope(features, references, sentences, weight)[:, 0])
        # With no picture or no words there is nothing to compose.
        return Blend().queries(features, references, sentences, weight)

    def evidence(
        self,
        features: Features,
        references: Sequence[ReferenceImage | None],
        sentences: Sequence[str],
        weight: float,
    ) -> list[Evidence]:
        given = [reference.feature for reference in references if reference]
        if not (given and weight and any(sentences) and len(features.index)):
            return super().evidence(features, references, sentences, weight)
        gallery = self.gallery(features)
        queries = self._by_scope(features, np.stack(given), sentences, weight)
        return [_ByScope(gallery, *each) for each in queries]


def load_checkpoint(folder: Path, name: str) -> TrainedComposer:
    starts_at_blend = read_json(folder / CONFIG_NAME, ModelConfig).starts_at_blend
    return (TaughtComposer if starts_at_blend else TrainedComposer).load(folder, name)
