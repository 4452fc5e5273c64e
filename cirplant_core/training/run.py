"""`cirplant train`: fit a network to a dataset of pairs."""

from collections.abc import Sequence
from pathlib import Path

from filelock import Timeout

from ..collection import Features
from ..datasets import Dataset
from ..errors import CirplantError
from ..progress import OnProgress
from ..storage.files import locked
from .recipes import Plan

# One epoch of the history, as history.json holds it: "epoch" and "loss", and after a validation
# also "score" and the recalls that the held-out pairs allow.
Epoch = dict[str, float]


def train(
    dataset: Dataset,
    features: Features,
    out: Path,
    plan: Plan,
    *,
    minutes: float | None = None,
    progress: OnProgress | None = None,
) -> list[Epoch]:
    """Train on the dataset's pairs, and return the history of all the epochs so far.

    It writes the checkpoints `best` and `last`, the history and its curve under `out`. After
    `minutes` it pauses, and the same call carries on.
    """
    from .pair_run import PairRun  # It imports torch.

    try:
        with locked(out / ".lock", timeout=0):
            return PairRun(dataset, features, out, plan).run(minutes, progress)
    except Timeout:
        raise CirplantError(f"Another run is training into {out}. Choose another --out.") from None


def best_epoch(history: Sequence[Epoch]) -> Epoch:
    """The latest of the epochs that scored highest."""
    return max(reversed(history), key=lambda epoch: epoch.get("score", -1))
