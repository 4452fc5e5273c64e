"""Which pictures show text, and what it says."""

import importlib.util
import os
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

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
_LONGEST_PIECE = 2.4  # In lengths of the picture's shorter side.
_OVERLAP = 0.1  # Likewise.
_SURE = 0.9  # Upright print scores about 0.99, and print that is upside down about 0.75.
_LEAST_SCORE = 0.5  # Below this, a line is noise.
_CLEARLY_BETTER = 0.05
_AS_GOOD = 0.01


class _Line(NamedTuple):
    text: str
    score: float
    is_vertical: bool


def shows_text(encoder: TextImageEncoder, vectors: np.ndarray) -> np.ndarray:
    """For each picture's vector, whether it is of a screenshot, a document or a sign."""
    phrases = stored_vectors(encoder, PHRASES, SHIPPED, partial(encoder.encode_texts, PHRASES))
    cosines = vectors.astype(np.float32) @ phrases.T
    best_with_text = cosines[:, : len(_WITH_TEXT)].max(axis=1)
    best_without_text = cosines[:, len(_WITH_TEXT) :].max(axis=1)
    return np.asarray(best_with_text - best_without_text > _LEAST_MARGIN)


@cache
def _engine() -> Any:
    has_openvino = importlib.util.find_spec("openvino") is not None
    if has_openvino:
        from .fast_path import engine  # noqa: F401  It imports OpenVINO without a usage report.
    else:
        _import_onnxruntime_without_reports()
    from rapidocr import EngineType, RapidOCR

    runtime = EngineType.OPENVINO if has_openvino else EngineType.ONNXRUNTIME
    settings: dict[str, Any] = {f"{model}.engine_type": runtime for model in ("Det", "Cls", "Rec")}
    settings["Global.log_level"] = "critical"
    # The engine's check for lines that are upside down sometimes turns an upright one over.
    settings["Global.use_cls"] = False
    settings["Global.text_score"] = 0.0  # Poor lines are evidence that the page is turned.
    return RapidOCR(params=settings)


def _import_onnxruntime_without_reports() -> None:
    # It reads the variable as it loads. The call is for the Windows builds, which ignore that.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()


def _pieces(picture: Image.Image) -> Iterator[Image.Image]:
    """Overlapping cuts along the longer side. An ordinary picture is one piece."""
    width, height = picture.size
    shorter, longer = sorted(picture.size)
    length = max(round(_LONGEST_PIECE * shorter), READING_SIDE)
    overlap = round(_OVERLAP * shorter)
    if width > height:  # A cut runs across the lines, so a whole word must fit in the overlap.
        overlap = length // 4
    for start in range(0, max(longer - overlap, 1), length - overlap):
        end = min(start + length, longer)
        yield picture.crop((start, 0, end, height) if width > height else (0, start, width, end))


def _lines_in(picture: Image.Image) -> list[_Line]:
    lines: list[_Line] = []
    for piece in _pieces(picture):
        found = _engine()(piece)
        if not found.txts:
            continue
        repeated = [line.text for line in lines[-4:]]
        for text, score, corners in zip(found.txts, found.scores, found.boxes, strict=True):
            width, height = np.ptp(corners, axis=0)
            if text not in repeated:
                lines.append(_Line(text, score, is_vertical=bool(height > 1.5 * width)))
    return lines


def _confidence(lines: list[_Line]) -> float:
    """The mean score of a character."""
    characters = sum(len(line.text) for line in lines)
    return sum(line.score * len(line.text) for line in lines) / max(characters, 1)


def _upright_lines(picture: Image.Image) -> list[_Line]:
    """The engine reads vertical lines downwards, so half a turn covers the other two ways."""
    lines = _lines_in(picture)
    if not lines:
        return []
    if _confidence(lines) < _SURE:
        turned = picture.transpose(Image.Transpose.ROTATE_180)
        turned_lines = _lines_in(turned)
        if _confidence(turned_lines) > _confidence(lines) + _CLEARLY_BETTER:
            picture = turned
            lines = turned_lines
    if sum(line.is_vertical for line in lines) > len(lines) / 2:
        # A page on its side comes out in no order. Japanese in columns reads worse when turned.
        turned_lines = _lines_in(picture.transpose(Image.Transpose.ROTATE_90))
        if _confidence(turned_lines) > _confidence(lines) - _AS_GOOD:
            lines = turned_lines
    return lines


def text_in(picture: Image.Image) -> str:
    """Its lines from the top, whichever way up it is. One thread at a time may call this."""
    return "\n".join(line.text for line in _upright_lines(picture) if line.score >= _LEAST_SCORE)
