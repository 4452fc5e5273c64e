"""Encodes the phrases whose vectors ship for the default encoder: `python -m tools.phrases`."""

from functools import partial

from cirplant_core.composers.relative import vocabulary as stock
from cirplant_core.encoders import open_text_image_encoder, picture_text
from cirplant_core.encoders.clip import DEFAULT_MODEL
from cirplant_core.encoders.phrase_store import file_name, write_vectors
from cirplant_core.ranking.phrases import vocabulary as suggested


def main() -> None:
    encoder = open_text_image_encoder(DEFAULT_MODEL)
    for folder, phrases, encode in (
        (stock.SHIPPED, stock.PHRASES, partial(encoder.encode_texts, stock.PHRASES)),
        (
            picture_text.SHIPPED,
            picture_text.PHRASES,
            partial(encoder.encode_texts, picture_text.PHRASES),
        ),
        (suggested.SHIPPED, suggested.prompts(), partial(suggested.encoded, encoder)),
    ):
        # The name follows the encoder and the phrases, so a file of this name is up to date.
        if not (path := folder / file_name(encoder, phrases)).exists():
            for outdated in folder.glob("phrases-*"):
                outdated.unlink()
            write_vectors(path, encode())
            path.chmod(0o644)


if __name__ == "__main__":
    main()
