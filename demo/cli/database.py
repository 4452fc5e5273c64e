"""The command `database copy`."""

from typing import Annotated, Literal

from typer import Argument

from cirplant_core import CirplantError
from cirplant_core.dialogue import copy_dialogues
from cirplant_core.storage import database_url, home_folder
from cirplant_core.study import copy_studies

from ..web.secret import copy_secret
from .output import printable, say, show_progress, table

_LABELS_BY_KIND = {
    "dialogue": "Dialogues",
    "written pair": "Written pairs",
    "star": "Stars",
    "study": "Studies",
    "answer": "Answers to studies",
}


def copy(
    direction: Annotated[
        Literal["in", "out"],
        Argument(help="'in' is from CIRPLANT_HOME to CIRPLANT_DATABASE_URL, and 'out' is back."),
    ],
) -> None:
    """Copy dialogues, written pairs, stars and studies. A second run adds only what is new."""
    url = database_url()
    if not url:
        raise CirplantError(
            "No database is named. Set CIRPLANT_DATABASE_URL to "
            "postgresql://USER:PASSWORD@HOST:PORT/NAME."
        )
    inward = direction == "in"
    home_name = printable(str(home_folder()))
    if inward and not home_folder().is_dir():
        raise CirplantError(f"{home_name} does not exist. Set CIRPLANT_HOME to the home to copy.")

    with show_progress() as progress:
        added_of_dialogues = copy_dialogues(url, inward=inward, progress=progress)
        studies = copy_studies(url, inward=inward, progress=progress)
    copy_secret(url, inward=inward)

    added = added_of_dialogues + studies.added
    route = f"from {home_name} to the database" if inward else f"from the database to {home_name}"
    if added:
        say(f"Copied {route}:")
        say(table([[f"  {label}", f"{added[kind]:,}"] for kind, label in _LABELS_BY_KIND.items()]))
    else:
        say(f"Nothing new to copy {route}.")
    if studies.problems:
        raise CirplantError(" ".join(studies.problems))
