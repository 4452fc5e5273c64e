"""One training run: its epochs, their validation, and the checkpoints that they leave."""

import json
import math
import random
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import cast

import torch

from ..collection import Features
from ..composers.networks import Network
from ..datasets import Dataset, Pair
from ..encoders.device_lock import device_turn
from ..errors import log
from ..evaluation import rank, score
from ..progress import Meter, OnProgress, Progress
from ..storage.files import content_hash, write_json
from .batch import batch_loss
from .curve import draw_curve
from .examples import HELD_OUT_SHARE, Examples, hold_out
from .optimiser import Optimiser
from .recipes import Plan, adapt_recipe
from .resume import Epoch, ResumeFile
from .run import best_epoch
from .start import RANDOM, fit_projection, starting_point


def _shuffled(pairs: Sequence[Pair], seed: int) -> list[Pair]:
    others = random.Random(seed).sample(pairs, len(pairs))
    return [replace(p, sentence=o.sentence) for p, o in zip(pairs, others, strict=True)]


class PairRun:
    def __init__(self, dataset: Dataset, features: Features, out: Path, plan: Plan) -> None:
        self.out, self.plan, self.features = out, plan, features
        pairs, self.held_out = hold_out(dataset, plan.seed, HELD_OUT_SHARE)
        said = [(pair.reference, pair.sentence, pair.target) for pair in pairs]
        settings = asdict(plan) | {"recipe": plan.recipe.settings()}
        identity = content_hash(json.dumps([settings, features.space, said]).encode())
        self.resume_file = ResumeFile(out, identity)
        if plan.shuffle_sentences:
            pairs = _shuffled(pairs, plan.seed)
        torch.manual_seed(plan.seed)
        self.composer, untouched = starting_point(
            plan.init, plan.architecture, features, plan.recipe
        )
        network = self.composer.network
        self.recipe = recipe = adapt_recipe(plan.recipe, network.config.architecture)
        with device_turn():
            self.examples = Examples(pairs, features, network.scale.device)
            if untouched:
                fit_projection(network, self.examples.features, recipe.whitening)
        self.described = (
            f"trained on {len(pairs):,} pairs of {dataset} with the {recipe.name} recipe"
        )
        if plan.shuffle_sentences:
            self.described += ", their sentences shuffled"
        self.steps = len(self._batches(0))
        with device_turn():
            self.optimiser = Optimiser(network, recipe, self.steps, pretrained=plan.init != RANDOM)
            self.history = self.resume_file.restore(self.optimiser)
        # The running mean of the weights is what is validated and saved.
        self.averaged = self.composer.with_network(cast(Network, self.optimiser.averaged.module))

    def run(self, minutes: float | None, progress: OnProgress | None) -> list[Epoch]:
        recipe, began = self.recipe, time.monotonic()
        if done := len(self.history):
            log.warning("Carrying on after epoch %d.", done)
        deadline = began + 60 * (math.inf if minutes is None else minutes)
        report = progress and partial(self._report, progress, deadline)
        meter = Meter("Training", recipe.epochs * self.steps, report, done * self.steps)
        for number in range(done + 1, recipe.epochs + 1):
            started = time.monotonic()
            epoch = {"epoch": number, "loss": self._epoch(number, meter)}
            now = time.monotonic()
            late = 2 * now - started > deadline
            if late or number == recipe.epochs or number % recipe.validate_every == 0:
                epoch |= self._validate()
            self.history.append(epoch)
            self._save()
            if late and number < recipe.epochs:
                log.warning("Out of time after epoch %d of %d.", number, recipe.epochs)
                break
        else:
            self.resume_file.delete()
        return self.history

    def _report(self, progress: OnProgress, deadline: float, now: Progress) -> None:
        """The time left is until the pause, if that comes before the end."""
        if now.seconds_left:
            this_epoch = now.seconds_left * (-now.done % self.steps) / (now.total - now.done)
            allowed = max(deadline - time.monotonic(), this_epoch)
            if allowed < now.seconds_left:
                now = now._replace(stage="Training until the time limit", seconds_left=allowed)
        progress(now)

    def _batches(self, seed: int) -> list[list[int]]:
        examples = self.examples
        deal = examples.drawn_batches if self.recipe.draw_with_replacement else examples.batches
        return deal(self.recipe.batch, random.Random(seed))

    def _epoch(self, number: int, meter: Meter) -> float:
        recipe, total = self.recipe, 0.0
        # Seeded by its number, so that a resumed run draws what an unbroken one would.
        torch.manual_seed(self.plan.seed + number)
        batches = self._batches(self.plan.seed + number)
        self.composer.network.train()
        for rows in batches:
            with device_turn():  # A server may be searching meanwhile.
                total += self.optimiser.step(
                    partial(batch_loss, self.composer, self.examples, rows, recipe)
                )
            meter.advance()
        return total / len(batches)

    def _validate(self) -> Epoch:
        self.averaged.weights_changed()
        scores = score(list(rank(self.held_out, self.features, self.averaged)))
        wanted = self.recipe.keep_best_by
        # Pairs without soft targets, or without subsets, fall back on a figure that they have.
        judged = scores.get("soft", scores) if wanted.startswith("soft ") else scores
        figure = wanted.removeprefix("soft ")
        shown: Epoch = {
            key: scores[key] for key in ("recall@5", "recall_subset@1") if key in scores
        }
        return shown | {"score": judged[figure] if figure in judged else scores["map@50"]}

    def _save(self) -> None:
        latest = self.history[-1]
        self.averaged.config.training = f"{self.described}, to epoch {latest['epoch']}"
        if len(self.history) == 1:
            self.resume_file.claim_folder()
        self.averaged.save(self.out / "last")
        if "score" in latest and best_epoch(self.history) is latest:
            self.averaged.save(self.out / "best")
        write_json(self.out / "history.json", self.history, indent=1)
        draw_curve(self.history, self.out / "curve.png")
        with device_turn():
            self.resume_file.save(self.history, self.optimiser)
