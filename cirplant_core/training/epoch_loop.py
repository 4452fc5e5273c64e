"""The loop that trains every network, and the file by which a paused run carries on."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from ..composers.networks import Network
from ..encoders.devices import device_turn
from ..errors import CirplantError
from ..progress import Meter, OnProgress
from ..storage import atomic_write
from .examples import Rows
from .history import Epoch
from .optimiser import Optimiser
from .recipes import Recipe


class EpochLoop:
    """Trains a network for the recipe's epochs, from wherever the resume file says it stopped.

    Args:
        deal_batches: Takes an epoch's number and returns its batches. It must give the same for
            the same number, and equally many for every number.
        batch_loss: Takes a batch and returns its loss.
        pretrained: Whether the network's BERT starts from trained weights.

    Attributes:
        history: The epochs that are done.
        steps: The number of batches in an epoch.
    """

    def __init__(
        self,
        network: Network,
        recipe: Recipe,
        resume_file: "ResumeFile",
        *,
        deal_batches: Callable[[int], list[Rows]],
        batch_loss: Callable[[Rows], Tensor],
        seed: int,
        pretrained: bool,
    ) -> None:
        self._recipe = recipe
        self._resume_file = resume_file
        self._deal_batches = deal_batches
        self._batch_loss = batch_loss
        self._seed = seed
        self.steps = len(deal_batches(0))
        with device_turn():
            self.optimiser = Optimiser(network, recipe, self.steps, pretrained=pretrained)
            self.history = resume_file.restore(self.optimiser)

    @property
    def is_finished(self) -> bool:
        return len(self.history) == self._recipe.epochs

    def epochs(self, progress: OnProgress | None) -> Iterator[Epoch]:
        """Train the epochs that are left, and yield each one's entry in `history`.

        The caller may add to the entry, then calls `save`, and may then stop.
        """
        done = len(self.history)
        meter = Meter("Training", self._recipe.epochs * self.steps, progress, done * self.steps)
        for number in range(done + 1, self._recipe.epochs + 1):
            # Seeded by its number, so that a resumed run draws what an unbroken one would.
            torch.manual_seed(self._seed + number)
            self.optimiser.network.train()
            total_loss = 0.0
            for rows in self._deal_batches(number):
                with device_turn():  # A server may be searching meanwhile.
                    total_loss += self.optimiser.step(partial(self._batch_loss, rows))
                meter.advance()
            self.history.append({"epoch": number, "loss": total_loss / self.steps})
            yield self.history[-1]

    @device_turn()
    def save(self) -> None:
        """Write the resume file, so that a later run carries on from here."""
        self._resume_file.save(self.history, self.optimiser)


class ResumeFile:
    """resume.safetensors: what a paused run needs in order to end as an unbroken one would.

    Its tensors are named `live.*` for the weights, `kept.*` for their running mean, and
    `moment.N.*` for AdamW's state of the Nth parameter.
    """

    def __init__(self, folder: Path, identity: str) -> None:
        """Refuses a folder that holds another run. `identity` stands for the pairs and settings."""
        self._path = folder / "resume.safetensors"
        self._identity = identity
        if self._path.exists():
            is_taken = self._read_metadata()["identity"] != identity
        else:
            is_taken = (folder / "best").exists()
        if is_taken:
            raise CirplantError(
                f"{folder} holds a finished run, or one with other pairs or settings. Choose "
                "another --out, or delete that folder."
            )

    def claim_folder(self) -> None:
        """Write an empty one. Otherwise a kill just after the first `best` would look finished."""
        self._write([], {})

    def save(self, history: list[Epoch], optimiser: Optimiser) -> None:
        tensors = _add_prefix("live.", optimiser.network.state_dict())
        tensors |= _add_prefix("kept.", optimiser.averaged.module.state_dict())
        for number, moments in optimiser.adamw.state_dict()["state"].items():
            tensors |= _add_prefix(f"moment.{number}.", moments)
        self._write(history, tensors)

    def restore(self, optimiser: Optimiser) -> list[Epoch]:
        """Put the optimiser and its network where they were saved. Returns the epochs done."""
        if not self._path.exists():
            return []
        history = json.loads(self._read_metadata()["history"])
        if not history:
            return []
        # Without the copies, the file would stay mapped into memory, and so be held open.
        tensors = {name: tensor.clone() for name, tensor in load_file(self._path).items()}
        optimiser.network.load_state_dict(_take_prefixed("live.", tensors))
        optimiser.averaged.module.load_state_dict(_take_prefixed("kept.", tensors))
        moments: dict[int, dict[str, Tensor]] = {}
        for name, tensor in _take_prefixed("moment.", tensors).items():
            number, _, key = name.partition(".")
            moments.setdefault(int(number), {})[key] = tensor
        optimiser.adamw.load_state_dict(optimiser.adamw.state_dict() | {"state": moments})
        optimiser.continue_after(len(history))
        return history

    def delete(self) -> None:
        self._path.unlink()

    def _read_metadata(self) -> dict[str, str]:
        with safe_open(self._path, "pt") as file:
            return file.metadata()

    def _write(self, history: list[Epoch], tensors: dict[str, Tensor]) -> None:
        metadata = {"identity": self._identity, "history": json.dumps(history)}
        with atomic_write(self._path) as draft:
            save_file(tensors, draft, metadata=metadata)


def _add_prefix(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {prefix + name: tensor for name, tensor in tensors.items()}


def _take_prefixed(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """The tensors whose names have the prefix, named without it."""
    return {
        name.removeprefix(prefix): tensor
        for name, tensor in tensors.items()
        if name.startswith(prefix)
    }
