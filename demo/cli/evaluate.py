"""The command `evaluate`."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

from typer import Option

from cirplant_core import CirplantError, Composer, datasets, evaluation
from cirplant_core.composers import (
    CIRPLANT,
    DEFAULT,
    WEIGHT,
    has_checkpoint,
    open_composer,
    taught_location,
)
from cirplant_core.datasets import CIRCO, Dataset
from cirplant_core.evaluation import MOST_TURNS, DialogueScores, Gallery, Run, Summary
from cirplant_core.search import check_request
from cirplant_core.storage import make_folder
from cirplant_core.study import StudyRegistry, human_scores, with_whole_subsets

from ..report import page as report_page
from . import options
from .opening import open_pairs
from .output import console, printable, say, show_progress, table, write_file
from .scoreboard import cautions, scoreboard


def evaluate(
    dataset: options.Dataset,
    split: options.Split = None,
    composer: options.Composers = None,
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
    features: options.Features = None,
    only: options.Only = None,
    submission: Annotated[
        Path | None, Option(help="Write the files for CIRR's or CIRCO's server to this folder.")
    ] = None,
    as_json: options.AsJson = False,
    images: options.Images = None,
    model: options.Model = None,
) -> None:
    """Score composers on pairs, side by side, with intervals and paired tests."""
    names = list(dict.fromkeys(composer or [DEFAULT]))

    # Mistakes are refused first, and not after an hour of ranking.
    check_request(1, weight)
    split = split or _default_split(dataset, only)
    if gallery and not features:
        datasets.check_in_gallery(dataset, split, images, gallery)
    pairs = open_pairs(dataset, split, images, only, needs_images=not (features or gallery))
    if submission:
        _check_submission(pairs, names, gallery, only)
        make_folder(submission)
    has_targets = any(pair.target for pair in pairs.pairs)
    needs_targets = report or ranks or turns or not submission
    if needs_targets and not has_targets:
        raise CirplantError(evaluation.NO_TARGETS)
    if turns:
        evaluation.pair_chains(pairs, turns)  # Raises if the pairs make no dialogue so long.
    _check_outputs(pairs, [path for path in (report, ranks) if path])

    # Rank.
    composers = _open_composers(names, pairs, gallery, features)
    if weight is None:
        weight = WEIGHT
    else:
        _warn_of_unused_weight(composers)
    among = _open_gallery(pairs, gallery, features, model, for_submission=bool(submission))
    runs = _rank_with_each(among, composers, weight, to_the_end=bool(report or ranks))
    if submission:
        _write_submission(pairs, runs[names[0]], submission)
    if not has_targets:
        _print_unscored(pairs, names, as_json=as_json)
        return

    # Score.
    people = human_scores(pairs)
    dialogues = None
    with show_progress() as progress:
        findings = evaluation.examine(among.dataset, runs, people.shares, progress)
        if turns:
            chains = evaluation.pair_chains(among.dataset, turns)
            dialogues = evaluation.score_dialogues(among.dataset, chains, runs, weight, progress)

    # Warn.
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

    # Print and write.
    if as_json:
        say(_scores_as_json(names, findings.summary, dialogues))
    else:
        say(scoreboard(findings.summary, dialogues))
    if ranks:
        write_file(ranks, evaluation.ranks_csv(findings))
    if report:
        with show_progress() as progress:
            html = report_page(findings, dialogues, among, warnings, withheld, progress)
        write_file(report, html)


def _default_split(dataset: str, only: Path | None) -> str | None:
    if only and dataset != datasets.SAMPLE:
        return None  # The ids of a table's pairs already say which rows are meant.
    return datasets.HELD_OUT


def _check_submission(
    pairs: Dataset, names: Sequence[str], gallery: str | None, only: Path | None
) -> None:
    if len(names) > 1:
        raise CirplantError("A submission holds one composer's answers. Give one --composer.")
    if gallery is not None:
        raise CirplantError("A test server ranks its own dataset's images. Leave out --gallery.")
    if only and pairs.kind == CIRCO:
        raise CirplantError("CIRCO's server wants every query. Leave out --only.")


def _check_outputs(pairs: Dataset, paths: Sequence[Path]) -> None:
    if len({path.resolve() for path in paths}) < len(paths):
        raise CirplantError("--report and --ranks name the same file. Give each its own.")
    for path in paths:
        if path.resolve() == pairs.source:
            raise CirplantError(f"{path} holds the pairs themselves. Name another file.")
        if path.is_dir():
            raise CirplantError(f"{path} is a folder. Name a file to write.")
        if not os.access(make_folder(path.parent), os.W_OK):
            raise CirplantError(f"Cannot write in {path.parent}. Name a file somewhere else.")


def _open_composers(
    names: Sequence[str], pairs: Dataset, gallery: str | None, features: str | None
) -> dict[str, Composer]:
    location = _location_of_cirplant(pairs, gallery) if CIRPLANT in names else ""
    return {name: open_composer(name, features=features, on=location) for name in names}


def _location_of_cirplant(pairs: Dataset, gallery: str | None) -> str:
    """The collection whose CIRPLANT is meant: the gallery if it has one, or else the pairs'."""
    origin = pairs.origin.locations[0] if pairs.origin else datasets.location_of(pairs.source)
    pairs_location = taught_location(origin, pairs.image_folder)
    if gallery is None:
        return pairs_location
    gallery_location = datasets.location_of(datasets.locate(gallery))
    if has_checkpoint(pairs_location) and not has_checkpoint(gallery_location):
        return pairs_location
    return gallery_location


