"""A reference, a sentence and a box as a person gives them, checked and made ready to rank by."""

import os
from collections.abc import Sequence
from contextlib import suppress
from numbers import Integral, Real
from pathlib import Path

from PIL import Image

from .. import images
from ..collection import Collection
from ..errors import CirplantError
from ..ranking import Upload
from ..storage.files import content_hash

MAX_SENTENCE = 10_000
UPLOAD_SIDE = 1024
Box = tuple[float, float, float, float]  # Left, top, right and bottom, as shares of the picture.
Reference = str | os.PathLike[str] | Image.Image | None


def checked_box(box: Sequence[float]) -> Box:
    with suppress(TypeError, ValueError):
        left, top, right, bottom = map(float, box)
        if 0 <= left < right <= 1 and 0 <= top < bottom <= 1:
            return left, top, right, bottom
    raise CirplantError(f"{box!r} is no box. Give left, top, right and bottom, each from 0 to 1.")


def part_of(whole: Upload, box: Box, name: str | None) -> Upload:
    def jpeg() -> bytes:
        pixels = images.decode(whole.jpeg(), 2 * UPLOAD_SIDE)
        left, top, right, bottom = (
            round(e * side) for e, side in zip(box, pixels.size * 2, strict=True)
        )
        left, top = min(left, pixels.width - 1), min(top, pixels.height - 1)
        part = pixels.crop((left, top, max(right, left + 1), max(bottom, top + 1)))
        return images.to_jpeg(part, UPLOAD_SIDE, quality=95)

    return Upload(f"{whole.hash} {box}", jpeg, is_part=True, cut_from=name)


def admit(collection: Collection, reference: Reference) -> str | Upload | None:
    """Check a reference: give its id if it is in the collection, or else make it an upload."""
    if reference is None or isinstance(reference, str):
        return None if reference is None else collection.entry(reference).id
    if isinstance(reference, Image.Image):
        pixels = images.upright_rgb(reference, UPLOAD_SIDE)
    else:
        path = Path(reference).expanduser()
        pixels = images.load(path, UPLOAD_SIDE)
        own = collection.roots.id_of(path.resolve())
        if name := collection.find(content_hash(path.read_bytes()), own):
            return name
    jpeg = images.to_jpeg(pixels, UPLOAD_SIDE, quality=95)
    return Upload(content_hash(jpeg), lambda: jpeg)


def clean_sentence(sentence: str) -> str:
    if not isinstance(sentence, str):
        raise CirplantError(f"{sentence!r} is not a sentence. Give a string, which may be empty.")
    if len(sentence) > MAX_SENTENCE:
        raise CirplantError(f"A sentence may have {MAX_SENTENCE:,} characters. Shorten it.")
    # Half of a surrogate pair, as a cut emoji leaves behind, is not text to a tokenizer.
    return " ".join(sentence.encode(errors="replace").decode().split())


def check_request(k: int, weight: float | None = None) -> None:
    if not isinstance(k, Integral) or isinstance(k, bool):
        raise CirplantError(f"k is {k!r}. Give a whole number of results, such as 12.")
    if k < 1:
        raise CirplantError(f"k is {k}. Ask for at least one result.")
    if weight is not None and not (isinstance(weight, Real) and 0 <= weight <= 1):
        raise CirplantError(f"The weight is {weight!r}. Use 0 (the picture) to 1 (the words).")
