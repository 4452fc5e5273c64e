"""The command `evaluate`."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

from typer import Option

from cirplant_core import CirplantError, Composer, datasets
from cirplant_core.composers import CIRPLANT, DEFAULT, WEIGHT, open_composer
from cirplant_core.composers.collection_checkpoint import has_checkpoint, taught_location
from cirplant_core.datasets import Dataset, circo
from cirplant_core.evaluation import rank, write_submission
from cirplant_core.evaluation.dialogues import score_dialogues
from cirplant_core.evaluation.export import composer_json, ranks_csv
from cirplant_core.evaluation.findings import Run, examine
from cirplant_core.evaluation.gallery import Gallery
from cirplant_core.evaluation.metrics import NO_TARGETS
from cirplant_core.evaluation.simulated_user import MOST_TURNS, chains
from cirplant_core.evaluation.submission import write_circo_submission
from cirplant_core.search.inputs import check_request
from cirplant_core.storage.files import make_folder, replacing
from cirplant_core.study.registry import StudyRegistry
from cirplant_core.study.results.pair_verdicts import judged
from cirplant_core.study.secrecy import with_whole_subsets

from ..report import page
from . import options as o
from .opening import chosen_pairs
from .output import console, printable, progress_shown, say, table
from .scoreboard import cautions, scoreboard


def evaluate(
    dataset: o.Dataset,
    split: o.Split = None,
    composer: o.Composers = None,
    gallery: Annotated[
        str | None, Option(help="Rank all of this folder's photos, not just the dataset's.")
    ] = None,
    weight: Annotated[
        float | None, Option(help=f"From 0 (the picture) to 1 (the words).  [default: {WEIGHT}]")
    ] = None,
    turns: Annotated[
        int | None, Option(min=1, max=MOST_TURNS, help="Also simulate dialogues this long.")
    ] = None,
    report: Annotated[Path | None, Option(help="Write a page of every pair to this file.")] = None,
    ranks: Annotated[Path | None, Option(help="Write every pair's ranks to this CSV.")] = None,
    features: o.Features = None,
    only: o.Only = None,
    submission: Annotated[
        Path | None, Option(help="Write the files for CIRR's or CIRCO's server to this folder.")
    ] = None,
    as_json: o.AsJson = False,
    images: o.Images = None,
    model: o.Model = None,
) -> None:
    """Score composers on pairs, side by side, with intervals and paired tests."""
    names = list(dict.fromkeys(composer or [DEFAULT]))
    check_request(1, weight)
    # The ids of a table's pairs already say which rows are meant.
    split = split or (None if only and dataset != datasets.SAMPLE else datasets.HELD_OUT)
    if gallery and not features:
        datasets.check_in_gallery(dataset, split, images, gallery)
    pairs = chosen_pairs(dataset, split, images, only, needs_images=not (features or gallery))
    if submission:
        _check_submission(pairs, names, gallery, only)
        make_folder(submission)
    has_targets = any(pair.target for pair in pairs.pairs)
    if not has_targets and (report or ranks or turns or not submission):
        raise CirplantError(NO_TARGETS)
    if turns:
        chains(pairs, turns)
    _check_outputs(pairs, [path for path in (report, ranks) if path])
    on = _taught_on(pairs, gallery) if CIRPLANT in names else ""
    composers = {name: open_composer(name, features=features, on=on) for name in names}
    for name in [name for name in names if weight is not None and not composers[name].weighs]:
        console.print(f"{name} has no weight to set, so --weight does not change its ranks.")
    weight = WEIGHT if weight is None else weight
    # A file of features seldom covers the whole collection that a dialogue came from.
    goes_home = pairs.origin and not submission and not (features or "").lower().endswith(".npz")
    among = Gallery(pairs, model)
    if gallery is not None or goes_home:
        with progress_shown() as progress:
            among = Gallery.in_folder(pairs, gallery, model, progress)
    runs = _run(among, composers, weight, to_the_end=bool(report or ranks))
    if submission:
        write = write_circo_submission if pairs.kind == circo.KIND else write_submission
        for path in write(runs[names[0]].rankings, submission):
            console.print(f"Wrote {path}")
    if not has_targets:
        count = len(pairs.pairs)
        unscored = table([["", *names], ["pairs", f"{count:,}"]])
        return say(json.dumps({"pairs": count}, indent=2) if as_json else unscored)

    people, dialogues = judged(pairs), None
    with progress_shown() as progress:
        findings = examine(among.dataset, runs, people.shares, progress)
        if turns:
            followed = chains(among.dataset, turns)
            dialogues = score_dialogues(among.dataset, followed, runs, weight, progress)
    warnings = cautions(among, findings.summary)
    withheld = with_whole_subsets(pairs.pairs, StudyRegistry().secrets()) if report else set()
    if withheld:
        warnings.append(
            f"The report scores, but does not list, {len(withheld):,} pairs that would give away "
            "the answers of a study that is still open."
        )
    if people.open_studies and ranks:
        console.print(
            f"The ranks hold the answers of a study that is still open "
            f"({', '.join(people.open_studies)}). Keep them from the participants."
        )
    for warning in warnings:
        console.print(printable(warning))
    if as_json:
        found = {name: composer_json(name, findings.summary, dialogues) for name in names}
        say(json.dumps(found if len(names) > 1 else found[names[0]], indent=2))
    else:
        say(scoreboard(findings.summary, dialogues))
    if ranks:
        _write(ranks, ranks_csv(findings))
    if report:
        with progress_shown() as progress:
            content = page(findings, dialogues, among, warnings, withheld, progress)
        _write(report, content)
    return None


def _taught_on(pairs: Dataset, gallery: str | None) -> str:
    """The collection whose CIRPLANT is meant: the gallery if it has one, or else the pairs'."""
    origin = pairs.origin.locations[0] if pairs.origin else datasets.location_of(pairs.source)
    own = taught_location(origin, pairs.image_folder)
    if gallery is None:
        return own
    ranked = datasets.location_of(datasets.locate(gallery))
    return own if has_checkpoint(own) and not has_checkpoint(ranked) else ranked


