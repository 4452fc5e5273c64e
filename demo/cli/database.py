"""database copy."""

from typing import Annotated, Literal

from typer import Argument

from cirplant_core import CirplantError
from cirplant_core.storage.files import database_url, home

from .output import printable, progress_shown, say, table

_ROWS = {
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
    from cirplant_core.dialogue.database_copy import copy_dialogues
    from cirplant_core.study.storage.database_copy import copy_studies

    from ..web.secret import copy_secret

    if not (url := database_url()):
        raise CirplantError(
            "No database is named. Set CIRPLANT_DATABASE_URL to "
            "postgresql://USER:PASSWORD@HOST:PORT/NAME."
        )
    inward, here = direction == "in", printable(str(home()))
    if inward and not home().is_dir():
        raise CirplantError(f"{here} does not exist. Set CIRPLANT_HOME to the home to copy.")
    with progress_shown() as progress:
        added = copy_dialogues(url, inward=inward, progress=progress)
        of_studies, problems = copy_studies(url, inward=inward, progress=progress)
    copy_secret(url, inward=inward)
    source, target = (here, "the database") if inward else ("the database", here)
    if added := added + of_studies:
        say(f"Copied from {source} to {target}:")
        say(table([[f"  {label}", f"{added[kind]:,}"] for kind, label in _ROWS.items()]))
    else:
        say(f"Nothing new to copy from {source} to {target}.")
    if problems:
        raise CirplantError(" ".join(problems))
