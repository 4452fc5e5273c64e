"""The command `space`."""

import sys
from typing import Annotated

from typer import Option, confirm

from cirplant_core import CirplantError, Study
from cirplant_core.composers import CIRPLANT
from cirplant_core.datasets import SAMPLE
from cirplant_core.storage.files import database_url
from cirplant_core.study.replication.replicas import remember_space
from cirplant_core.study.replication.stores import absolute_address

from ..hosting import checks
from ..hosting.build import Built, Contents, build, refuse_outside_code
from ..hosting.hub_limits import check_limits, slow_start_warning
from ..hosting.out_folder import check_out
from ..hosting.push import push_space
from . import options as o
from .opening import composer_for, opened
from .output import console, progress_shown, say


def space(
    folder: o.Folders,
    out: o.Out,
    push: Annotated[
        str | None, Option(metavar="OWNER/NAME", help="Upload it to this Space.")
    ] = None,
    public: Annotated[
        bool, Option("--public", help="Let anyone see the Space and its files.")
    ] = False,
    composer: Annotated[str | None, Option(help="blend, a baseline or a checkpoint.")] = None,
    features: o.Features = None,
    study: Annotated[str | None, Option(help="A study for the Judge page to run.")] = None,
    store: o.Store = None,
    private_data: Annotated[
        str | None,
        Option(metavar="OWNER/NAME", help="Keep the images and the study in this private dataset."),
    ] = None,
    dates_and_places: Annotated[
        bool, Option("--dates-and-places", help="Publish each photo's name, date, town and labels.")
    ] = False,
    yes: Annotated[
        bool, Option("--yes", help="Do not ask before uploading, even over other work.")
    ] = False,
    split: o.Split = None,
    images: o.Images = None,
    model: o.Model = None,
    hardware: Annotated[
        str | None,
        Option(
            help="The Space's hardware, such as cpu-upgrade. [default: what it has; for a new "
            "one, cpu-basic on a paid plan and zero-a10g on a free account]"
        ),
    ] = None,
) -> None:
    """Build a Hugging Face Space of a collection, ready indexed, and upload it if asked."""
    if store and not study:
        raise CirplantError("A store keeps a study's answers. Name the study with --study.")
    refuse_outside_code(composer)  # Before indexing, which may take hours.
    checks.check_arguments(push, private_data, hardware)
    hosted = Study.open(study) if study else None
    uses_database = bool(database_url() or (push and checks.has_database_secret(push)))
    if hosted and push:
        checks.check_answers_are_kept(store, uses_database=uses_database)
    store = store and absolute_address(store)
    check_out(out, store)
    collection = opened(folder, split, images, model)
    contents = Contents(
        collection, None, hosted, store, private_data, dates_and_places=dates_and_places
    )
    checks.check_visibility(contents, push, public=public)
    contents.overflow = push and f"{push}-data"
    contents.uses_database = uses_database
    if composer or collection.location == SAMPLE:
        contents.composer = composer_for(collection, composer or CIRPLANT, features)
        contents.composer_is_default = bool(composer)
    with progress_shown() as progress:
        built = build(contents, out, progress)
    say("\n".join(built.summary))
    if contents.private_data != private_data:
        say("The pictures are too much for a Space, so they are kept in a dataset.")
        checks.check_visibility(contents, push, public=public)
    _check_size(built, pushing=bool(push))
    if hosted:
        remember_space(hosted, built.space, store)
    if hosted and not store and not contents.uses_database:
        _warn("without --store, the study takes no answers on a Space.")
    if push:
        plan, warnings = checks.announce(contents, push, hardware, public=public)
        say("\n".join(plan))
        _warn(*warnings)
        if not yes:
            _ask_first(checks.others_work(contents, push))
        say("\n".join(push_space(contents, built, push, public=public, hardware=hardware)))
    elif contents.uses_database:
        say("The database's address is in no file. Give the Space a secret CIRPLANT_DATABASE_URL.")


def _ask_first(others_work: list[str]) -> None:
    """Ask before a push destroys anything. With no terminal, refuse unless it is our own work."""
    if sys.stdin.isatty():
        _warn(*others_work)
        confirm("Destroy that, and upload?" if others_work else "Upload it?", abort=True, err=True)
    elif others_work:
        raise CirplantError(
            f"Nothing was uploaded. {' '.join(others_work)} Push to a new name, or add --yes to "
            "replace it for good."
        )


def _check_size(built: Built, *, pushing: bool) -> None:
    """Check the Hub's limits. Without a push only warn, as the folder may be for another host."""
    try:
        check_limits(built.space, built.data)
    except CirplantError as error:
        if pushing:
            raise
        _warn(str(error))
    if built.data and (warning := slow_start_warning(built.data)):
        _warn(warning)


def _warn(*warnings: str) -> None:
    for warning in warnings:
        console.print(f"WARNING: {warning}")
