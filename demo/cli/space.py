"""The command `space`."""

import sys
from typing import Annotated

from typer import Option, confirm

from cirplant_core import CirplantError, Study
from cirplant_core.composers import CIRPLANT
from cirplant_core.datasets import SAMPLE
from cirplant_core.storage import database_url
from cirplant_core.study import absolute_address, remember_space

from ..hosting.build import Built, Contents, build, check_out, refuse_outside_code
from ..hosting.hub_limits import check_limits, slow_start_warning
from ..hosting.push import (
    announce,
    check_answers_are_kept,
    check_arguments,
    check_visibility,
    has_database_secret,
    others_work,
    push_space,
)
from . import options
from .opening import open_collection, prepare_composer
from .output import say, show_progress, warn


def space(
    folder: options.Folders,
    out: options.Out,
    push: Annotated[
        str | None, Option(metavar="OWNER/NAME", help="Upload it to this Space.")
    ] = None,
    public: Annotated[
        bool, Option("--public", help="Let anyone see the Space and its files.")
    ] = False,
    title: Annotated[
        str | None,
        Option(help="What to call the pictures, on the Hub and the page. [default: Photos]"),
    ] = None,
    composer: Annotated[str | None, Option(help="blend, a baseline or a checkpoint.")] = None,
    features: options.Features = None,
    study: Annotated[str | None, Option(help="A study for the Judge page to run.")] = None,
    store: options.Store = None,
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
    split: options.Split = None,
    images: options.Images = None,
    model: options.Model = None,
    hardware: Annotated[
        str | None,
        Option(
            help="The Space's hardware, such as cpu-upgrade. [default: what it has; for a new "
            "one, cpu-basic on a paid plan and zero-a10g on a free account]"
        ),
    ] = None,
) -> None:
    """Build a Hugging Face Space of a collection, ready indexed, and upload it if asked."""
    # Mistakes are refused before indexing, which may take hours.
    options.check_store_has_study(store, study)
    if title and not title.isprintable():
        raise CirplantError("--title must be one line of plain text.")
    refuse_outside_code(composer)
    check_arguments(push, private_data, hardware)
    hosted_study = Study.open(study) if study else None
    uses_database = bool(database_url() or (push and has_database_secret(push)))
    if hosted_study and push:
        check_answers_are_kept(store, uses_database=uses_database)
    if store:
        store = absolute_address(store)
    check_out(out, store)

    # Choose what goes into the Space.
    collection = open_collection(folder, split, images, model)
    contents = Contents(
        collection,
        study=hosted_study,
        store=store,
        private_data=private_data,
        dates_and_places=dates_and_places,
        chosen_title=title.strip() if title else None,
    )
    check_visibility(contents, push, public=public)
    contents.overflow = f"{push}-data" if push else None
    contents.uses_database = uses_database
    if composer or collection.location == SAMPLE:
        contents.composer = prepare_composer(collection, composer or CIRPLANT, features)
        contents.composer_is_default = bool(composer)

    # Build it.
    with show_progress() as progress:
        built = build(contents, out, progress)
    say("\n".join(built.summary))
    if contents.private_data != private_data:
        say("The pictures are too much for a Space, so they are kept in a dataset.")
        check_visibility(contents, push, public=public)
    _check_size(built, will_push=bool(push))
    if hosted_study:
        remember_space(hosted_study, built.space, store)
        if not store and not uses_database:
            warn("without --store, the study takes no answers on a Space.")

    if push:
        _upload(contents, built, push, hardware, public=public, ask_first=not yes)
    elif uses_database:
        say("The database's address is in no file. Give the Space a secret CIRPLANT_DATABASE_URL.")


def _check_size(built: Built, *, will_push: bool) -> None:
    """Check the Hub's limits. Without a push only warn, as the folder may be for another host."""
    try:
        check_limits(built.space, built.data)
    except CirplantError as error:
        if will_push:
            raise
        warn(str(error))
    warning = slow_start_warning(built.data) if built.data else None
    if warning:
        warn(warning)


def _upload(
    contents: Contents,
    built: Built,
    name: str,
    hardware: str | None,
    *,
    public: bool,
    ask_first: bool,
) -> None:
    announcement = announce(contents, name, hardware, public=public)
    say("\n".join(announcement.plan))
    warn(*announcement.warnings)
    if ask_first:
        _confirm_upload(others_work(contents, name))
    next_steps = push_space(contents, built, name, public=public, hardware=hardware)
    say("\n".join(next_steps))


def _confirm_upload(at_risk: list[str]) -> None:
    """Ask before a push destroys anything. With no terminal, refuse unless it is our own work."""
    if sys.stdin.isatty():
        warn(*at_risk)
        question = "Destroy that, and upload?" if at_risk else "Upload it?"
        confirm(question, abort=True, err=True)
    elif at_risk:
        raise CirplantError(
            f"Nothing was uploaded. {' '.join(at_risk)} Push to a new name, or add --yes to "
            "replace it for good."
        )
