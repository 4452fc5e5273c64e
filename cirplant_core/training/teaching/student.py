"""The network that is taught: how it starts, and its epochs over the lessons."""

import random
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from torch import Tensor

from ...collection import Features
from ...composers.checkpoint import load_tokenizer
from ...composers.config import FeatureSource, ModelConfig
from ...composers.foreign_weights import bert_shape, from_bert
from ...composers.networks import BlendStartNetwork
from ...composers.taught import TaughtComposer
from ...encoders.device_lock import device_turn
from ...progress import Meter, OnProgress
from ...storage.downloads import model_folder
from ..examples import by_length
from ..optimiser import Optimiser
from ..recipes import TUNED, Recipe
from ..resume import ResumeFile
from .directions import stock_directions
from .lessons import NONE, read_lessons

# Chosen on half of a set of model-labelled sentences about photos.
RECIPE = replace(
    TUNED,
    name="taught",
    bert="sentence-transformers/all-MiniLM-L6-v2",
    epochs=4,
    projection_rate=3e-4,
    subset_loss=1.0,
    word_dropout=0.1,
    averaging=0.0,
)
_LAYERS, _SEED = 2, 88
_MASKED = -1e4


def untrained(features: Features, recipe: Recipe | None = None) -> TaughtComposer:
    """It ranks as the blend does."""
    recipe = recipe or RECIPE
    folder = model_folder(recipe.bert)
    shape = bert_shape(folder) | {"hidden_dropout_prob": recipe.dropout}
    layers = shape["num_hidden_layers"] = min(shape["num_hidden_layers"], _LAYERS)
    directions = stock_directions(features)
    config = ModelConfig(
        bert=shape | {"attention_probs_dropout_prob": 0.0},
        features=FeatureSource.of(features),
        initialisation=f"the blend and the first {layers} layers of {recipe.bert}",
        readout="blend",
        directions=len(directions),
        distance="cosine",
    )
    torch.manual_seed(_SEED)
    network = from_bert(folder, config)
    assert isinstance(network, BlendStartNetwork)
    network.directions.copy_(torch.from_numpy(directions))
    return TaughtComposer(network, load_tokenizer(folder))


class Student:
    """`features` are those of the syllabus, whose rows the lessons in `folder` name."""

    def __init__(self, folder: Path, features: Features, recipe: Recipe) -> None:
        self._recipe = recipe
        self.composer = untrained(features, recipe)
        self._sentences, arrays = read_lessons(folder)
        self._steps = len(self._batches(0))
        self._resume_file = ResumeFile(folder, self._recipe.name)
        network, index = self.composer.network, features.index
        with device_turn():
            tensor = partial(torch.tensor, device=network.scale.device)
            self._lessons = {name: tensor(values) for name, values in arrays.items()}
            self._pictures = tensor(index.vectors(index.names))
            self._optimiser = Optimiser(network, self._recipe, self._steps, pretrained=True)
            self.history = self._resume_file.restore(self._optimiser)

    def epochs(self, progress: OnProgress | None) -> Iterator[None]:
        """Those that are left. It yields once each is saved, so that the caller may pause."""
        done = len(self.history)
        meter = Meter("Training", self._recipe.epochs * self._steps, progress, done * self._steps)
        for number in range(done + 1, self._recipe.epochs + 1):
            # Seeded by its number, so that a resumed run draws what an unbroken one would.
            torch.manual_seed(_SEED + number)
            self.composer.network.train()
            total = 0.0
            for rows in self._batches(number):
                with device_turn():  # A server may be searching meanwhile.
                    total += self._optimiser.step(partial(self._loss, rows))
                meter.advance()
            self.history.append({"epoch": number, "loss": total / self._steps})
            with device_turn():
                self._resume_file.save(self.history, self._optimiser)
            yield

    def _batches(self, seed: int) -> list[list[int]]:
        rng, rows = random.Random(seed), list(range(len(self._sentences)))
        batches = by_length(rows, self._sentences, self._recipe.batch, rng)
        rng.shuffle(batches)
        return batches

    def _loss(self, rows: list[int]) -> Tensor:
        """Cross-entropy with the soft labels, among all the pictures and within the subset."""
        batch = {name: values[rows] for name, values in self._lessons.items()}
        tokens, mask = self.composer.tokens([self._sentences[row] for row in rows])
        mask = mask * (torch.rand(mask.shape, device=mask.device) >= self._recipe.word_dropout)
        queries = self.composer.network(batch["readings"].float(), tokens, mask)
        with torch.autocast(queries.device.type, enabled=False):
            logits, subset_logits = (queries @ self._pictures.T).unbind(1)
        logits = logits.scatter(1, batch["references"][:, None], _MASKED).log_softmax(1)

        def labelled(values: Tensor, labels: str) -> Tensor:
            columns = batch[f"{labels}.rows"].long()
            return values.gather(1, columns.clamp(min=0)).masked_fill(columns == NONE, _MASKED)

        among_all = -batch["among_all.chances"] * labelled(logits, "among_all")
        in_subset = -batch["in_subset.chances"] * labelled(subset_logits, "in_subset").log_softmax(
            1
        )
        losses = among_all.sum(1) + self._recipe.subset_loss * in_subset.sum(1)
        return (losses * batch["weights"]).sum() / batch["weights"].sum()
