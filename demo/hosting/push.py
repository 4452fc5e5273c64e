"""Uploading a built Space, its data and its secrets, and what is refused or said beforehand."""

import ipaddress
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote

from cirplant_core import CirplantError
from cirplant_core.storage import (
    COMMIT_TITLE,
    database_url,
    explain_hub_error,
    has_only_our_commits,
    hub_message,
)
from cirplant_core.storage.database import DATABASE_URL_VARIABLE, connection_settings
from cirplant_core.study import absolute_address, hub_repository

from ..web.secret import researcher_secret
from .build import DATA_FOLDERS, Built
from .contents import Contents
from .environment import SETTINGS_NAME
from .hub_limits import check_limits

if TYPE_CHECKING:  # The Hub's client is slow to import, so each function imports what it needs.
    from huggingface_hub import HfApi

_BASIC = "cpu-basic"
_ZERO_GPU = "zero-a10g"
_NOT_IN_THE_PLAN = (402, 403)  # The statuses with which the Hub refuses hardware.
_OPEN_PORTS = {"80", "443", "8080"}  # The only ones that a Space can reach.
_CIRR_IMAGE = re.compile(r"(^|/)(dev|test1|train)-\d+-\d+-img\d")
_FILES_OF_A_NEW_SPACE = {".gitattributes", "README.md"}


# Calls to the Hub.


@contextmanager
def _hub(action: str, remedy: str | None = None) -> Iterator["HfApi"]:
    """The Hub's client. A failure inside becomes "Cannot ACTION.", with the Hub's own words."""
    from huggingface_hub import HfApi

    try:
        yield HfApi()
    except CirplantError:
        raise
    except Exception as error:  # The Hub's client and its HTTP library have their own types.
        raise CirplantError(
            f"Cannot {action}. {_reason_of(error)} {remedy or _remedy_for(error)}"
        ) from error


def _status_of(error: BaseException) -> int | None:
    response = getattr(error, "response", None)
    return getattr(response, "status_code", None)


def _reason_of(error: BaseException) -> str:
    cause: BaseException | None = error
    while cause:  # The client wraps some refusals in errors of its own.
        message = hub_message(cause)
        if message:
            return f"The Hub says (HTTP {_status_of(cause)}): “{message}”"
        cause = cause.__cause__
    return explain_hub_error(error)


def _remedy_for(error: BaseException) -> str:
    if "storage limit" in str(error).lower():
        return (
            "Files of earlier pushes count until about 36 hours after they were replaced. Wait, "
            "delete what you do not need, or keep a Space's pictures apart with --private-data."
        )
    status = _status_of(error)
    if status in (401, 403, 404):
        return "Check the name, and log in with `hf auth login` and a token that may write."
    if status == 402:
        return "Choose other --hardware, or change the account's plan."
    if status == 400:
        return "Put that right, and run the command again."
    if status:
        return "Run the command again later. What has arrived is not sent twice."
    return "Check the name and the connection, and log in with `hf auth login`."


class _Repository(NamedTuple):
    """What the Hub says of a Space or a dataset."""

    has_private_files: bool
    is_protected: bool  # A Space whose files are private, but whose app is open to all.
    files: set[str]
    host: str | None  # A Space's own address.


def _look_up(name: str, kind: str) -> _Repository | None:
    """The "space" or "dataset" with this name, or None if it does not exist yet."""
    from huggingface_hub.errors import RepositoryNotFoundError

    with _hub(f"look up {name}") as api:
        try:
            info = api.repo_info(name, repo_type=kind)
        except RepositoryNotFoundError:
            return None
    return _Repository(
        has_private_files=bool(info.private),
        is_protected=getattr(info, "visibility", None) == "protected",
        files={file.rfilename for file in getattr(info, "siblings", None) or []},
        host=getattr(info, "host", None),
    )


def _has_our_history(name: str, kind: str) -> bool:
    with _hub(f"read the history of {name}"):
        return has_only_our_commits(name, kind)


def has_database_secret(space: str) -> bool:
    """Whether the Space already has a database URL, and so needs the driver to start."""
    with suppress(CirplantError), _hub(f"look up {space}") as api:  # It may not exist yet.
        return DATABASE_URL_VARIABLE in api.get_space_secrets(space)
    return False


