"""A trained network as a composer, and its folder of safetensors, config and tokenizer."""

import secrets
import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from ..collection import Features
from ..encoders.base import best_device
from ..encoders.device_lock import device_turn
from ..encoders.feature_maps import source_for
from ..encoders.libraries import quiet_transformers
from ..errors import CirplantError, first_line
from ..index import VectorIndex
from ..storage.files import make_folder, read_json, replacing, write_json
from .base import WEIGHT, Composer
from .baselines import random_references
from .config import CONFIG_NAME, ModelConfig
from .networks import Network, build

_WEIGHTS = "model.safetensors"
_BATCH = 128


def load_tokenizer(folder: Path) -> Any:
    if not any((folder / name).is_file() for name in ("tokenizer.json", "vocab.txt")):
        raise CirplantError(f"{folder} has no tokenizer.json or vocab.txt. Fetch the model again.")
    with quiet_transformers() as transformers:
        # We cut sentences to our own length. With a limit, it would log a note on a long one.
        return transformers.BertTokenizer.from_pretrained(folder, model_max_length=None)


class TrainedComposer(Composer):
    @device_turn()
    def __init__(self, network: Network, tokenizer: Any, name: str = "") -> None:
        self.network, self.config = network.to(best_device()).eval(), network.config
        self.name, self._tokenizer = name, tokenizer
        self._tokenizer_lock = threading.Lock()
        self._version = secrets.token_hex(8)
        self.title, self.description = self.config.title, self.config.description

    @classmethod
    def load(cls, folder: Path, name: str) -> "TrainedComposer":
        config = read_json(folder / CONFIG_NAME, ModelConfig)
        try:
            network = build(config)
            network.load_state_dict(load_file(folder / _WEIGHTS))
        except Exception as error:  # safetensors, torch and transformers each have their own.
            raise CirplantError(
                f"Cannot load the checkpoint in {folder}: {first_line(error)} Fetch it again."
            ) from error
        return cls(network, load_tokenizer(folder), name)

    @device_turn()
    def save(self, folder: Path) -> None:
        self._tokenizer.save_pretrained(make_folder(folder))
        with replacing(folder / _WEIGHTS) as draft:
            save_file({k: v.contiguous() for k, v in self.network.state_dict().items()}, draft)
        write_json(folder / CONFIG_NAME, self.config.model_dump(), indent=2)

    def with_network(self, network: Network) -> "TrainedComposer":
        return TrainedComposer(network, self._tokenizer, self.name)

    def weights_changed(self) -> None:
        """Forget the galleries that were projected with the old ones."""
        self._version = secrets.token_hex(8)

    def state(self, features: Features) -> str:
        return self.config.training  # It names the epoch, so it changes when training carries on.

    def source_beside(self, space: str | None) -> str | None:
        trained_on = self.config.features
        if self.feature_source:
            return source_for(self.config.architecture, self.feature_source)
        if trained_on.space == space:
            return None
        if trained_on.from_file:
            raise CirplantError(
                f"{self.name} was trained on features from the file {trained_on.name!r}. "
                "Give such a file with --features."
            )
        return trained_on.name

    def _tensor(self, values: np.ndarray) -> torch.Tensor:
        return torch.tensor(values, device=self.network.scale.device)

    @torch.no_grad()
    @device_turn()
    def project(self, features: Features, feature: np.ndarray) -> np.ndarray:
        rows = np.atleast_2d(feature)
        batches = np.array_split(rows, len(rows) // _BATCH + 1)
        points = torch.cat([self.network.candidates(self._tensor(batch)) for batch in batches])
        return points.cpu().numpy().reshape(*feature.shape[:-1], self.network.width)

    def gallery(self, features: Features) -> VectorIndex:
        def make() -> VectorIndex:
            self.config.features.require(features)
            index, project = features.index, partial(self.project, features)
            return index.projected(self._version, project) if len(index) else index

        return features.index.derived(self._version, make)

    def tokens(self, sentences: Sequence[str]) -> tuple[torch.Tensor, torch.Tensor]:
        with self._tokenizer_lock:
            batch = self._tokenizer(
                list(sentences),
                padding=True,
                truncation=True,
                max_length=self.config.max_tokens,
                return_tensors="np",
            )
        return self._tensor(batch["input_ids"]), self._tensor(batch["attention_mask"])

    def queries(
        self,
        features: Features,
        references: np.ndarray | None,
        sentences: Sequence[str],
        weight: float = WEIGHT,
    ) -> np.ndarray:
        if self.config.architecture == "random-image-text":
            references = random_references(features, references, sentences)
        return self._outputs(np.asarray(references), sentences)

    @torch.no_grad()
    def _outputs(self, given: np.ndarray, sentences: Sequence[str]) -> np.ndarray:
        by_length, outputs = np.argsort([len(each) for each in sentences], kind="stable"), []
        for batch in np.array_split(by_length, len(sentences) // _BATCH + 1):
            with device_turn():
                words = self.tokens([sentences[i] for i in batch])
                outputs.append(self.network(self._tensor(given[batch]), *words).cpu().numpy())
        return np.concatenate(outputs)[np.argsort(by_length)]

    def is_truncated(self, features: Features, sentence: str) -> bool:
        with self._tokenizer_lock:
            return (
                len(self._tokenizer(sentence, verbose=False)["input_ids"]) > self.config.max_tokens
            )
