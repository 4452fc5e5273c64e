"""train."""

from dataclasses import replace
from typing import Annotated, Literal

from typer import Option

from cirplant_core import datasets
from cirplant_core.collection import dataset_features
from cirplant_core.collection.features import PAPER_ENCODER, has_pickles
from cirplant_core.composers.config import Architecture
from cirplant_core.encoders.feature_maps import source_for

from . import options as o
from .opening import chosen_pairs
from .output import console, progress_shown, say


def train(
    dataset: o.Dataset,
    out: o.Out,
    split: o.Split = None,
    recipe: Annotated[
        Literal["tuned", "paper", "released"],
        Option(help="Our best settings, the paper's, or those of its authors' code."),
    ] = "tuned",
    composer: Annotated[Architecture, Option(help="What to train.")] = "cirplant",
    init: Annotated[
        str | None, Option(help="A BERT's Hub name or folder, OSCAR, a checkpoint, or 'random'.")
    ] = None,
    features: o.Features = None,
    only: o.Only = None,
    epochs: Annotated[int | None, Option(min=1, help="In place of the recipe's.")] = None,
    minutes: Annotated[float | None, Option(min=0, help="Pause once this long has gone.")] = None,
    seed: Annotated[int, Option(min=0, help="Makes a run repeatable.")] = 88,
    shuffle_sentences: Annotated[
        bool, Option("--shuffle-sentences", help="A control: give each pair another's sentence.")
    ] = False,
    images: o.Images = None,
    model: o.Model = None,
) -> None:
    """Fit a composer to pairs. After a kill, the same command carries on."""
    if not split:
        splits = datasets.splits_of(datasets.locate(dataset))
        split = next((name for name in datasets.TRAINING if name in splits), None)
    pairs = chosen_pairs(dataset, split, images, only, needs_images=not features)
    from cirplant_core.training import recipes, run

    settings = recipes.RECIPES[recipe]
    settings = replace(settings, epochs=epochs or settings.epochs)
    plan = run.Plan(settings, composer, init, seed, shuffle_sentences)
    source = source_for(composer, features)
    source = source or (PAPER_ENCODER if has_pickles(pairs) and not model else None)
    with progress_shown() as progress:
        vectors = dataset_features(pairs, source, model=model, progress=progress)
        history = run.train(pairs, vectors, out, plan, minutes=minutes, progress=progress)
    best = run.best_epoch(history)
    held_out = ", ".join(f"{key} {value:.1f}" for key, value in best.items() if "@" in key)
    say(f"Best of {len(history)} epochs: {best['epoch']}, with held-out {held_out}.")
    if len(history) < settings.epochs:
        console.print("The same command carries on.")
    say(f"Checkpoints: {out / 'best'} and {out / 'last'}. Curve: {out / 'curve.png'}")