# What is refused.


def check_arguments(space: str | None, private_data: str | None, hardware: str | None) -> None:
    """Refuse what can be seen to be wrong before indexing, which may take hours."""
    from huggingface_hub import SpaceHardware, get_token

    for flag, name in {"--push": space, "--private-data": private_data}.items():
        if name is not None and not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name, re.ASCII):
            raise CirplantError(
                f"{flag} needs a name on the Hub, written OWNER/NAME, not {name!r}."
            )
    if hardware is not None:
        known = [kind.value for kind in SpaceHardware]
        if hardware not in known:
            raise CirplantError(
                f"There is no hardware {hardware!r}. Give one of: {', '.join(known)}."
            )
        if not space:
            raise CirplantError("Hardware is chosen when uploading. Add --push OWNER/NAME.")
    if space and not get_token():
        raise CirplantError("Uploading needs an account. Log in with `hf auth login`.")


def check_answers_are_kept(store: str | None, *, uses_database: bool) -> None:
    """Refuse to push a study that has no store or database for its answers."""
    if not store and not uses_database:
        raise CirplantError(
            "A Space's disk is wiped at each restart, so the study's answers need another place. "
            "Add --store with a private dataset's OWNER/NAME or the path of a mounted bucket, or "
            f"set {DATABASE_URL_VARIABLE}."
        )
    if store and store != absolute_address(store):
        raise CirplantError(
            f"--store {store} is a folder on this machine, which a Space cannot reach. Give the "
            "path at which the Space mounts a bucket, such as /data, or a private dataset as "
            "hf://datasets/OWNER/NAME."
        )


def check_visibility(contents: Contents, space: str | None, *, public: bool) -> None:
    """Refuse to publish what is secret, or to push into a repository of another visibility."""
    secret = _secret_contents(contents) if public else ""
    if secret:
        raise CirplantError(
            f"Anyone can read a public Space's files, and this one would hold {secret}. Leave "
            "out --public, or add --private-data OWNER/NAME."
        )
    if space is None:
        return
    existing = _look_up(space, "space")
    if existing and existing.has_private_files and public:
        visibility = "protected" if existing.is_protected else "private"
        raise CirplantError(
            f"The Space {space} exists and is {visibility}. Making it public on the Hub now would "
            "publish its present files and their history. Push to a new name; or run this without "
            "--public, which replaces both, and only then make it public there."
        )
    if existing and not existing.has_private_files and not public:
        raise CirplantError(
            f"The Space {space} exists and is public. Add --public, or change it on the Hub."
        )
    if contents.private_data:
        dataset = _look_up(contents.private_data, "dataset")
        if dataset and not dataset.has_private_files:
            raise CirplantError(
                f"The dataset {contents.private_data} is public. Make it private, or name another "
                "with --private-data."
            )


def _secret_contents(contents: Contents) -> str:
    """What the Space's own files would hold that must not be published, or an empty string."""
    if contents.private_data:
        return ""
    secrets = []
    if contents.packs_study:
        secrets.append("the study's targets")
    dataset = contents.collection.dataset
    is_cirr = dataset is not None and dataset.kind == "cirr"
    if is_cirr or any(_CIRR_IMAGE.search(name) for name in contents.collection.ids):
        secrets.append("CIRR's images, which may not be passed on")
    return " and ".join(secrets)


# What is said beforehand.


class Announcement(NamedTuple):
    plan: list[str]  # What a push is about to do, in sentences.
    warnings: list[str]


def announce(contents: Contents, space: str, hardware: str | None, *, public: bool) -> Announcement:
    """What to tell the user before a push."""
    existing = _look_up(space, "space")
    return Announcement(
        plan=_plan(contents, space, existing, hardware, public=public),
        warnings=_warnings(contents, space, existing, public=public),
    )


