"""Which pictures show text, and what it says."""

import importlib.util
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from .base import TextImageEncoder
from .phrase_store import stored_vectors

SHIPPED = Path(__file__).parent
READING_SIDE = 1600
_WITH_TEXT = (
    "a screenshot", "a screenshot of a chat", "a screenshot of an email", "a screenshot of an app",
    "a web page", "a page of text", "a scanned document", "a letter", "an invoice", "a receipt",
    "a ticket", "a boarding pass", "a form", "a business card", "a menu", "a poster with text",
    "a handwritten note", "a whiteboard with writing", "a presentation slide", "a meme with text",
    "a close-up of a sign", "a street sign", "a plaque with an inscription", "a label with text",
)  # fmt: skip
_WITHOUT_TEXT = (
    "a photo", "a photo of a person", "a photo of a man", "a photo of a woman", "a photo of a dog",
    "a photo of people", "a photo of a crowd", "a photo of an animal", "a photo of a child",
    "a photo of a landscape", "a photo of a street", "a photo of a building", "a photo of a room",
    "a photo of food", "a photo of fruit", "a photo of groceries", "a photo of a plant",
    "a photo of a vehicle", "a photo of an object", "a photo of a sport", "a photo of water",
    "a photo of the sky", "a painting", "a 3d rendering",
)  # fmt: skip
PHRASES = (*_WITH_TEXT, *_WITHOUT_TEXT)
_LEAST_MARGIN = 0.01  # In cosines, between the best phrases of the two kinds.
# A scrolling screenshot is read in overlapping pieces, since the engine would shrink it to a blur.
_TALLEST_PIECE, _OVERLAP, _MOST_PIECES = 2.4, 0.1, 20  # The first two are in widths.
_LONGEST_TEXT = 20_000


def shows_text(encoder: TextImageEncoder, vectors: np.ndarray) -> np.ndarray:
    """For each picture's vector, whether it is of a screenshot, a document or a sign."""
    phrases = stored_vectors(encoder, PHRASES, SHIPPED, partial(encoder.encode_texts, PHRASES))
    with_text, without = np.split(vectors.astype(np.float32) @ phrases.T, [len(_WITH_TEXT)], 1)
    return np.asarray(with_text.max(axis=1) - without.max(axis=1) > _LEAST_MARGIN)


@cache
def _engine() -> Any:
    has_openvino = importlib.util.find_spec("openvino") is not None
    if has_openvino:
        from . import openvino_base  # noqa: F401  It imports OpenVINO without a usage report.
    from rapidocr import EngineType, RapidOCR

    runtime = EngineType.OPENVINO if has_openvino else EngineType.ONNXRUNTIME
    settings = {f"{model}.engine_type": runtime for model in ("Det", "Cls", "Rec")}
    # Lines are taken to be upright, which the engine's check sometimes gets wrong.
    return RapidOCR(params=settings | {"Global.log_level": "critical", "Global.use_cls": False})


def text_in(picture: Image.Image) -> str:
    """Its lines, from the top. One thread at a time may call this."""
    width, height = picture.size
    tallest, overlap = max(round(_TALLEST_PIECE * width), READING_SIDE), round(_OVERLAP * width)
    lines: list[str] = []
    for top in range(0, max(height - overlap, 1), tallest - overlap)[:_MOST_PIECES]:
        piece = picture.crop((0, top, width, min(top + tallest, height)))
        repeated = lines[-4:]
        lines += [line for line in _engine()(piece).txts or () if line not in repeated]
    return "\n".join(lines)[:_LONGEST_TEXT]
