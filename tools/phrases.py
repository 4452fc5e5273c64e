"""Encodes the phrases whose vectors ship for the default encoder: `python -m tools.phrases`."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from cirplant_core.composers.relative import vocabulary as stock
from cirplant_core.encoders import TextImageEncoder, open_text_image_encoder, picture_text
from cirplant_core.encoders.clip import DEFAULT_MODEL
from cirplant_core.encoders.phrase_store import file_name, write_vectors
from cirplant_core.ranking.phrases import vocabulary as suggested


def update_vectors(
    encoder: TextImageEncoder,
    folder: Path,
    phrases: Sequence[str],
    encode: Callable[[], np.ndarray],
) -> None:
    """Replace the folder's file of vectors, unless it is up to date."""
    # The file is named after the encoder and the phrases, so one of this name is up to date.
    path = folder / file_name(encoder, phrases)
    if path.exists():
        return
    for outdated in folder.glob("phrases-*"):
        outdated.unlink()
    write_vectors(path, encode())
    path.chmod(0o644)


def main() -> None:
    encoder = open_text_image_encoder(DEFAULT_MODEL)
    encode_stock = partial(encoder.encode_texts, stock.PHRASES)
    update_vectors(encoder, stock.SHIPPED, stock.PHRASES, encode_stock)
    encode_picture_text = partial(encoder.encode_texts, picture_text.PHRASES)
    update_vectors(encoder, picture_text.SHIPPED, picture_text.PHRASES, encode_picture_text)
    encode_suggested = partial(suggested.encoded, encoder)
    update_vectors(encoder, suggested.SHIPPED, suggested.prompts(), encode_suggested)


if __name__ == "__main__":
    main()
