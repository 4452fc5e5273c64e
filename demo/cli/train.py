"""The command `train`."""

from dataclasses import replace
from typing import Annotated, Literal

from typer import Option

from cirplant_core import datasets, training
from cirplant_core.collection import PAPER_ENCODER, dataset_features, has_pickles
from cirplant_core.composers import Architecture
from cirplant_core.encoders import source_for

from . import options
from .opening import open_pairs
from .output import console, say, show_progress


def train(
    dataset: options.Dataset,
    out: options.Out,
    split: options.Split = None,
    recipe: Annotated[
        Literal["tuned", "paper", "released"],
        Option(help="Our best settings, the paper's, or those of its authors' code."),
    ] = "tuned",
    composer: Annotated[Architecture, Option(help="What to train.")] = "cirplant",
    init: Annotated[
        str | None, Option(help="A BERT's Hub name or folder, OSCAR, a checkpoint, or 'random'.")
    ] = None,
    features: options.Features = None,
    only: options.Only = None,
    epochs: Annotated[int | None, Option(min=1, help="In place of the recipe's.")] = None,
    minutes: options.Minutes = None,
    seed: Annotated[int, Option(min=0, help="Makes a run repeatable.")] = 88,
    shuffle_sentences: Annotated[
        bool, Option("--shuffle-sentences", help="A control: give each pair another's sentence.")
    ] = False,
    images: options.Images = None,
    model: options.Model = None,
) -> None:
    """Fit a composer to pairs. After a kill, the same command carries on."""
    split = split or _training_split(dataset)
    pairs = open_pairs(dataset, split, images, only, needs_images=not features)
    settings = training.RECIPES[recipe]
    if epochs:
        settings = replace(settings, epochs=epochs)
    plan = training.Plan(settings, composer, init, seed, shuffle_sentences)
    feature_source = source_for(composer, features)
    if not feature_source and has_pickles(pairs) and not model:
        feature_source = PAPER_ENCODER

    with show_progress() as progress:
        vectors = dataset_features(pairs, feature_source, model=model, progress=progress)
        history = training.train(pairs, vectors, out, plan, minutes=minutes, progress=progress)

    best = training.best_epoch(history)
    recalls = ", ".join(f"{name} {value:.1f}" for name, value in best.items() if "@" in name)
    say(f"Best of {len(history)} epochs: {best['epoch']}, with held-out {recalls}.")
    if len(history) < settings.epochs:
        console.print("The same command carries on.")
    say(f"Checkpoints: {out / 'best'} and {out / 'last'}. Curve: {out / 'curve.png'}")


def _training_split(dataset: str) -> str | None:
    """The dataset's split that is named as one for training, if it has one."""
    splits = datasets.splits_of(datasets.locate(dataset))
    return next((name for name in datasets.TRAINING if name in splits), None)
