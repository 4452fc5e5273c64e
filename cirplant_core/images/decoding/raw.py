"""A camera's RAW file, by the preview that the camera embedded, through LibRaw."""

import io
from contextlib import suppress
from typing import Any

import numpy as np
from PIL import Image

from ..faults import raise_if_passing
from ..formats import CheckSize, UnreadableImage, open_as
from .orientation import orientation_of, turned

_SMALLEST_PREVIEW = 512  # On its longer side. Anything less is a thumbnail.
_ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)  # EXIF's number for each of LibRaw's flips.
_FIRST_ON_ITS_SIDE = 5
_SRGB_CURVE = (2.4, 12.92)


def _preview(raw: Any, side: int, check_size: CheckSize) -> Image.Image | None:
    sizes, embedded = raw.sizes, raw.extract_thumb().data
    if isinstance(embedded, np.ndarray):
        preview = Image.fromarray(embedded.squeeze())
    else:
        preview = open_as("JPEG", embedded)
    if max(preview.size) < min(_SMALLEST_PREVIEW, max(sizes.width, sizes.height) // 2):
        return None
    check_size(preview.size)
    preview.draft(None, (side, side))
    orientation = _ORIENTATIONS[sizes.flip & 7] if sizes.flip else orientation_of(preview)
    if orientation >= _FIRST_ON_ITS_SIDE and (
        preview.height > preview.width and sizes.width > sizes.height
    ):
        orientation = 1  # Some phones turn the preview themselves.
    picture = turned(preview.copy(), orientation)
    # Without the preview's own EXIF data, which would turn it a second time.
    picture.info = {"icc_profile": preview.info.get("icc_profile")}
    return picture


def raw_picture(data: bytes, side: int, check_size: CheckSize) -> Image.Image:
    """Upright. With no preview to speak of, the sensor's data is developed at half size."""
    import rawpy

    try:
        with rawpy.imread(io.BytesIO(data)) as raw:
            check_size((raw.sizes.raw_width, raw.sizes.raw_height))
            with suppress(rawpy.LibRawError, NotImplementedError, OSError, SyntaxError, ValueError):
                if preview := _preview(raw, side, check_size):
                    return preview
        # Opened afresh, since LibRaw closes a file whose preview is damaged.
        with rawpy.imread(io.BytesIO(data)) as raw:
            developed = raw.postprocess(
                half_size=True, use_camera_wb=True, no_auto_bright=True, gamma=_SRGB_CURVE
            )
            return Image.fromarray(developed.squeeze())
    except rawpy.LibRawError as error:
        raise_if_passing(error)
        raise UnreadableImage(
            "a RAW file that is damaged, or of a kind that LibRaw does not know; export it as JPEG"
        ) from error
