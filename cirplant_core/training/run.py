"""One training run: epochs, validation, checkpoints and taking up again after a kill."""

import copy
import json
import random
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from ..collection import Features
from ..composers.config import Architecture
from ..datasets import Dataset, Pair
from ..errors import CirplantError, log
from ..evaluation import rank, score
from ..progress import Meter, OnProgress
from ..storage import content_hash, make_folder, replacing, write_json
from .curve import draw_curve
from .examples import HELD_OUT_SHARE, Examples, hold_out
from .losses import batch_loss
from .recipes import Recipe
from .start import RANDOM, fit_projection, starting_point

_STATE = "resume.safetensors"
_LOCK = ".lock"
Epoch = dict[str, float]


@dataclass(frozen=True)
class Plan:
    """Everything that decides a run's outcome, besides its pairs and features."""

    recipe: Recipe
    architecture: Architecture = "cirplant"
    init: str | None = None
    seed: int = 88
    shuffle_sentences: bool = False


def train(
    dataset: Dataset,
    features: Features,
    out: Path,
    plan: Plan,
    *,
    minutes: float | None = None,
    progress: OnProgress | None = None,
) -> list[Epoch]:
    """Write `best`, `last`, the history and its curve under `out`. Returns the history."""
    try:
        with FileLock(make_folder(out) / _LOCK, timeout=0):
            return _Run(dataset, features, out, plan).go(minutes, progress)
    except Timeout:
        raise CirplantError(f"Another run is training into {out}. Choose another --out.") from None


def best_epoch(history: Sequence[Epoch]) -> Epoch:
    """The latest of those that scored highest."""
    return max(reversed(history), key=lambda epoch: epoch.get("score", -1))


def _shuffled(pairs: Sequence[Pair], seed: int) -> list[Pair]:
    others = random.Random(seed).sample(pairs, len(pairs))
    return [replace(p, sentence=o.sentence) for p, o in zip(pairs, others, strict=True)]


def _half_precision(device: torch.device) -> torch.dtype | None:
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(False) else torch.float16
    native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else None


