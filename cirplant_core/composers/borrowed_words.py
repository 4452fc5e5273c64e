"""Small checkpoints, which borrow their tokenizer and embeddings from a BERT on the Hub.

Training never changes those, and they are three quarters of a taught CIRPLANT's weights.
"""

import json
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from ..errors import CirplantError, first_line
from ..storage import (
    atomic_write,
    content_hash,
    explain_hub_error,
    make_folder,
    model_folder,
    read_json,
    write_json,
)
from .config import CONFIG_NAME, WEIGHTS_NAME, BorrowedWords
from .networks import Network

_OUR_PREFIX = "bert."
_EMBEDDINGS = (
    "embeddings.word_embeddings.weight",
    "embeddings.position_embeddings.weight",
    "embeddings.token_type_embeddings.weight",
    "embeddings.LayerNorm.weight",
    "embeddings.LayerNorm.bias",
)


def save_borrowing(network: Network, lender: str, folder: Path) -> None:
    """Write a checkpoint in 16 bits, without the embeddings that it took from the BERT `lender`."""
    lender_folder = model_folder(lender)
    borrowed = read_embeddings(lender_folder)
    own = {
        name: values.half().cpu().contiguous()
        for name, values in network.state_dict().items()
        if name not in borrowed
    }
    with atomic_write(make_folder(folder) / WEIGHTS_NAME) as draft:
        save_file(own, draft)
    words = BorrowedWords(model=lender, hash=_hash_words(lender_folder))
    config = network.config.model_copy(update={"borrowed_words": words})
    write_json(folder / CONFIG_NAME, config.model_dump(), indent=2)


def fetch_lender(words: BorrowedWords) -> Path:
    """The folder of the BERT that lends these words. It must still have the very same."""
    try:
        folder = model_folder(words.model)
    except CirplantError as error:
        reason = explain_hub_error(error.__cause__ or error)
        raise CirplantError(
            f"This CIRPLANT needs {words.model} from the Hugging Face Hub, once, and cannot get "
            f"it: {reason} Check your connection, or choose another composer."
        ) from error
    if _hash_words(folder) != words.hash:
        raise CirplantError(
            f"The words of {words.model} in {folder} are not those that this CIRPLANT was trained "
            "with. Delete that folder to fetch it again, or train your own with `cirplant learn`."
        )
    return folder


def read_embeddings(folder: Path) -> dict[str, Tensor]:
    """The embeddings of the BERT in `folder`, under the names that our networks give them."""
    try:
        with safe_open(folder / WEIGHTS_NAME, "pt") as file:
            return {_OUR_PREFIX + name: file.get_tensor(name) for name in _EMBEDDINGS}
    except (OSError, SafetensorError) as error:
        raise CirplantError(
            f"Cannot read the BERT in {folder}: {first_line(error)} Delete it to fetch it again."
        ) from error


def _hash_words(folder: Path) -> str:
    vocabulary = read_json(folder / "tokenizer.json")["model"]["vocab"]
    parts = [json.dumps(vocabulary, sort_keys=True).encode()]
    parts += [values.numpy().tobytes() for values in read_embeddings(folder).values()]
    return content_hash(b"".join(parts))
