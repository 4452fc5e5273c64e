"""The `cirplant` command. Each command imports what it needs, so that --help is quick."""

import logging
import os
import sys
from collections.abc import Sequence

import typer

from cirplant_core import CirplantError

from . import collections, models, serving, space, study
from .output import Warnings, console

app = typer.Typer(
    help="Find a picture by dialogue: show one, say what should differ, pick, and go on.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    no_args_is_help=True,
)
for command in (
    *(serving.serve, collections.index, collections.search, collections.subsets),
    *(models.train, models.evaluate, space.space),
):
    app.command()(command)
studies = typer.Typer(help="Record and read human RecallSubset judgments.", no_args_is_help=True)
studies.command("create")(study.create)
studies.command("serve")(serving.serve_study)
for action in (study.report, study.export, study.close, study.withdraw, study.pull):
    studies.command()(action)
app.add_typer(studies, name="study")


def main(arguments: Sequence[str] | None = None) -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    logging.getLogger("cirplant").handlers = [Warnings()]
    logging.getLogger("cirplant").propagate = False
    try:
        app(arguments, prog_name="cirplant")
    except CirplantError as error:
        console.print(f"Error: {error}")
        sys.exit(1)
