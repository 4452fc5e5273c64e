"""Models and datasets, from a folder, the download cache or the Hugging Face Hub.

The Hub's client is slow to import, so each function imports it only when it is needed.
"""

import os
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import CirplantError, first_line
from ..progress import Progress, preparing
from .files import content_hash, make_folder, read_json, write_json
from .home import cache_folder

DATASET_PREFIX = "hf://datasets/"
COMMIT_TITLE = "Upload with cirplant"

_FIRST_COMMIT_TITLE = "initial commit"  # The Hub makes this one with every repository.
_SMALL_FILES = [
    "config.json",
    "*_config.json",
    "token*.json",
    "special_tokens_map.json",
    "vocab.*",
    "merges.txt",
    "*.model",
    "*.index.json",
    "cirplant.json",
]
_WEIGHT_PATTERNS = ("model*.safetensors", "pytorch_model*.bin")  # The preferred one is first.
_REFUSALS = {
    401: "The Hub does not know that name, or wants you to log in with `hf auth login`.",
    403: "The Hub, or a proxy, refused access. Accept any terms on its page, and check HF_TOKEN.",
    404: "The Hub does not know that name, or it is private.",
    429: "The Hub has had too many requests from here. Wait a few minutes, or set HF_TOKEN.",
}
_MEGABYTE = 10**6
_SECONDS_BEFORE_ESTIMATE = 3


def trim_name(name: str) -> str:
    """Return a name without the spaces that come with pasting, unless a path really has them."""
    if os.path.exists(os.path.expanduser(name)):
        return name
    return name.strip()


def hub_message(error: BaseException) -> str:
    """Return what the Hub itself said about a failed request, on one line. It may be empty."""
    message = getattr(error, "server_message", None) or ""
    return " ".join(message.split())


def explain_hub_error(error: BaseException) -> str:
    """Return why a request to the Hub failed, in whole sentences."""
    cause: BaseException | None = error
    while cause:  # The client wraps a refusal in an error about its cache.
        response = getattr(cause, "response", None)
        status = getattr(response, "status_code", None)
        if status:
            meaning = _REFUSALS.get(status, "The Hub could not answer. Try again later.")
            message = hub_message(cause)
            quotation = f" It says: “{message}”" if message else ""
            return f"(HTTP {status}) {meaning}{quotation}"
        cause = cause.__cause__
    if isinstance(error, OSError) and error.filename:
        return f"Cannot write {error.filename}: {error.strerror}."
    return f"{first_line(error).rstrip('.')}."


def has_only_our_commits(repository: str, kind: str, other_titles: Collection[str] = ()) -> bool:
    """Whether cirplant made a repository's whole history, so that erasing it loses nobody's work.

    `kind` is the Hub's type of repository. Commits with `other_titles` also count as ours.
    """
    from huggingface_hub import HfApi

    our_titles = {COMMIT_TITLE, _FIRST_COMMIT_TITLE, *other_titles}
    commits = HfApi().list_repo_commits(repository, repo_type=kind)
    # A large upload is split into commits whose titles end in " (part 2)" and so on.
    titles = {commit.title.partition(" (part ")[0] for commit in commits}
    return titles <= our_titles


def weight_files(folder: Path) -> list[Path]:
    """Return a model's weight files: its safetensors if it has any, or else its PyTorch files."""
    for pattern in _WEIGHT_PATTERNS:
        files = sorted(folder.glob(pattern))
        if files:
            return files
    return []


def _receipt_path(name: str, weights: bool) -> Path:
    """A receipt is written only after a whole download, so that an interrupted one is resumed."""
    return cache_folder() / "downloads" / content_hash(f"{name} {weights}".encode())


def local_folder(name: str, *, weights: bool = True) -> Path | None:
    """Return a model's folder if `name` is a folder, or if the model was downloaded before."""
    named = Path(os.path.expanduser(name))
    if os.path.isdir(named):
        return named
    try:
        downloaded = Path(read_json(_receipt_path(name, weights), str))
    except CirplantError:
        return None
    return downloaded if os.path.isdir(downloaded) else None


def model_folder(name: str, *, weights: bool = True) -> Path:
    """Return a folder with a model's files. One that is already here costs no network request.

    `name` is a folder or a Hub name. Without `weights`, only its settings and tokenizer are needed.
    """
    name = trim_name(name)
    if not name:
        raise CirplantError("The model's name is empty. Give its Hub name or its folder.")
    folder = local_folder(name, weights=weights)
    if folder:
        return folder
    try:
        folder = _download(name, weights)
    except Exception as error:  # The Hub client raises types of its own and of its HTTP library.
        raise CirplantError(
            f"Cannot get the model {name!r}: {explain_hub_error(error)} Check the name and your "
            "connection, or copy the model's files to a folder and give that folder instead."
        ) from error
    with suppress(CirplantError):  # Without a receipt, the next start merely asks the Hub again.
        write_json(_receipt_path(name, weights), str(folder))
    return folder


