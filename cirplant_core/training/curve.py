"""The learning curve, as a picture."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from ..storage.files import replacing

_SCORES = {"recall@5": "Recall@5", "recall_subset@1": "RecallSubset@1"}


def draw_curve(history: Sequence[Mapping[str, float]], path: Path) -> None:
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    loss, held_out = figure.subplots(1, 2)
    for axes, lines in ((loss, {"loss": "loss"}), (held_out, _SCORES)):
        for key, label in lines.items():
            if points := [(epoch["epoch"], epoch[key]) for epoch in history if key in epoch]:
                axes.plot(*zip(*points, strict=True), marker=".", label=label)
        axes.set_xlabel("epoch")
        axes.locator_params(axis="x", integer=True)
        axes.spines[["top", "right"]].set_visible(False)
    loss.set_title("Training loss")
    held_out.set_title("Held-out pairs, %")
    if held_out.lines:
        held_out.legend(frameon=False)
    with replacing(path) as draft:
        figure.savefig(draft, dpi=110)
