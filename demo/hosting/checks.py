"""What is refused, or said, before anything is uploaded."""

import re
from contextlib import suppress
from typing import Any

from cirplant_core import CirplantError
from cirplant_core.storage.database.address import VARIABLE as DATABASE_VARIABLE
from cirplant_core.storage.downloads import has_only_our_commits
from cirplant_core.storage.files import database_url
from cirplant_core.study.replication.stores import absolute_address

from .client import hub, look_up
from .contents import Contents
from .database import unreachable_warning
from .environment import SETTINGS_NAME
from .hardware import check_hardware, is_billed
from .out_folder import DATA_FOLDERS

_CIRR_IMAGE = re.compile(r"(^|/)(dev|test1|train)-\d+-\d+-img\d")
_IN_A_NEW_SPACE = {".gitattributes", "README.md"}


def check_arguments(space: str | None, private_data: str | None, hardware: str | None) -> None:
    """Refuse what can be seen to be wrong before indexing, which may take hours."""
    from huggingface_hub import get_token

    for flag, name in {"--push": space, "--private-data": private_data}.items():
        if name is not None and not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name, re.ASCII):
            raise CirplantError(
                f"{flag} needs a name on the Hub, written OWNER/NAME, not {name!r}."
            )
    if hardware is not None:
        check_hardware(hardware)
        if not space:
            raise CirplantError("Hardware is chosen when uploading. Add --push OWNER/NAME.")
    if space and not get_token():
        raise CirplantError("Uploading needs an account. Log in with `hf auth login`.")


def has_database_secret(space: str) -> bool:
    """Whether the Space already has a database URL, and so needs the driver to start."""
    with suppress(CirplantError), hub(f"look up {space}") as api:  # It may not exist yet.
        return DATABASE_VARIABLE in api.get_space_secrets(space)
    return False


def check_answers_are_kept(store: str | None, *, uses_database: bool) -> None:
    """Refuse to push a study that has no store or database for its answers."""
    if not (store or uses_database):
        raise CirplantError(
            "A Space's disk is wiped at each restart, so the study's answers need another place. "
            "Add --store with a private dataset's OWNER/NAME or the path of a mounted bucket, or "
            f"set {DATABASE_VARIABLE}."
        )
    if store and store != absolute_address(store):
        raise CirplantError(
            f"--store {store} is a folder on this machine, which a Space cannot reach. Give the "
            "path at which the Space mounts a bucket, such as /data, or a private dataset as "
            "hf://datasets/OWNER/NAME."
        )


def others_work(contents: Contents, space: str) -> list[str]:
    """What a push would destroy that no earlier push made, in sentences."""
    found, data = [], contents.private_data
    if existing := look_up(space, "space"):
        files = _files_of(existing)
        from_a_push = SETTINGS_NAME in files or files <= _IN_A_NEW_SPACE
        if not (from_a_push and _is_ours(space, "space")):
            found.append(f"The Space {space} holds work that cirplant did not upload.")
    if data and (existing := look_up(data, "dataset")):
        replaced = {name.partition("/")[0] for name in _files_of(existing)} & {*DATA_FOLDERS}
        if replaced and not _is_ours(data, "dataset"):
            folders = " and ".join(f"{name}/" for name in sorted(replaced))
            found.append(f"{folders} in the dataset {data} may hold other work.")
    return found


def _files_of(repository: Any) -> set[str]:
    return {file.rfilename for file in getattr(repository, "siblings", None) or []}


def _is_ours(repository: str, kind: str) -> bool:
    with hub(f"read the history of {repository}"):
        return has_only_our_commits(repository, kind)


def _not_for_the_public(contents: Contents) -> str:
    """What the Space's own files would hold that must not be published."""
    dataset, reasons = contents.collection.dataset, []
    if contents.packs_study:
        reasons.append("the study's targets")
    if (dataset and dataset.kind == "cirr") or any(
        map(_CIRR_IMAGE.search, contents.collection.ids)
    ):
        reasons.append("CIRR's images, which may not be passed on")
    return "" if contents.private_data else " and ".join(reasons)


def _is_protected(space: Any) -> bool:
    """Its files are private, which is all that the Hub's `private` says. Its app is open to all."""
    return getattr(space, "visibility", None) == "protected"


def check_visibility(contents: Contents, space: str | None, *, public: bool) -> None:
    if public and (secret := _not_for_the_public(contents)):
        raise CirplantError(
            f"Anyone can read a public Space's files, and this one would hold {secret}. Leave "
            "out --public, or add --private-data OWNER/NAME."
        )
    if space is None:
        return
    if (existing := look_up(space, "space")) and existing.private and public:
        kind = "protected" if _is_protected(existing) else "private"
        raise CirplantError(
            f"The Space {space} exists and is {kind}. Making it public on the Hub now would "
            "publish its present files and their history. Push to a new name; or run this without "
            "--public, which replaces both, and only then make it public there."
        )
    if existing and not existing.private and not public:
        raise CirplantError(
            f"The Space {space} exists and is public. Add --public, or change it on the Hub."
        )
    if (
        (data := contents.private_data)
        and (found := look_up(data, "dataset"))
        and not found.private
    ):
        raise CirplantError(
            f"The dataset {data} is public. Make it private, or name another with --private-data."
        )


def announce(
    contents: Contents, space: str, hardware: str | None, *, public: bool
) -> tuple[list[str], list[str]]:
    """What a push is about to do, and warnings."""
    existing, warnings = look_up(space, "space"), []
    if _is_protected(existing):
        plan = [
            f"This will be published to the protected Space {space}. ANYONE can open its app and "
            "see every picture in it, though not its files."
        ]
    else:
        plan = [f"This will be published to the {'PUBLIC' if public else 'private'} Space {space}."]
    if existing:
        plan.append("Its present files and their whole history will be replaced.")
    if contents.private_data:
        plan.append(f"Its data will go to the private dataset {contents.private_data}.")
    if is_billed(hardware):
        plan.append(f"The Hub bills for {hardware} by the hour.")
    if url := database_url():
        plan.append(f"Your {DATABASE_VARIABLE} will become a secret of the Space.")
        warnings.append(unreachable_warning(url))
    if contents.study and not public and not _is_protected(existing):
        flags = (
            "--public --private-data OWNER/NAME" if _not_for_the_public(contents) else "--public"
        )
        warnings.append(
            "participants cannot open a private Space: only you and your organisation can. To "
            f"recruit people, push to a new name with {flags}."
        )
    if secret := _not_for_the_public(contents):
        warnings.append(f"never make this Space public on the Hub. Its files hold {secret}.")
    if public and any(name.startswith("studies/") for name in _files_of(existing)):
        warnings.append(
            f"{space} is public and holds a study from an earlier push. This push removes it, "
            "but anyone may have read its targets and completion code. Make a new study."
        )
    return plan, list(filter(None, warnings))
