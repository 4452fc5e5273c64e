"""A camera's RAW file, by the preview that the camera embedded, through LibRaw."""

import io
from contextlib import suppress
from typing import Any

import numpy as np
from PIL import Image

from ..faults import UnreadableImage, raise_if_transient
from ..formats import CheckSize, open_bytes
from .pixels import UPRIGHT, orientation_of, upright

_SMALLEST_PREVIEW = 512  # On its longer side. Anything less is a thumbnail.
_ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)  # EXIF's number for each of LibRaw's flips.
_FIRST_SIDEWAYS_ORIENTATION = 5
_SRGB_POWER_AND_SLOPE = (2.4, 12.92)


def decode_raw(data: bytes, side: int, check_size: CheckSize) -> Image.Image:
    """Return the preview, upright. Without one, the sensor's data is developed at half size."""
    import rawpy

    try:
        with rawpy.imread(io.BytesIO(data)) as raw:
            check_size((raw.sizes.raw_width, raw.sizes.raw_height))
            with suppress(rawpy.LibRawError, NotImplementedError, OSError, SyntaxError, ValueError):
                preview = _preview(raw, side, check_size)
                if preview:
                    return preview
        # It is opened afresh, since LibRaw closes a file whose preview is damaged.
        with rawpy.imread(io.BytesIO(data)) as raw:
            developed = raw.postprocess(
                half_size=True, use_camera_wb=True, no_auto_bright=True, gamma=_SRGB_POWER_AND_SLOPE
            )
            return Image.fromarray(developed.squeeze())
    except rawpy.LibRawError as error:
        raise_if_transient(error)
        raise UnreadableImage(
            "a RAW file that is damaged, or of a kind that LibRaw does not know; export it as JPEG"
        ) from error


def _preview(raw: Any, side: int, check_size: CheckSize) -> Image.Image | None:
    """Return the embedded picture, upright, or None if it is only a thumbnail."""
    sensor = raw.sizes
    embedded = raw.extract_thumb().data
    if isinstance(embedded, np.ndarray):
        preview = Image.fromarray(embedded.squeeze())
    else:
        preview = open_bytes("JPEG", embedded)
    developed_side = max(sensor.width, sensor.height) // 2
    if max(preview.size) < min(_SMALLEST_PREVIEW, developed_side):
        return None
    check_size(preview.size)
    preview.draft(None, (side, side))
    orientation = _ORIENTATIONS[sensor.flip & 7] if sensor.flip else orientation_of(preview)
    # Some phones turn the preview themselves.
    is_turned_already = preview.height > preview.width and sensor.width > sensor.height
    if orientation >= _FIRST_SIDEWAYS_ORIENTATION and is_turned_already:
        orientation = UPRIGHT
    picture = upright(preview.copy(), orientation)
    # The preview's own EXIF data is dropped, since it would turn the picture a second time.
    picture.info = {"icc_profile": preview.info.get("icc_profile")}
    return picture