def _plan(
    contents: Contents,
    space: str,
    existing: _Repository | None,
    hardware: str | None,
    *,
    public: bool,
) -> list[str]:
    if existing and existing.is_protected:
        plan = [
            f"This will be published to the protected Space {space}. ANYONE can open its app and "
            "see every picture in it, though not its files."
        ]
    else:
        visibility = "PUBLIC" if public else "private"
        plan = [f"This will be published to the {visibility} Space {space}."]
    if existing:
        plan.append("Its present files and their whole history will be replaced.")
    if contents.private_data:
        plan.append(f"Its data will go to the private dataset {contents.private_data}.")
    if hardware not in (None, _BASIC, _ZERO_GPU):
        plan.append(f"The Hub bills for {hardware} by the hour.")
    if database_url():
        plan.append(f"Your {DATABASE_URL_VARIABLE} will become a secret of the Space.")
    return plan


def _warnings(
    contents: Contents, space: str, existing: _Repository | None, *, public: bool
) -> list[str]:
    warnings = []
    url = database_url()
    database_warning = unreachable_database_warning(url) if url else None
    if database_warning:
        warnings.append(database_warning)
    secret = _secret_contents(contents)
    app_is_open = public or (existing is not None and existing.is_protected)
    if contents.study and not app_is_open:
        flags = "--public --private-data OWNER/NAME" if secret else "--public"
        warnings.append(
            "participants cannot open a private Space: only you and your organisation can. To "
            f"recruit people, push to a new name with {flags}."
        )
    if secret:
        warnings.append(f"never make this Space public on the Hub. Its files hold {secret}.")
    if public and existing and any(name.startswith("studies/") for name in existing.files):
        warnings.append(
            f"{space} is public and holds a study from an earlier push. This push removes it, "
            "but anyone may have read its targets and completion code. Make a new study."
        )
    return warnings


def unreachable_database_warning(url: str) -> str | None:
    """A warning if a Space could not reach this database. It never quotes the URL."""
    settings = connection_settings(url)
    hosts = str(settings.get("host", "")).split(",")
    ports = str(settings.get("port", "")).split(",")
    if all(_is_local(host) for host in hosts):
        cause = "names this machine or a private network, which a Space cannot reach"
    elif _OPEN_PORTS.isdisjoint(ports):
        cause = "names none of the ports that the Hub lets a Space reach: 80, 443 and 8080"
    else:
        return None
    return (
        f"{DATABASE_URL_VARIABLE} {cause}. The Space will not start without its database. Give an "
        "address that it can reach, or unset the variable and use --store."
    )


