"""Text -> a model's token ids."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from .libraries import quiet_transformers

PIECES_NAME = "tokenizer.model"


class Tokenizer(Protocol):
    def padded(self, texts: Sequence[str], length: int) -> np.ndarray:
        """Token ids as [texts, length], cut or padded to that length."""

    def count(self, text: str) -> int:
        """How many tokens the whole text takes."""


class AnyTokenizer:
    """The model's own tokenizer, through transformers."""

    def __init__(self, folder: Path) -> None:
        with quiet_transformers() as transformers:
            self._encode = transformers.AutoTokenizer.from_pretrained(
                folder, trust_remote_code=False
            )

    def padded(self, texts: Sequence[str], length: int) -> np.ndarray:
        options = {"padding": "max_length", "truncation": True, "return_tensors": "np"}
        return np.asarray(self._encode(list(texts), max_length=length, **options)["input_ids"])

    def count(self, text: str) -> int:
        return len(self._encode(text, verbose=False)["input_ids"])


class Siglip2Tokenizer:
    """The same ids from SentencePiece, which spares the seconds that importing torch would take."""

    def __init__(self, folder: Path) -> None:
        from sentencepiece import SentencePieceProcessor

        self._pieces = SentencePieceProcessor(model_proto=(folder / PIECES_NAME).read_bytes())

    def padded(self, texts: Sequence[str], length: int) -> np.ndarray:
        tokens = np.full((len(texts), length), self._pieces.pad_id())
        for row, text in zip(tokens, texts, strict=True):
            ids = [*self._pieces.encode(text)[: length - 1], self._pieces.eos_id()]
            row[: len(ids)] = ids
        return tokens

    def count(self, text: str) -> int:
        return len(self._pieces.encode(text)) + 1
