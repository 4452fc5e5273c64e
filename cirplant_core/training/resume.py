"""resume.safetensors: what a paused run needs in order to end as an unbroken one would."""

import json
from pathlib import Path
from typing import Any

from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from ..errors import CirplantError
from ..storage.files import replacing
from .optimiser import Optimiser

Epoch = dict[str, float]


class ResumeFile:
    """Its tensors are named `live.*` (the weights), `kept.*` (their mean) and `moment.N.*`."""

    def __init__(self, out: Path, identity: str) -> None:
        """Refuses a folder that holds another run. `identity` is a hash of pairs and settings."""
        self._path, self._identity = out / "resume.safetensors", identity
        if self._path.exists():
            taken = self._metadata()["identity"] != identity
        else:
            taken = (out / "best").exists()
        if taken:
            raise CirplantError(
                f"{out} holds a finished run, or one with other pairs or settings. Choose "
                "another --out, or delete that folder."
            )

    def _metadata(self) -> dict[str, str]:
        with safe_open(self._path, "pt") as state:
            return state.metadata()

    def _write(self, history: list[Epoch], tensors: dict[str, Tensor]) -> None:
        metadata = {"identity": self._identity, "history": json.dumps(history)}
        with replacing(self._path) as draft:
            save_file(tensors, draft, metadata=metadata)

    def claim_folder(self) -> None:
        """Without this, a kill just after the first `best` would look like a finished run."""
        self._write([], {})

    def save(self, history: list[Epoch], optimiser: Optimiser) -> None:
        parts = {
            "live": optimiser.network.state_dict(),
            "kept": optimiser.averaged.module.state_dict(),
        }
        for number, moments in optimiser.adamw.state_dict()["state"].items():
            parts[f"moment.{number}"] = moments
        self._write(
            history, {f"{part}.{key}": each[key] for part, each in parts.items() for key in each}
        )

    def restore(self, optimiser: Optimiser) -> list[Epoch]:
        """Returns the epochs that are done."""
        history = json.loads(self._metadata()["history"]) if self._path.exists() else []
        if not history:
            return []
        parts: dict[str, dict[str, Any]] = {"live": {}, "kept": {}, "moment": {}}
        for name, tensor in load_file(self._path).items():
            part, _, key = name.partition(".")
            parts[part][key] = tensor.clone()  # Else the file stays mapped, and is held open.
        optimiser.network.load_state_dict(parts["live"])
        optimiser.averaged.module.load_state_dict(parts["kept"])
        moments: dict[int, dict[str, Any]] = {}
        for name, tensor in parts["moment"].items():
            number, _, key = name.partition(".")
            moments.setdefault(int(number), {})[key] = tensor
        optimiser.adamw.load_state_dict(optimiser.adamw.state_dict() | {"state": moments})
        optimiser.continue_after(len(history))
        return history

    def delete(self) -> None:
        self._path.unlink()
