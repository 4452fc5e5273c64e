"""Finding a model or a dataset in a folder, in the download cache or on the Hugging Face Hub."""

import os
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..errors import CirplantError, first_line
from ..progress import Progress, preparing
from .files import cache, content_hash, make_folder, read_json, write_json

DATASET_PREFIX = "hf://datasets/"
COMMIT_TITLE = "Upload with cirplant"
_FIRST_COMMIT = "initial commit"  # The Hub makes this one with every repository.
_SMALL_FILES = ["config.json", "*_config.json", "token*.json", "special_tokens_map.json"]
_SMALL_FILES += ["vocab.*", "merges.txt", "*.model", "*.index.json", "cirplant.json"]
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")
_REFUSALS = {
    401: "The Hub does not know that name, or wants you to log in with `hf auth login`.",
    403: "The Hub, or a proxy, refused access. Accept any terms on its page, and check HF_TOKEN.",
    404: "The Hub does not know that name, or it is private.",
    429: "The Hub has had too many requests from here. Wait a few minutes, or set HF_TOKEN.",
}


def trimmed(name: str) -> str:
    """A name without the spaces that come with pasting, unless a path really has them."""
    return name if os.path.exists(os.path.expanduser(name)) else name.strip()


def server_message(error: BaseException) -> str:
    return " ".join((getattr(error, "server_message", None) or "").split())


def explain_hub_error(error: BaseException) -> str:
    """Why a request to the Hub failed, in whole sentences."""
    cause: BaseException | None = error
    while cause:  # The client wraps a refusal in an error about its cache.
        if status := getattr(getattr(cause, "response", None), "status_code", None):
            otherwise = "The Hub could not answer. Try again later."
            quoted = f" It says: “{said}”" if (said := server_message(cause)) else ""
            return f"(HTTP {status}) {_REFUSALS.get(status, otherwise)}{quoted}"
        cause = cause.__cause__
    if isinstance(error, OSError) and error.filename:
        return f"Cannot write {error.filename}: {error.strerror}."
    return f"{first_line(error).rstrip('.')}."


def has_only_our_commits(repository: str, kind: str, other_titles: Collection[str] = ()) -> bool:
    """Whether cirplant made its whole history, so that erasing that loses nobody's work."""
    from huggingface_hub import HfApi

    ours = {COMMIT_TITLE, _FIRST_COMMIT, *other_titles}
    commits = HfApi().list_repo_commits(repository, repo_type=kind)
    # A large upload is split into commits whose titles end in " (part 2)" and so on.
    return all(commit.title.partition(" (part ")[0] in ours for commit in commits)


def weight_files(folder: Path) -> list[Path]:
    return next((found for kind in _WEIGHTS if (found := sorted(folder.glob(kind)))), [])


def _receipt(name: str, weights: bool) -> Path:
    """Written only after a whole download, so that an interrupted one is taken up again."""
    return cache() / "downloads" / content_hash(f"{name} {weights}".encode())


def local_folder(name: str, *, weights: bool = True) -> Path | None:
    if os.path.isdir(folder := Path(os.path.expanduser(name))):
        return folder
    with suppress(CirplantError):
        if os.path.isdir(folder := Path(read_json(_receipt(name, weights), str))):
            return folder
    return None


def model_folder(name: str, *, weights: bool = True) -> Path:
    """A folder with the model's files. One that is already here costs no network request."""
    if not (name := trimmed(name)):
        raise CirplantError("The model's name is empty. Give its Hub name or its folder.")
    if folder := local_folder(name, weights=weights):
        return folder
    try:
        folder = _download(name, weights)
    except Exception as error:  # The Hub client raises types of its own and of its HTTP library.
        raise CirplantError(
            f"Cannot get the model {name!r}: {explain_hub_error(error)} Check the name and your "
            "connection, or copy the model's files to a folder and give that folder instead."
        ) from error
    with suppress(CirplantError):  # Without a receipt, the next start merely asks the Hub again.
        write_json(_receipt(name, weights), str(folder))
    return folder


