"""The command `evaluate`, which prints what the core's `evaluate` returns."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Option

import cirplant_core
from cirplant_core.composers import WEIGHT
from cirplant_core.evaluation import MOST_TURNS, Details
from cirplant_core.study import StudyRegistry, with_whole_subsets

from ..report import page as report_page
from . import options
from .output import console, say, show_progress, write_file
from .scoreboard import scoreboard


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
    without: Annotated[
        list[str] | None,
        Option(metavar="TERM", help="Leave this term out of the ranking. May be repeated."),
    ] = None,
    ablate: Annotated[
        list[str] | None,
        Option(metavar="TERM", help="Compare with and without this term. May be repeated."),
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
    with show_progress() as progress:
        result = cirplant_core.evaluate(
            dataset,
            composer or None,
            split=split,
            gallery=gallery,
            weight=weight,
            without=without,
            ablate=ablate,
            turns=turns,
            only=only,
            features=features,
            images=images,
            model=model,
            ranks=ranks,
            submission=submission,
            progress=progress,
            _report=report,
        )
    details = result.details
    if as_json:
        say(json.dumps(result, indent=2))
    elif details is None:
        left_out = f" without {' and '.join(result['without'])}" if without else ""
        say(f"Ranked {result['pairs']:,} pairs{left_out}. Only the test server can score them.")
    else:
        say(scoreboard(details))
        if not report:
            say("For every figure, the breakdowns and each miss, add --report report.html")
    for path in result.files:
        console.print(f"Wrote {path}")
    if report and details:
        _write_report(report, details, result.warnings)


def _write_report(path: Path, details: Details, warnings: Sequence[str]) -> None:
    withheld = with_whole_subsets(details.pairs.pairs, StudyRegistry().secrets())
    if withheld:
        warning = (
            f"The report scores, but does not list, {len(withheld):,} pairs that would give away "
            "the answers of a study that is still open."
        )
        console.print(warning)
        warnings = [*warnings, warning]
    with show_progress() as progress:
        html = report_page(details, warnings, withheld, progress)
    write_file(path, html)
