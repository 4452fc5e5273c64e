"""Finding a model or a dataset in a folder, in the download cache or on the Hugging Face Hub."""

from pathlib import Path

from .errors import CirplantError, first_line
from .storage import cache, content_hash, read_json, write_json

DATASET_PREFIX = "hf://datasets/"
_SMALL_FILES = ["config.json", "*_config.json", "token*.json", "special_tokens_map.json"]
_SMALL_FILES += ["vocab.*", "merges.txt", "*.model", "*.index.json", "cirplant.json"]
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")


def weight_files(folder: Path) -> list[Path]:
    return next((found for kind in _WEIGHTS if (found := sorted(folder.glob(kind)))), [])


def model_folder(name: str, *, weights: bool = True) -> Path:
    """A folder with the model's files. One that is already here costs no network request."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    # Written only after a whole download, so that an interrupted one is taken up again.
    receipt = cache() / "downloads" / content_hash(f"{name} {weights}".encode())
    if receipt.is_file() and (folder := Path(read_json(receipt))).is_dir():
        return folder
    try:
        folder = _download(name, weights)
    except Exception as error:  # The Hub client raises types of its own and of its HTTP library.
        raise CirplantError(
            f"Cannot get the model {name!r}: {first_line(error)} Check the name and your "
            "connection, or copy the model's files to a folder and give that folder instead."
        ) from error
    write_json(receipt, str(folder))
    return folder


def _download(name: str, weights: bool) -> Path:
    from huggingface_hub import snapshot_download

    if not weights:
        return Path(snapshot_download(name, allow_patterns=_SMALL_FILES))
    for kind in _WEIGHTS:
        folder = Path(snapshot_download(name, allow_patterns=[*_SMALL_FILES, kind]))
        if weight_files(folder):
            return folder
    raise FileNotFoundError("Its weights are not there.")


def dataset_folder(address: str) -> Path:
    """An up-to-date local copy of `hf://datasets/OWNER/NAME[/FOLDER]`."""
    from huggingface_hub import snapshot_download

    parts = address.removeprefix(DATASET_PREFIX).strip("/").split("/")
    repository, inside = "/".join(parts[:2]), "/".join(parts[2:])
    copy = cache() / "hub" / content_hash(repository.encode()) / repository.replace("/", "--")
    try:
        patterns = [f"{inside}/*"] if inside else None
        snapshot_download(repository, repo_type="dataset", local_dir=copy, allow_patterns=patterns)
    except Exception as error:
        raise CirplantError(
            f"Cannot get the dataset {repository!r}: {first_line(error)} Check the name and your "
            "connection; a private dataset needs HF_TOKEN."
        ) from error
    return copy / inside
