"""index, learn, duplicates and subsets."""

import json
from collections import defaultdict
from typing import Annotated, Literal

from typer import Option

from cirplant_core import Collection
from cirplant_core.collection.duplicates import duplicates as find_duplicates
from cirplant_core.collection.worksheet import write_worksheet
from cirplant_core.composers import CIRPLANT, DEFAULT
from cirplant_core.composers.collection_checkpoint import checkpoint_config
from cirplant_core.datasets import SAMPLE
from cirplant_core.training import learning, teaching

from . import options as o
from .opening import opened
from .output import console, printable, progress_shown, say

_NAMED = 5  # How many left-out files are named for each reason. A cloud folder may have thousands.


def index(
    folder: o.Folders, split: o.Split = None, images: o.Images = None, model: o.Model = None
) -> None:
    """Index a folder's pictures. Only what is new is encoded."""
    collection = opened(folder, split, images, model)
    if collection.closer_look.is_finished:
        with progress_shown() as progress:
            collection.closer_look.cover(collection.index, progress)
    for name, reason in (skipped := collection.skipped).items():
        console.print(f"Skipped {printable(name)}: {reason}")
    by_reason = defaultdict(list)
    for name, (_, why) in sorted(collection.files_left_out().items()):
        if why:
            by_reason[why].append(name)
    for why, names in by_reason.items():
        more = f" and {len(names) - _NAMED:,} more" if names[_NAMED:] else ""
        console.print(f"Left out {printable(', '.join(names[:_NAMED]))}{more}: {why}")
    left_out = "".join(f", {n:,} {kind} left out" for kind, n in collection.left_out.items())
    encoded = f"{collection.newly_encoded:,} newly encoded"
    say(f"{len(collection):,} images, {encoded}, {len(skipped):,} skipped{left_out}.")


def learn(
    folder: o.Folders,
    minutes: Annotated[float | None, Option(min=0, help="Pause once this long has gone.")] = None,
    composer: Annotated[
        Literal["relative", "cirplant"] | None,
        Option(help="Which one learns.", show_default="relative; on the sample, cirplant"),
    ] = None,
    split: o.Split = None,
    images: o.Images = None,
    model: o.Model = None,
) -> None:
    """Take a closer look at each picture (a download of 3.5 GB), or train CIRPLANT on them."""
    collection = opened(folder, split, images, model)
    if (composer or (CIRPLANT if collection.location == SAMPLE else DEFAULT)) == DEFAULT:
        return _look_closer(collection, minutes)
    with progress_shown() as progress:
        finished = teaching.teach(collection, minutes, progress)
    if config := checkpoint_config(collection.location, collection.encoder.space):
        say(config.description)
    ready = "It is ready: use --composer cirplant, or choose CIRPLANT on the page."
    return say(ready if finished else "The same command carries on.")


def _look_closer(collection: Collection, minutes: float | None) -> None:
    with progress_shown() as progress:
        outcome = learning.learn(collection, minutes, progress)
    done = len(collection) - len(collection.closer_look.missing(collection.index))
    say(f"{done:,} of {len(collection):,} pictures have had a closer look.")
    if trial := outcome.trial:
        say(
            f"Fitted to your {trial.pairs:,} pairs, it gets {trial.after:,} right on held-out "
            f"subsets, against {trial.before:,} as it ships, so the fit is "
            f"{'kept' if trial.wins else 'not kept'}."
        )
    elif outcome.pairs:
        say(
            f"Your {outcome.pairs:,} pairs are not used yet: a fit is tested on 5 separate subsets."
        )
    ending = "It is ready" if outcome.finished else "The same command carries on. It works already"
    say(f"{ending}: the default composer uses it, with no option to give.")


def duplicates(folder: o.Folders, as_json: o.AsJson = False, model: o.Model = None) -> None:
    """List groups of copies and near-copies, the largest picture first. Nothing is deleted."""
    collection = opened(folder, None, None, model)
    with progress_shown() as progress:
        groups = find_duplicates(collection, progress)
    if as_json:
        say(json.dumps([group._asdict() for group in groups]))
    for names, identical in [] if as_json else groups:
        say(f"{len(names)} {'identical copies' if identical else 'copies and near-copies'}:")
        for name in names:
            info = collection.info(name)
            say(f"  {printable(name)}" + (f"  ({info.width}×{info.height})" if info.width else ""))
        say("")
    count = f"{len(groups):,} group{'' if len(groups) == 1 else 's'}"
    console.print(f"{count} among {len(collection):,} pictures. Nothing was deleted.")


def subsets(
    folder: o.Folder,
    out: o.Out,
    seed: Annotated[int, Option(help="Chooses the order in which images are tried.")] = 0,
    val_share: Annotated[float, Option(min=0, max=0.9, help="Of subsets, marked val.")] = 0.2,
    split: o.Split = None,
    images: o.Images = None,
    model: o.Model = None,
) -> None:
    """Mine subsets of six look-alikes, and write their pairs as a CSV to fill with sentences."""
    collection = opened(folder, split, images, model)
    with progress_shown() as progress:
        count = write_worksheet(collection, out, seed=seed, val_share=val_share, progress=progress)
    say(f"{count:,} subsets, pictured in {out / 'sheets'}. Fill in {out / 'pairs.csv'}")
