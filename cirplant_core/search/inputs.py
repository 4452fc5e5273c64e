"""Checks what a person gives to a search: a reference, a sentence, a box, a count and a weight."""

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
from ..storage import content_hash

MAX_SENTENCE = 10_000
UPLOAD_SIDE = 1024
_UPLOAD_QUALITY = 95
Box = tuple[float, float, float, float]  # Left, top, right and bottom, as shares of the picture.
Reference = str | os.PathLike[str] | Image.Image | None


def checked_box(box: Sequence[float]) -> Box:
    """Return the box as four floats, or raise if it is empty or reaches outside the picture."""
    with suppress(TypeError, ValueError):
        left, top, right, bottom = map(float, box)
        if 0 <= left < right <= 1 and 0 <= top < bottom <= 1:
            return left, top, right, bottom
    raise CirplantError(f"{box!r} is no box. Give left, top, right and bottom, each from 0 to 1.")


def crop_upload(whole: Upload, box: Box, name: str | None) -> Upload:
    """Return the part of a picture inside the box. `name` is the picture's id, if it has one."""

    def jpeg() -> bytes:
        pixels = images.decode(whole.jpeg(), 2 * UPLOAD_SIDE)
        return images.to_jpeg(_crop(pixels, box), UPLOAD_SIDE, quality=_UPLOAD_QUALITY)

    return Upload(f"{whole.hash} {box}", jpeg, box=box, whole=whole, cut_from=name)


def _crop(pixels: Image.Image, box: Box) -> Image.Image:
    """However small the box, at least one pixel is left."""
    left_share, top_share, right_share, bottom_share = box
    left = min(round(left_share * pixels.width), pixels.width - 1)
    top = min(round(top_share * pixels.height), pixels.height - 1)
    right = max(round(right_share * pixels.width), left + 1)
    bottom = max(round(bottom_share * pixels.height), top + 1)
    return pixels.crop((left, top, right, bottom))


def resolve_reference(collection: Collection, reference: Reference) -> str | Upload | None:
    """Return the reference's id if the collection has that picture, or else an upload of it."""
    if reference is None:
        return None
    if isinstance(reference, str):
        return collection.entry(reference).id
    if isinstance(reference, Image.Image):
        pixels = images.upright_rgb(reference, UPLOAD_SIDE)
    else:
        path = Path(reference).expanduser()
        pixels = images.load(path, UPLOAD_SIDE)
        id_by_path = collection.roots.id_of(path.resolve())
        name = collection.find(content_hash(path.read_bytes()), id_by_path)
        if name:
            return name
    jpeg = images.to_jpeg(pixels, UPLOAD_SIDE, quality=_UPLOAD_QUALITY)
    return Upload(content_hash(jpeg), lambda: jpeg)


def clean_sentence(sentence: str) -> str:
    """Return the sentence with single spaces, or raise if it is too long or is not a string."""
    if not isinstance(sentence, str):
        raise CirplantError(f"{sentence!r} is not a sentence. Give a string, which may be empty.")
    if len(sentence) > MAX_SENTENCE:
        raise CirplantError(f"A sentence may have {MAX_SENTENCE:,} characters. Shorten it.")
    # A cut emoji leaves half of a surrogate pair behind, which a tokenizer refuses.
    encodable = sentence.encode(errors="replace").decode()
    return " ".join(encodable.split())


def check_request(k: int, weight: float | None = None) -> None:
    """Raise unless `k` is a number of results, and `weight` is None or from 0 to 1."""
    if not isinstance(k, Integral) or isinstance(k, bool):
        raise CirplantError(f"k is {k!r}. Give a whole number of results, such as 12.")
    if k < 1:
        raise CirplantError(f"k is {k}. Ask for at least one result.")
    if weight is not None and not (isinstance(weight, Real) and 0 <= weight <= 1):
        raise CirplantError(f"The weight is {weight!r}. Use 0 (the picture) to 1 (the words).")
