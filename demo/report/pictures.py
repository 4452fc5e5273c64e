"""Small copies of the pictures, to be held inside the page."""

import base64
import io
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from cirplant_core import CirplantError, images
from cirplant_core.evaluation.gallery import Gallery
from cirplant_core.progress import Meter, OnProgress

_PIXELS = 60_000_000  # In all, which makes about 15 MB.
_SMALLEST, _LARGEST = 96, 256
_READERS = 4


def embedded(
    gallery: Gallery, names: Sequence[str], progress: OnProgress | None
) -> list[str | None]:
    """A data URL for each, or None where there is no picture. The more there are, the smaller."""
    side = min(max(round((_PIXELS / max(len(names), 1)) ** 0.5), _SMALLEST), _LARGEST)

    def address(name: str) -> str | None:
        try:
            if gallery.collection is None:
                picture = images.load(gallery.path(name), side)
            else:
                picture = images.decode(gallery.collection.thumbnail(name), side)
        except CirplantError:
            return None
        picture.thumbnail((side, side))
        picture.save(encoded := io.BytesIO(), "WEBP", quality=60, method=2, exif=b"", xmp=b"")
        return "data:image/webp;base64," + base64.b64encode(encoded.getvalue()).decode()

    found, meter = [], Meter("Adding pictures to the report", len(names), progress)
    with ThreadPoolExecutor(_READERS) as readers:
        for each in readers.map(address, names):
            found.append(each)
            meter.advance()
    return found
