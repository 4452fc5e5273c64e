"""Stores: places for a study's answers that outlive a Space's disk.

A store is a mounted bucket, or a private dataset on the Hub.
"""

import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from ..errors import CirplantError
from ..storage import COMMIT_TITLE, DATASET_PREFIX, has_only_our_commits

_TIMEOUT_SECONDS = 30
# Stores that earlier versions wrote have commits with these titles.
_EARLIER_TITLES = ("Copy", "Super-squash branch 'main' using huggingface_hub")


class Store(Protocol):
    """Holds one study's files. A file is written once, and later deleted; never changed."""

    usual_seconds: float  # The time between copies, when no participant is waiting for one.
    least_seconds: float  # The least average time between copies, however many are waiting.

    def names(self) -> list[str]:
        """The names of the study's files. Call this before `replace`."""

    def read(self, name: str) -> bytes: ...

    def replace(self, new: Mapping[str, bytes], old: Sequence[str]) -> None:
        """Write the `new` files, and delete the `old` ones only if that succeeds."""

    def history_is_ours(self) -> bool:
        """Whether erasing the history would destroy nothing but cirplant's own earlier copies."""

    def erase_history(self) -> None:
        """Make the deleted files unreadable for good."""


class FolderStore:
    """A store in a mounted bucket, which may lack locks, renames, appends and memory maps."""

    usual_seconds = 5.0
    least_seconds = 0.5

    def __init__(self, root: Path, study: str) -> None:
        self._root = root
        self._folder = root / study

    def names(self) -> list[str]:
        # Do not create it: without the mount, it would be on the disk that gets wiped.
        if not self._root.is_dir():
            raise CirplantError(
                f"{self._root} does not exist. Mount the bucket there, or make the folder."
            )
        return os.listdir(self._folder) if self._folder.is_dir() else []

    def read(self, name: str) -> bytes:
        return (self._folder / name).read_bytes()

    def replace(self, new: Mapping[str, bytes], old: Sequence[str]) -> None:
        self._folder.mkdir(exist_ok=True)
        for name, content in new.items():
            with (self._folder / name).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if self.read(name) != content:
                raise CirplantError(f"{self._folder / name} did not read back as it was written.")
        for name in old:
            (self._folder / name).unlink(missing_ok=True)

    def history_is_ours(self) -> bool:
        return True

    def erase_history(self) -> None:
        """Do nothing, since a folder keeps no history."""


class HubStore:
    """A store in a private dataset on the Hub, which is created at the first write."""

    usual_seconds = 60.0
    least_seconds = 30.0  # The Hub limits commits by the hour.

    def __init__(self, repository: str, study: str) -> None:
        from huggingface_hub import HfApi

        self._api = HfApi()
        self._repository = repository
        self._prefix = f"{study}/"
        self._exists = False

    def names(self) -> list[str]:
        from huggingface_hub import get_session
        from huggingface_hub.errors import RepositoryNotFoundError

        # The client's commits take no timeout, and one that hung would stop the copying for good.
        get_session().timeout = _TIMEOUT_SECONDS
        try:
            info = self._api.dataset_info(self._repository, timeout=_TIMEOUT_SECONDS)
        except RepositoryNotFoundError:
            self._exists = False
            return []
        if not info.private:
            raise CirplantError(f"The dataset {self._repository} is public. Make it private.")
        self._exists = True
        paths = [file.rfilename for file in info.siblings or []]
        return [path.removeprefix(self._prefix) for path in paths if path.startswith(self._prefix)]

    def read(self, name: str) -> bytes:
        # Not into the shared cache, where a withdrawn participant's answers would linger.
        with tempfile.TemporaryDirectory() as folder:
            path = self._api.hf_hub_download(
                self._repository, self._prefix + name, repo_type="dataset", local_dir=folder
            )
            return Path(path).read_bytes()

    def replace(self, new: Mapping[str, bytes], old: Sequence[str]) -> None:
        from huggingface_hub import CommitOperationAdd, CommitOperationDelete

        if not self._exists:
            self._api.create_repo(self._repository, repo_type="dataset", private=True)
        added = [CommitOperationAdd(self._prefix + name, data) for name, data in new.items()]
        deleted = [CommitOperationDelete(self._prefix + name) for name in old]
        self._api.create_commit(
            self._repository, [*added, *deleted], commit_message=COMMIT_TITLE, repo_type="dataset"
        )

    def history_is_ours(self) -> bool:
        return has_only_our_commits(self._repository, "dataset", _EARLIER_TITLES)

    def erase_history(self) -> None:
        self._api.super_squash_history(
            self._repository, repo_type="dataset", commit_message=COMMIT_TITLE
        )


def hub_repository(address: str) -> str | None:
    """The `OWNER/NAME` of a store on the Hub, or None if the address is a folder.

    `hf://datasets/OWNER/NAME` is on the Hub, and so is `OWNER/NAME` unless such a folder exists.
    """
    if not address.startswith(DATASET_PREFIX) and os.path.isdir(address):
        return None
    name = address.removeprefix(DATASET_PREFIX)
    return name if re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name) else None


def absolute_address(address: str) -> str:
    """A folder's path that means the same from any working directory. A Hub name is unchanged."""
    if hub_repository(address) or address.startswith("/"):  # Windows would add a drive to /data.
        return address
    return os.path.abspath(os.path.expanduser(address))


def open_store(address: str, study: str) -> Store:
    """The part of the store at `address` that belongs to the study with this name."""
    repository = hub_repository(address)
    if repository:
        return HubStore(repository, study)
    return FolderStore(Path(address), study)