def _is_local(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        is_socket_folder = host.startswith("/")
        return host in ("", "localhost") or is_socket_folder


def others_work(contents: Contents, space: str) -> list[str]:
    """What a push would destroy that no earlier push made, in sentences."""
    at_risk = []
    existing = _look_up(space, "space")
    if existing:
        looks_like_ours = SETTINGS_NAME in existing.files or existing.files <= _FILES_OF_A_NEW_SPACE
        if not looks_like_ours or not _has_our_history(space, "space"):
            at_risk.append(f"The Space {space} holds work that cirplant did not upload.")
    if contents.private_data:
        dataset = _look_up(contents.private_data, "dataset")
        top_names = {name.partition("/")[0] for name in dataset.files} if dataset else set()
        replaced = sorted(top_names.intersection(DATA_FOLDERS))
        if replaced and not _has_our_history(contents.private_data, "dataset"):
            folders = " and ".join(f"{name}/" for name in replaced)
            at_risk.append(f"{folders} in the dataset {contents.private_data} may hold other work.")
    return at_risk


# The upload.


def push_space(
    contents: Contents, built: Built, space: str, *, public: bool, hardware: str | None = None
) -> list[str]:
    """Upload the Space and erase earlier pushes. Returns notes for the owner."""
    check_limits(built.space, built.data)
    secrets = {"CIRPLANT_SECRET": researcher_secret(), DATABASE_URL_VARIABLE: database_url()}
    notes = []

    # The Space comes first, so that a refusal does not wait for the pictures to be uploaded.
    existed = _look_up(space, "space") is not None
    if not existed:
        chosen = _create_space(space, hardware, public=public)
        fell_back = chosen == _ZERO_GPU and not hardware
        reason = ", the kind that this account may use" if fell_back else ""
        notes.append(f"Created on {chosen} hardware{reason}.")
    elif hardware:
        from huggingface_hub import SpaceHardware

        with _hub(f"move {space} to {hardware}") as api:
            api.request_space_hardware(space, SpaceHardware(hardware))
        notes.append(f"Moved to {hardware} hardware.")

    if contents.private_data and built.data:
        with _hub(f"upload {contents.private_data}") as api:
            api.create_repo(contents.private_data, repo_type="dataset", private=True, exist_ok=True)
            api.upload_folder(
                repo_id=contents.private_data,
                repo_type="dataset",
                folder_path=built.data,
                delete_patterns=[f"{name}/*" for name in DATA_FOLDERS],
                commit_message=COMMIT_TITLE,
            )
    with _hub(f"upload {space}") as api:
        for name, value in secrets.items():
            if value:
                api.add_space_secret(space, name, value)
        api.upload_folder(
            repo_id=space,
            repo_type="space",
            folder_path=built.space,
            ignore_patterns=[".*"],
            delete_patterns="*",
            commit_message=COMMIT_TITLE,
        )
        notes.append(f"Uploaded: {api.endpoint}/spaces/{space}")
    if existed:
        notes += _erase_history(space)
    return notes + _next_steps(contents, space)


def _create_space(space: str, hardware: str | None, *, public: bool) -> str:
    """Returns its hardware. Unless told, it tries the two that cost nothing by the hour.

    A paid plan has both, and a free account only ZeroGPU. Plans differ for organisations and change
    without notice, so the Hub's answer decides, and not a rule of ours.
    """
    from huggingface_hub import SpaceHardware
    from huggingface_hub.errors import HfHubHTTPError

    candidates = [hardware] if hardware else [_BASIC, _ZERO_GPU]
    refusals = []
    with _hub(f"create the Space {space}") as api:
        for candidate in candidates:
            try:
                api.create_repo(
                    space,
                    repo_type="space",
                    space_sdk="gradio",
                    space_hardware=SpaceHardware(candidate),
                    private=not public,
                )
            except HfHubHTTPError as error:
                if _status_of(error) not in _NOT_IN_THE_PLAN:
                    raise
                refusals.append(f"  On {candidate}: {_reason_of(error)}")
            else:
                return candidate
    if _ZERO_GPU in candidates:
        remedy = (
            "A free account may have two ZeroGPU Spaces under its own name, once it is verified "
            "and 30 days old. Push to one that you have, delete one, or change the plan. The token "
            "must be one that may write."
        )
    else:
        remedy = "Leave out --hardware, to get a kind that the account may use."
    raise CirplantError("\n".join([f"Cannot create the Space {space}.", *refusals, remedy]))


def _erase_history(space: str) -> list[str]:
    """Squash the history, where readers could find a study's targets or a removed photo.

    Returns a warning if other branches, tags or pull requests still hold the earlier files.
    """
    remedy = "The new files are there. Keep the Space private, and run the command again."
    with _hub(f"erase the earlier files of {space} from its history", remedy) as api:
        api.super_squash_history(space, repo_type="space", commit_message=COMMIT_TITLE)
    other_refs = []
    with suppress(CirplantError), _hub(f"look up {space}") as api:  # Only for advice.
        refs = api.list_repo_refs(space, repo_type="space", include_pull_requests=True)
        all_refs = [*refs.branches, *refs.tags, *(refs.pull_requests or [])]
        other_refs = [each.ref for each in all_refs if each.ref != "refs/heads/main"]
    if not other_refs:
        return []
    return [f"WARNING: earlier files can still be read in {', '.join(other_refs)}. Delete those."]


def _next_steps(contents: Contents, space: str) -> list[str]:
    notes = []
    if contents.study:
        # The Space's own address, since the Hub's page of it can only show the front page.
        pushed = _look_up(space, "space")
        if pushed and pushed.host:
            query = f"?study={quote(contents.study.name)}"
            notes.append(f"Participants: {pushed.host}/judge{query}")
            notes.append(f"Researcher:   {pushed.host}/results{query}")
        notes.append(f"The researcher's secret for its Results page: {researcher_secret()}")
    store_dataset = hub_repository(contents.store) if contents.store else None
    datasets = [name for name in (contents.private_data, store_dataset) if name]
    if datasets:
        notes.append(f"Give the Space a secret HF_TOKEN with access to: {', '.join(datasets)}")
    if contents.store and not contents.uses_database:
        notes.append(f"The study takes no answers until the Space can write to {contents.store}.")
    return notes
