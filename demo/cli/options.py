"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cirplant_core import CirplantError

# The pictures or the pairs to work on.
Folder = Annotated[
    str,
    Argument(help="A folder of photos, a CIRR or FashionIQ folder, a CSV of pairs, or 'sample'."),
]
Folders = Annotated[
    list[str],
    Argument(metavar="FOLDER", help="Folders of photos, or one dataset, CSV or 'sample'."),
]
DATASET_HELP = "A CIRR, CIRCO or FashionIQ folder, a CSV of pairs, exported dialogues, or 'sample'."
Dataset = Annotated[str, Argument(help=DATASET_HELP)]
Split = Annotated[str | None, Option(help="The dataset's split, such as train, val or test1.")]
Images = Annotated[str | None, Option(help="The dataset's images, if not in their usual place.")]
Only = Annotated[Path | None, Option(help="A JSON list of the pair ids to use.")]

# What ranks them.
Model = Annotated[str | None, Option(help="A CLIP or SigLIP model's Hub name or folder.")]
COMPOSER_HELP = "blend, a baseline, a checkpoint, or your own as file.py:Class or module:Class."
Composer = Annotated[str | None, Option(help=COMPOSER_HELP)]
Composers = Annotated[list[str] | None, Option(help=f"{COMPOSER_HELP} May be repeated.")]
Features = Annotated[
    str | None,
    Option(help="Image features for a trained composer: an .npz file, 'pkl', or a ResNet's name."),
]
Minutes = Annotated[float | None, Option(min=0, help="Pause once this long has gone.")]

# Output.
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Out = Annotated[Path, Option(help="The folder to write to.")]

# Studies.
StudyName = Annotated[str, Argument(help="The study's name.")]
Store = Annotated[
    str | None,
    Option(
        envvar="CIRPLANT_STORE",
        help="Where answers are copied to: a mounted bucket, or a private dataset's OWNER/NAME.",
    ),
]


def check_store_has_study(store: str | None, study: str | None) -> None:
    if store and not study:
        raise CirplantError("A store keeps a study's answers. Name the study with --study.")