def _check_submission(
    pairs: Dataset, names: Sequence[str], gallery: str | None, only: Path | None
) -> None:
    if len(names) > 1:
        raise CirplantError("A submission holds one composer's answers. Give one --composer.")
    if gallery is not None:
        raise CirplantError("A test server ranks its own dataset's images. Leave out --gallery.")
    if only and pairs.kind == circo.KIND:
        raise CirplantError("CIRCO's server wants every query. Leave out --only.")


def _check_outputs(pairs: Dataset, paths: Sequence[Path]) -> None:
    """Refuse unusable output paths now, and not after an hour of ranking."""
    if len({path.resolve() for path in paths}) < len(paths):
        raise CirplantError("--report and --ranks name the same file. Give each its own.")
    for path in paths:
        if path.resolve() == pairs.source:
            raise CirplantError(f"{path} holds the pairs themselves. Name another file.")
        if path.is_dir():
            raise CirplantError(f"{path} is a folder. Name a file to write.")
        if not os.access(make_folder(path.parent), os.W_OK):
            raise CirplantError(f"Cannot write in {path.parent}. Name a file somewhere else.")


def _run(
    among: Gallery, composers: Mapping[str, Composer], weight: float, *, to_the_end: bool
) -> dict[str, Run]:
    runs = {}
    for name, composer in composers.items():
        with progress_shown() as progress:
            features = among.features(composer, progress)
            ranked = rank(
                among.dataset, features, composer, progress, weight=weight, to_the_end=to_the_end
            )
            runs[name] = Run(composer, features, list(ranked))
        console.print(f"{name}: {composer.description}")
    return runs


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)
    console.print(f"Wrote {path}")
