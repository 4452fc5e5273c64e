"""Uploading a built Space, its data and its secrets."""

from contextlib import suppress
from urllib.parse import quote

from cirplant_core import CirplantError
from cirplant_core.storage.database.address import VARIABLE as DATABASE_VARIABLE
from cirplant_core.storage.downloads import COMMIT_TITLE
from cirplant_core.storage.files import database_url
from cirplant_core.study.replication.stores import hub_repository

from ..web.secret import researcher_secret
from .build import Built, Contents
from .checks import check_visibility
from .client import hub, look_up
from .hardware import ZERO_GPU, create_space
from .hub_limits import check_limits
from .out_folder import DATA_FOLDERS

__all__ = ["check_visibility", "push_space"]


def push_space(
    contents: Contents, built: Built, space: str, *, public: bool, hardware: str | None = None
) -> list[str]:
    """Returns what the owner should know. Nothing of an earlier push stays, even as history."""
    check_limits(built.space, built.data)
    secrets = {"CIRPLANT_SECRET": researcher_secret(), DATABASE_VARIABLE: database_url()}
    notes = []
    # The Space comes first, so that a refusal does not wait for the pictures to be uploaded.
    if not (existing := look_up(space, "space")):
        chosen = create_space(space, hardware, public=public)
        why = ", the kind that this account may use" if chosen == ZERO_GPU and not hardware else ""
        notes.append(f"Created on {chosen} hardware{why}.")
    elif hardware:
        with hub(f"move {space} to {hardware}") as api:
            api.request_space_hardware(space, hardware)
        notes.append(f"Moved to {hardware} hardware.")
    if contents.private_data:
        with hub(f"upload {contents.private_data}") as api:
            dataset = {"repo_id": contents.private_data, "repo_type": "dataset"}
            api.create_repo(**dataset, private=True, exist_ok=True)
            api.upload_folder(
                **dataset,
                folder_path=built.data,
                delete_patterns=[f"{name}/*" for name in DATA_FOLDERS],
                commit_message=COMMIT_TITLE,
            )
    with hub(f"upload {space}") as api:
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
    if existing:
        notes += _erase_history(space)
    return notes + _next_steps(contents, space)


def _erase_history(space: str) -> list[str]:
    """Whoever may read a Space may read its old commits: a study's targets, a photo taken out."""
    remedy = "The new files are there. Keep the Space private, and run the command again."
    with hub(f"erase the earlier files of {space} from its history", remedy) as api:
        api.super_squash_history(space, repo_type="space", commit_message=COMMIT_TITLE)
    others = []
    with suppress(CirplantError), hub(f"look up {space}") as api:  # Only for advice.
        refs = api.list_repo_refs(space, repo_type="space", include_pull_requests=True)
        found = (*refs.branches, *refs.tags, *refs.pull_requests)
        others = [each.ref for each in found if each.ref != "refs/heads/main"]
    if not others:
        return []
    return [f"WARNING: earlier files can still be read in {', '.join(others)}. Delete those."]


def _next_steps(contents: Contents, space: str) -> list[str]:
    notes = []
    if contents.study:
        # The Space's own address, since the Hub's page of it can only show the front page.
        if host := look_up(space, "space").host:
            study = f"?study={quote(contents.study.name)}"
            notes += [f"Participants: {host}/judge{study}", f"Researcher:   {host}/results{study}"]
        notes.append(f"The researcher's secret for its Results page: {researcher_secret()}")
    mirrored = contents.store and hub_repository(contents.store)
    if needed := list(filter(None, [contents.private_data, mirrored])):
        notes.append(f"Give the Space a secret HF_TOKEN with access to: {', '.join(needed)}")
    if contents.store and not contents.uses_database:
        notes.append(f"The study takes no answers until the Space can write to {contents.store}.")
    return notes