def _download(name: str, weights: bool) -> Path:
    from huggingface_hub import errors, get_cached_repo_tree, snapshot_download

    def fetch(**options: Any) -> Path:
        for patterns in [[*_SMALL_FILES, kind] for kind in _WEIGHTS] if weights else [_SMALL_FILES]:
            folder = Path(snapshot_download(name, allow_patterns=patterns, **options))
            if not weights or weight_files(folder):
                return folder
        raise FileNotFoundError("Its weights are not there.")

    # The Hub's cache first: on a network that drops packets, asking would wait for a timeout.
    with suppress(FileNotFoundError, errors.CachedRepoTreeNotFoundError):
        # Raises if the list of files is not cached; half a model could then pass for whole.
        get_cached_repo_tree(name)
        return fetch(local_files_only=True)
    with _counted(f"Downloading {name}") as bar:
        return fetch(tqdm_class=bar)


@contextmanager
def _counted(stage: str) -> Iterator[type]:
    """A bar for the Hub's client that also tells `preparation` how many megabytes have come."""
    from huggingface_hub.utils import are_progress_bars_disabled  # type: ignore[attr-defined]
    from tqdm.auto import tqdm

    began = time.monotonic()
    # The client may count bytes twice, as received and as written. Whichever is ahead is shown.
    counts: dict[int, tuple[int, int]] = {}

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            # None hides it except in a terminal. A hidden bar keeps no count of its own.
            options["disable"] = are_progress_bars_disabled() or None
            super().__init__(*arguments, **options)
            self._counts_bytes, self._bytes = options.get("unit") == "B", 0

        def update(self, n: float | None = 1) -> Any:
            if self._counts_bytes and n and self.total:
                self._bytes += int(n)
                counts[id(self)] = min(self._bytes, self.total), self.total
                (done, total), seconds = max(counts.values()), time.monotonic() - began
                left = seconds * (total - done) / done if seconds > 3 and done else None
                report(Progress(stage, done // 10**6, total // 10**6, left))
            return super().update(n)

    with preparing(stage) as report:
        yield Bar


def _delete_what_was_removed(repository: str, copy: Path) -> None:
    """The Hub's client adds and replaces files in a local copy, but never deletes one."""
    from huggingface_hub import HfApi

    if not copy.is_dir():
        return
    try:
        upstream = HfApi().list_repo_files(repository, repo_type="dataset")
    except Exception:  # Of the client's own types. With no connection, the copy serves as it is.
        return
    # A Mac's disk may spell a name otherwise than the Hub does, but finds the same file by it.
    kept = {_inode(copy / name) for name in upstream}
    client_records = copy / ".cache"
    for path in list(copy.rglob("*")):
        if path.is_file() and not path.is_relative_to(client_records) and _inode(path) not in kept:
            path.unlink(missing_ok=True)


def _inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except OSError:
        return None


def dataset_folder(address: str) -> Path:
    """An up-to-date local copy of `hf://datasets/OWNER/NAME[/FOLDER]`."""
    from huggingface_hub import snapshot_download

    parts = address.removeprefix(DATASET_PREFIX).strip("/").split("/")
    repository, inside = "/".join(parts[:2]), "/".join(parts[2:])
    copy = cache() / "hub" / content_hash(repository.encode()) / repository.replace("/", "--")
    make_folder(copy.parent)
    _delete_what_was_removed(repository, copy)
    try:
        patterns = [f"{inside}/*"] if inside else None
        with _counted("Downloading the pictures") as bar:
            snapshot_download(
                repository,
                repo_type="dataset",
                local_dir=copy,
                allow_patterns=patterns,
                tqdm_class=bar,
            )
    except Exception as error:
        raise CirplantError(
            f"Cannot get the dataset {repository!r}: {explain_hub_error(error)} Check the name "
            "and your connection; a private dataset needs HF_TOKEN."
        ) from error
    return copy / inside