class _Run:
    def __init__(self, dataset: Dataset, features: Features, out: Path, plan: Plan) -> None:
        self.out, self.plan, self.features, recipe = out, plan, features, plan.recipe
        pairs, self.held_out = hold_out(dataset, plan.seed, HELD_OUT_SHARE)
        said = [(pair.reference, pair.sentence, pair.target) for pair in pairs]
        self.identity = content_hash(json.dumps([asdict(plan), features.space, said]).encode())
        self._check_folder()
        if plan.shuffle_sentences:
            pairs = _shuffled(pairs, plan.seed)
        torch.manual_seed(plan.seed)
        self.composer, untouched = starting_point(plan.init, plan.architecture, features, recipe)
        network = self.network = self.composer.network
        self.device = network.scale.device
        self.examples = Examples(pairs, features, self.device)
        if untouched:
            fit_projection(network, self.examples.features, recipe.whitening)
        self.described = (
            f"trained on {len(pairs):,} pairs of {dataset} with the {recipe.name} recipe"
            + ", their sentences shuffled" * plan.shuffle_sentences
        )
        # What is validated and saved: a running mean of the weights, or the weights themselves.
        self.kept = self.composer.with_network(copy.deepcopy(network))
        self.optimiser = self._optimiser()
        self.precision = _half_precision(self.device)
        self.scaler = torch.GradScaler(self.device.type, enabled=self.precision == torch.float16)
        self.steps = len(self.examples.batches(recipe.batch, random.Random(0)))
        self.history: list[Epoch] = []

    def _check_folder(self) -> None:
        if (self.out / _STATE).exists():
            with safe_open(self.out / _STATE, "pt") as state:
                taken = state.metadata()["identity"] != self.identity
        else:
            taken = (self.out / "best").exists()
        if taken:
            raise CirplantError(
                f"{self.out} holds a finished run, or one with other pairs or settings. Choose "
                "another --out, or delete that folder."
            )

    def _optimiser(self) -> torch.optim.Optimizer:
        recipe = self.plan.recipe
        pretrained, head_rate = self.plan.init != RANDOM, recipe.head_rate
        if not pretrained and self.plan.architecture == "cirplant":
            # A random BERT says much the same to everything, which a quick readout would blow up
            # until it drowned the reference.
            head_rate = min(head_rate, recipe.bert_rate)
        groups: dict[tuple[float, float], list[torch.Tensor]] = {}
        for name, parameter in self.network.named_parameters():
            if name.startswith("bert.embeddings") and pretrained and recipe.freeze_words:
                parameter.requires_grad_(False)
                continue
            rates = {"bert": recipe.bert_rate, "img_": recipe.projection_rate}
            undecayed = name.endswith("bias") or "norm" in name.lower()
            key = rates.get(name[:4], head_rate), 0 if undecayed else recipe.weight_decay
            groups.setdefault(key, []).append(parameter)
        settings = [
            {"params": members, "lr": rate, "peak": rate, "weight_decay": decay}
            for (rate, decay), members in groups.items()
        ]
        return torch.optim.AdamW(settings, fused=True)

    def go(self, minutes: float | None, progress: OnProgress | None) -> list[Epoch]:
        recipe, began = self.plan.recipe, time.monotonic()
        self._resume()
        done = len(self.history)
        meter = Meter("Training", recipe.epochs * self.steps, progress, done * self.steps)
        for number in range(done + 1, recipe.epochs + 1):
            started = time.monotonic()
            epoch = {"epoch": number, "loss": self._epoch(number, meter)}
            now = time.monotonic()
            late = minutes is not None and 2 * now - started - began > 60 * minutes
            if late or number == recipe.epochs or number % recipe.validate_every == 0:
                epoch |= self._validate()
            self.history.append(epoch)
            self._save()
            if late and number < recipe.epochs:
                log.warning("Out of time after epoch %d. The same command carries on.", number)
                break
        else:
            (self.out / _STATE).unlink()
        return self.history

    def _epoch(self, number: int, meter: Meter) -> float:
        recipe, total = self.plan.recipe, 0.0
        # Seeded by its number, so that a resumed run draws what an unbroken one would.
        torch.manual_seed(self.plan.seed + number)
        batches = self.examples.batches(recipe.batch, random.Random(self.plan.seed + number))
        trained = [p for p in self.network.parameters() if p.requires_grad]
        both = zip(self.kept.network.parameters(), self.network.parameters(), strict=True)
        means = [mean for mean, parameter in both if parameter.requires_grad]
        self.network.train()
        for step, rows in enumerate(batches, (number - 1) * self.steps + 1):
            share = step / (recipe.epochs * self.steps + 1)
            for group in self.optimiser.param_groups:
                group["lr"] = group["peak"] * min(1 - share, share / (recipe.warm_up or share))
            with torch.autocast(self.device.type, self.precision, self.precision is not None):
                loss = batch_loss(self.composer, self.examples, rows, recipe)
            self.scaler.scale(loss).backward()
            self.scaler.unscale_(self.optimiser)
            torch.nn.utils.clip_grad_norm_(trained, 1.0)
            self.scaler.step(self.optimiser)
            self.scaler.update()
            self.optimiser.zero_grad()
            with torch.no_grad():
                window = max(1, min(step / 3, recipe.averaging * self.steps))
                for mean, parameter in zip(means, trained, strict=True):
                    mean.lerp_(parameter, 1 / window)
            total += loss.item()
            meter.advance()
        return total / len(batches)

    def _validate(self) -> Epoch:
        self.kept.weights_changed()
        scores = score(list(rank(self.held_out, self.features, self.kept)))
        wanted = self.plan.recipe.keep_best_by
        shown: Epoch = {
            key: scores[key] for key in ("recall@5", "recall_subset@1") if key in scores
        }
        return shown | {"score": scores[wanted if wanted in scores else "map@50"]}

    def _save(self) -> None:
        latest = self.history[-1]
        self.kept.config.training = f"{self.described}, to epoch {latest['epoch']}"
        tensors = {f"live.{key}": value for key, value in self.network.state_dict().items()}
        tensors |= {f"kept.{key}": value for key, value in self.kept.network.state_dict().items()}
        for number, moments in self.optimiser.state_dict()["state"].items():
            tensors |= {f"moment.{number}.{key}": value for key, value in moments.items()}
        notes = {"identity": self.identity, "history": json.dumps(self.history)}

        def save_state(notes: dict[str, str], tensors: dict[str, Any]) -> None:
            with replacing(self.out / _STATE) as draft:
                save_file(tensors, draft, metadata=notes)

        if len(self.history) == 1:  # Claims the folder, should a kill come amid what follows.
            save_state(notes | {"history": "[]"}, {})
        self.kept.save(self.out / "last")
        if "score" in latest and best_epoch(self.history) is latest:
            self.kept.save(self.out / "best")
        write_json(self.out / "history.json", self.history, indent=1)
        draw_curve(self.history, self.out / "curve.png")
        save_state(notes, tensors)

    def _resume(self) -> None:
        if not (self.out / _STATE).exists():
            return
        with safe_open(self.out / _STATE, "pt") as state:
            self.history = json.loads(state.metadata()["history"])
        if not self.history:
            return
        parts: dict[str, dict[str, Any]] = {"live": {}, "kept": {}, "moment": {}}
        for name, tensor in load_file(self.out / _STATE).items():
            part, _, key = name.partition(".")
            parts[part][key] = tensor.clone()  # Else the file stays mapped, and is held open.
        self.network.load_state_dict(parts["live"])
        self.kept.network.load_state_dict(parts["kept"])
        moments: dict[int, dict[str, Any]] = {}
        for name, tensor in parts["moment"].items():
            number, _, key = name.partition(".")
            moments.setdefault(int(number), {})[key] = tensor
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})
        log.warning("Carrying on after epoch %d.", len(self.history))
