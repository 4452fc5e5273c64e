"""The `cirplant` command. Each command imports what it needs, so that --help is quick."""

import logging
import os
import sys
import warnings
from collections.abc import Sequence

import typer

from cirplant_core import CirplantError
from cirplant_core.errors import first_line

from .output import Warnings, console, escape_what_cannot_be_encoded, printable
from .search import search


def commands(first_argument: str | None = None) -> typer.Typer:
    app = typer.Typer(
        help="Find a picture by dialogue: show one, say what should differ, pick, and go on.",
        callback=lambda: None,  # Without one, Typer would make a lone command the whole program.
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        no_args_is_help=True,
    )
    if first_argument == "search":  # Importing the others would take as long as the search does.
        app.command()(search)
        return app
    from . import collections, database, evaluate, mcp, serve, space, study, train

    for command in (
        *(serve.serve, collections.index, collections.learn, search),
        *(collections.duplicates, mcp.mcp),
        *(collections.subsets, train.train, evaluate.evaluate, space.space),
    ):
        app.command()(command)
    studies = typer.Typer(
        help="Record and read human RecallSubset judgments.", no_args_is_help=True
    )
    studies.command("create")(study.create)
    studies.command("serve")(serve.serve_study)
    for action in (study.report, study.export, study.close, study.withdraw, study.pull):
        studies.command()(action)
    app.add_typer(studies, name="study")
    databases = typer.Typer(help="Keep the data in PostgreSQL.", no_args_is_help=True)
    databases.command()(database.copy)
    app.add_typer(databases, name="database")
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    logging.getLogger("cirplant").handlers = [Warnings()]
    logging.getLogger("cirplant").propagate = False
    # Pillow remarks on odd metadata without naming the file, and the picture is read all the same.
    warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")
    escape_what_cannot_be_encoded()
    try:
        given = sys.argv[1:] if arguments is None else arguments
        commands(given[0] if given else None)(arguments, prog_name="cirplant")
    except CirplantError as error:
        console.print(f"Error: {error}")
        sys.exit(1)
    except OSError as error:  # Any file can be forbidden, and any disk full.
        console.print(f"Error: {_explain(error)}")
        sys.exit(1)


def _explain(error: OSError) -> str:
    cause = error.strerror or first_line(error).rstrip(".")
    if error.filename:
        cause = f"Cannot use {printable(str(error.filename))}: {cause}"
    return (
        f"{cause}. Check the permissions and the disk's free space. CIRPLANT_HOME chooses the "
        "folder that cirplant writes to."
    )
