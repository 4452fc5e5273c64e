"""The commands `index`, `learn`, `duplicates` and `subsets`."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, Literal

from typer import Option

from cirplant_core import Collection, training
from cirplant_core.collection import find_duplicates, write_worksheet
from cirplant_core.composers import CIRPLANT, DEFAULT, checkpoint_config
from cirplant_core.datasets import SAMPLE

from . import options
from .opening import open_collection
from .output import console, printable, say, show_progress

_NAMES_PER_REASON = 5  # Of files that were left out. A cloud folder may have thousands.


def index(
    folder: options.Folders,
    split: options.Split = None,
    images: options.Images = None,
    model: options.Model = None,
) -> None:
    """Index a folder's pictures. Only what is new is encoded."""
    collection = open_collection(folder, split, images, model)
    with show_progress() as progress:
        collection.wait_for_parts(progress)
        if collection.closer_look.is_finished:  # Then the new pictures get one too.
            collection.closer_look.cover(collection.index, progress)

    skipped = collection.skipped
    for name, reason in skipped.items():
        console.print(f"Skipped {printable(name)}: {reason}")
    _print_left_out(collection)

    counts = [
        f"{len(collection):,} images",
        f"{collection.newly_encoded:,} newly encoded",
        f"{len(skipped):,} skipped",
    ]
    counts += [f"{count:,} {kind} left out" for kind, count in collection.left_out.items()]
    say(f"{', '.join(counts)}.")


def _print_left_out(collection: Collection) -> None:
    """Name a few of the files that were left out, for each reason that needs explaining."""
    names_by_reason = defaultdict(list)
    for name, left_out in sorted(collection.files_left_out().items()):
        if left_out.reason:
            names_by_reason[left_out.reason].append(name)
    for reason, names in names_by_reason.items():
        named = printable(", ".join(names[:_NAMES_PER_REASON]))
        unnamed = len(names) - _NAMES_PER_REASON
        more = f" and {unnamed:,} more" if unnamed > 0 else ""
        console.print(f"Left out {named}{more}: {reason}")


def learn(
    folder: options.Folders,
    minutes: options.Minutes = None,
    composer: Annotated[
        Literal["relative", "cirplant"] | None,
        Option(help="Which one learns.", show_default="relative; on the sample, cirplant"),
    ] = None,
    split: options.Split = None,
    images: options.Images = None,
    model: options.Model = None,
) -> None:
    """Take a closer look at each picture (a download of 3.5 GB), or train CIRPLANT on them."""
    collection = open_collection(folder, split, images, model)
    default_learner = CIRPLANT if collection.location == SAMPLE else DEFAULT
    if (composer or default_learner) == CIRPLANT:
        _train_cirplant(collection, minutes)
    else:
        _take_closer_look(collection, minutes)


def _train_cirplant(collection: Collection, minutes: float | None) -> None:
    duration = training.about_minutes(training.teaching_minutes(collection))
    console.print(f"Teaching CIRPLANT these pictures takes {duration} from start to end.")
    with show_progress() as progress:
        is_finished = training.teach(collection, minutes, progress)
    config = checkpoint_config(collection.location, collection.encoder.space)
    if config:
        say(config.description)
    if is_finished:
        say("It is ready: use --composer cirplant, or choose CIRPLANT on the page.")
    else:
        say("The same command carries on.")


def _take_closer_look(collection: Collection, minutes: float | None) -> None:
    with show_progress() as progress:
        outcome = training.learn(collection, minutes, progress)
    done = len(collection) - len(collection.closer_look.missing(collection.index))
    say(f"{done:,} of {len(collection):,} pictures have had a closer look.")
    trial = outcome.trial
    if trial:
        say(
            f"Fitted to your {trial.pairs:,} pairs, it gets {trial.after:,} right on held-out "
            f"subsets, against {trial.before:,} as it ships, so the fit is "
            f"{'kept' if trial.wins else 'not kept'}."
        )
    elif outcome.pairs:
        say(
            f"Your {outcome.pairs:,} pairs are not used yet: a fit is tested on 5 separate subsets."
        )
    state = "It is ready" if outcome.finished else "The same command carries on. It works already"
    say(f"{state}: the default composer uses it, with no option to give.")


def duplicates(
    folder: options.Folders, as_json: options.AsJson = False, model: options.Model = None
) -> None:
    """List groups of copies and near-copies, the largest picture first. Nothing is deleted."""
    collection = open_collection(folder, split=None, images=None, model=model)
    with show_progress() as progress:
        groups = find_duplicates(collection, progress)
    if as_json:
        say(json.dumps([{"ids": group.ids, "identical": group.identical} for group in groups]))
    else:
        for group in groups:
            _print_copies(collection, group.ids, are_identical=group.identical)
    count = "1 group" if len(groups) == 1 else f"{len(groups):,} groups"
    console.print(f"{count} among {len(collection):,} pictures. Nothing was deleted.")


def _print_copies(collection: Collection, names: Sequence[str], *, are_identical: bool) -> None:
    kind = "identical copies" if are_identical else "copies and near-copies"
    say(f"{len(names)} {kind}:")
    for name in names:
        info = collection.info(name)
        size = f"  ({info.width}×{info.height})" if info.width else ""
        say(f"  {printable(name)}{size}")
    say("")


def subsets(
    folder: options.Folder,
    out: options.Out,
    seed: Annotated[int, Option(help="Chooses the order in which images are tried.")] = 0,
    val_share: Annotated[float, Option(min=0, max=0.9, help="Of subsets, marked val.")] = 0.2,
    split: options.Split = None,
    images: options.Images = None,
    model: options.Model = None,
) -> None:
    """Mine subsets of six look-alikes, and write their pairs as a CSV to fill with sentences."""
    collection = open_collection(folder, split, images, model)
    with show_progress() as progress:
        count = write_worksheet(collection, out, seed=seed, val_share=val_share, progress=progress)
    say(f"{count:,} subsets, pictured in {out / 'sheets'}. Fill in {out / 'pairs.csv'}")
