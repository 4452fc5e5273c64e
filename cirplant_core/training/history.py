"""The record of a run's epochs, and its learning curve."""

from collections.abc import Sequence
from pathlib import Path

from ..storage import atomic_write

# One epoch, as history.json holds it. It has "epoch" and "loss". After a validation it also has
# "score", and those of `RECALLS` that the held-out pairs allow.
Epoch = dict[str, float]
RECALLS = {"recall@5": "Recall@5", "recall_subset@1": "RecallSubset@1"}  # With their labels.


def best_epoch(history: Sequence[Epoch]) -> Epoch:
    """The latest of the epochs that scored highest."""
    return max(reversed(history), key=lambda epoch: epoch.get("score", -1))


def draw_curve(history: Sequence[Epoch], path: Path) -> None:
    """Write a picture of the loss and the recalls, epoch by epoch."""
    from matplotlib.figure import Figure  # It is slow to import.

    figure = Figure(figsize=(8, 3.2), layout="constrained")
    loss_axes, recall_axes = figure.subplots(1, 2)
    for axes, labels in ((loss_axes, {"loss": "loss"}), (recall_axes, RECALLS)):
        for key, label in labels.items():
            numbers = [epoch["epoch"] for epoch in history if key in epoch]
            values = [epoch[key] for epoch in history if key in epoch]
            if values:
                axes.plot(numbers, values, marker=".", label=label)
        axes.set_xlabel("epoch")
        axes.locator_params(axis="x", integer=True)
        axes.spines[["top", "right"]].set_visible(False)
    loss_axes.set_title("Training loss")
    recall_axes.set_title("Held-out pairs, %")
    if recall_axes.lines:
        recall_axes.legend(frameon=False)
    with atomic_write(path) as draft:
        figure.savefig(draft, dpi=110)