def _warn_of_unused_weight(composers: Mapping[str, Composer]) -> None:
    for name, composer in composers.items():
        if not composer.weighs:
            console.print(f"{name} has no weight to set, so --weight does not change its ranks.")


def _open_gallery(
    pairs: Dataset,
    folder: str | None,
    features: str | None,
    model: str | None,
    *,
    for_submission: bool,
) -> Gallery:
    """The pictures to rank: the folder's, the collection's that the pairs came from, or theirs."""
    # A file of features seldom covers the whole collection that a dialogue came from.
    has_feature_file = (features or "").lower().endswith(".npz")
    ranks_in_origin = pairs.origin and not for_submission and not has_feature_file
    if folder is None and not ranks_in_origin:
        return Gallery(pairs, model)
    with show_progress() as progress:
        return Gallery.in_folder(pairs, folder, model, progress)


def _rank_with_each(
    among: Gallery, composers: Mapping[str, Composer], weight: float, *, to_the_end: bool
) -> dict[str, Run]:
    runs = {}
    for name, composer in composers.items():
        with show_progress() as progress:
            features = among.features(composer, progress)
            rankings = evaluation.rank(
                among.dataset, features, composer, progress, weight=weight, to_the_end=to_the_end
            )
            runs[name] = Run(composer, features, list(rankings))
        console.print(f"{name}: {composer.description}")
    return runs


def _write_submission(pairs: Dataset, run: Run, folder: Path) -> None:
    if pairs.kind == CIRCO:
        paths = evaluation.write_circo_submission(run.rankings, folder)
    else:
        paths = evaluation.write_submission(run.rankings, folder)
    for path in paths:
        console.print(f"Wrote {path}")


def _print_unscored(pairs: Dataset, names: Sequence[str], *, as_json: bool) -> None:
    """For a test split, whose targets only its server knows."""
    count = len(pairs.pairs)
    if as_json:
        say(json.dumps({"pairs": count}, indent=2))
    else:
        say(table([["", *names], ["pairs", f"{count:,}"]]))


def _scores_as_json(
    names: Sequence[str], summary: Summary, dialogues: DialogueScores | None
) -> str:
    """The scores by composer. One composer's are given bare."""
    scores = {name: evaluation.composer_json(name, summary, dialogues) for name in names}
    return json.dumps(scores if len(names) > 1 else scores[names[0]], indent=2)
