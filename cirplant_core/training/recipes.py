"""The settings of a training run."""

from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar, Literal

from ..composers.config import Architecture

Loss = Literal["triplet", "six-triplets", "softmax", "batch-softmax", "two-way-triplet"]
RANDOM = "random"  # As a plan's `init`: no pretrained weights.
# A paused run is known by a hash of its settings. These count only where they differ from their
# defaults, so that a run whose hash was made without them can still be resumed.
_OPTIONAL_SETTINGS = ("drawn_negatives", "draw_with_replacement", "decay_every")


@dataclass(frozen=True)
class Recipe:
    """The loss, the schedule and the regularisation of a run. `RECIPES` has the named ones."""

    name: str
    bert: str  # Used unless --init names another.
    loss: Loss
    epochs: int
    batch: int
    bert_rate: float
    head_rate: float
    projection_rate: float
    dropout: float
    keep_best_by: str  # The figure on held-out pairs that chooses the `best` checkpoint.
    weight_decay: float = 0.05
    validate_every: int = 1  # In epochs.
    warm_up: float = 0.0  # Share of the steps.
    temperature: float = 0.08
    subset_loss: float = 0.0  # Weight of a second softmax, over the pair's own subset.
    feature_noise: float = 0.0  # In standard deviations of each feature.
    swap_reference: float = 0.0  # Chance that another member of the subset stands in for it.
    word_dropout: float = 0.0
    averaging: float = 0.0  # Epochs that the running mean of the weights looks back.
    whitening: float = 0.2  # Of the first image projection: 0 is none, and 0.5 is about full.
    freeze_words: bool = False  # Few pairs would move only the few words that they hold.
    drawn_negatives: int = 4096  # Images in the softmax, besides the batch's targets and subsets.
    draw_with_replacement: bool = False
    decay_every: Literal["batch", "epoch"] = "batch"

    def settings(self) -> dict[str, Any]:
        """The fields that identify a paused run, as JSON."""
        settings = asdict(self)
        for name in _OPTIONAL_SETTINGS:
            if settings[name] == getattr(Recipe, name):
                del settings[name]
        return settings


PAPER = Recipe(
    name="paper",
    bert="google-bert/bert-base-uncased",  # OSCAR's own starting point. OSCAR is not on the Hub.
    loss="triplet",
    epochs=300,
    batch=32,
    bert_rate=1e-5,
    head_rate=1e-5,
    projection_rate=1e-5,
    dropout=0.3,
    keep_best_by="recall_subset@1",
    validate_every=2,
)
# What the authors' code does, with the command that its README gives.
RELEASED = replace(
    PAPER,
    name="released",
    loss="six-triplets",
    keep_best_by="soft recall_subset@1",
    draw_with_replacement=True,
    decay_every="epoch",
)
# Chosen on pairs held out of a CIRR training list.
TUNED = Recipe(
    name="tuned",
    bert="sentence-transformers/all-MiniLM-L12-v2",
    loss="softmax",
    epochs=14,
    batch=64,
    bert_rate=2e-4,
    head_rate=2e-3,
    projection_rate=8e-5,
    dropout=0.1,
    keep_best_by="cirr_average",
    warm_up=0.05,
    subset_loss=3.0,
    feature_noise=0.45,
    swap_reference=0.3,
    word_dropout=0.12,
    averaging=2.0,
    freeze_words=True,
)
RECIPES = {recipe.name: recipe for recipe in (TUNED, PAPER, RELEASED)}
_OWN_LOSSES: dict[Architecture, Loss] = {"maaf": "batch-softmax", "val": "two-way-triplet"}
_VAL_RATE = 2e-4  # MAAF's own rate is for SGD, so it takes this one too.


def adapt_recipe(recipe: Recipe, architecture: Architecture) -> Recipe:
    """The recipe as it applies to this architecture. Only MAAF and VAL change it."""
    if architecture not in _OWN_LOSSES:
        return recipe
    if recipe.loss == "triplet":
        return replace(recipe, loss=_OWN_LOSSES[architecture], head_rate=_VAL_RATE)
    # Feature maps are some forty times a vector's size, and so is the cost of these two.
    return replace(recipe, drawn_negatives=0, feature_noise=0.0)


@dataclass(frozen=True)
class Plan:
    """Everything that decides the outcome of `train`, besides its pairs and features."""

    recipe: Recipe
    architecture: Architecture = "cirplant"
    init: str | None = None  # A BERT, OSCAR, a checkpoint or "random". None is the recipe's BERT.
    seed: int = 88
    shuffle_sentences: bool = False  # A control: each pair gets another's sentence.


@dataclass(frozen=True)
class Course:
    """How `teach` trains a collection's CIRPLANT.

    `Course.default` is followed wherever none is given, as by the command line and the page. Its
    values were chosen on half of a set of model-labelled sentences about photos.
    """

    default: ClassVar["Course"]

    bert: str = "sentence-transformers/all-MiniLM-L6-v2"
    epochs: int = 4
    batch: int = TUNED.batch
    word_dropout: float = 0.1
    most_subsets: int = 360  # Of six look-alikes, for which sentences are written.
    most_written_pairs: int | None = None  # Of those that people wrote. None takes them all.

    @property
    def recipe(self) -> Recipe:
        return replace(
            TUNED,
            name="taught",
            bert=self.bert,
            epochs=self.epochs,
            batch=self.batch,
            word_dropout=self.word_dropout,
            projection_rate=3e-4,
            subset_loss=1.0,
            averaging=0.0,
        )


Course.default = Course()
