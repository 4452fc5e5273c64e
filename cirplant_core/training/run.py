"""`cirplant train`: fit a network to a dataset of pairs."""

from pathlib import Path

from filelock import Timeout

from ..collection import Features
from ..datasets import Dataset
from ..errors import CirplantError
from ..progress import OnProgress
from ..storage import locked
from .history import Epoch
from .recipes import Plan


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