def _download(name: str, weights: bool) -> Path:
    from huggingface_hub import errors, get_cached_repo_tree

    # The Hub's cache first: on a network that drops packets, asking would wait for a timeout.
    with suppress(FileNotFoundError, errors.CachedRepoTreeNotFoundError):
        # Raises if the list of files is not cached; half a model could then pass for whole.
        get_cached_repo_tree(name)
        return _fetch_model(name, weights, local_files_only=True)
    with _progress_bar(f"Downloading {name}") as bar:
        return _fetch_model(name, weights, tqdm_class=bar)


def _fetch_model(name: str, weights: bool, **options: Any) -> Path:
    """Fetch the small files, and the weights in only one format. `options` are the client's."""
    from huggingface_hub import snapshot_download

    if not weights:
        return Path(snapshot_download(name, allow_patterns=_SMALL_FILES, **options))
    for pattern in _WEIGHT_PATTERNS:
        folder = Path(snapshot_download(name, allow_patterns=[*_SMALL_FILES, pattern], **options))
        if weight_files(folder):
            return folder
    raise FileNotFoundError("Its weights are not there.")


class _ByteCount(NamedTuple):
    done: int
    total: int


@contextmanager
def _progress_bar(stage: str) -> Iterator[type]:
    """Yield a tqdm class for the Hub's client, which also reports the megabytes as our progress."""
    from huggingface_hub.utils import are_progress_bars_disabled  # type: ignore[attr-defined]
    from tqdm.auto import tqdm

    began = time.monotonic()
    counts_by_bar: dict[int, _ByteCount] = {}

    def current_progress() -> Progress:
        # The client may count bytes twice, as received and as written. Whichever is ahead is shown.
        count = max(counts_by_bar.values())
        seconds = time.monotonic() - began
        seconds_left = None
        if seconds > _SECONDS_BEFORE_ESTIMATE and count.done:
            seconds_left = seconds * (count.total - count.done) / count.done
        return Progress(stage, count.done // _MEGABYTE, count.total // _MEGABYTE, seconds_left)

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            # None hides the bar except in a terminal.
            options["disable"] = are_progress_bars_disabled() or None
            super().__init__(*arguments, **options)
            self._counts_bytes = options.get("unit") == "B"
            self._bytes = 0  # A hidden bar keeps no count of its own.

        def update(self, n: float | None = 1) -> Any:
            if self._counts_bytes and n and self.total:
                self._bytes += int(n)
                counts_by_bar[id(self)] = _ByteCount(min(self._bytes, self.total), self.total)
                report(current_progress())
            return super().update(n)

    with preparing(stage) as report:
        yield Bar


def dataset_folder(address: str) -> Path:
    """Return an up-to-date local copy of `hf://datasets/OWNER/NAME[/FOLDER]`."""
    from huggingface_hub import snapshot_download

    parts = address.removeprefix(DATASET_PREFIX).strip("/").split("/")
    repository = "/".join(parts[:2])
    subfolder = "/".join(parts[2:])
    parent = make_folder(cache_folder() / "hub" / content_hash(repository.encode()))
    copy = parent / repository.replace("/", "--")
    _delete_removed_files(repository, copy)
    try:
        with _progress_bar("Downloading the pictures") as bar:
            snapshot_download(
                repository,
                repo_type="dataset",
                local_dir=copy,
                allow_patterns=[f"{subfolder}/*"] if subfolder else None,
                tqdm_class=bar,
            )
    except Exception as error:
        raise CirplantError(
            f"Cannot get the dataset {repository!r}: {explain_hub_error(error)} Check the name "
            "and your connection; a private dataset needs HF_TOKEN."
        ) from error
    return copy / subfolder


def _delete_removed_files(repository: str, copy: Path) -> None:
    """The Hub's client adds and replaces files in a local copy, but never deletes one."""
    from huggingface_hub import HfApi

    if not copy.is_dir():
        return
    try:
        names_on_hub = HfApi().list_repo_files(repository, repo_type="dataset")
    except Exception:  # Of the client's own types. With no connection, the copy serves as it is.
        return
    # A Mac's disk may spell a name otherwise than the Hub does, but finds the same file by it.
    kept = {_inode(copy / name) for name in names_on_hub}
    client_records = copy / ".cache"
    for path in list(copy.rglob("*")):
        if path.is_file() and not path.is_relative_to(client_records) and _inode(path) not in kept:
            path.unlink(missing_ok=True)


def _inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except OSError:
        return None
