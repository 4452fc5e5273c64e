"""Which way up a picture goes. Viewers ignore EXIF data that they cannot read, and so do we."""

from PIL import ExifTags, Image

from ..faults import MALFORMED

_UPRIGHT = 1
_CORRECTIONS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def orientation_of(image: Image.Image) -> int:
    try:
        value = image.getexif()[ExifTags.Base.Orientation]
        number = value[0] if isinstance(value, bytes) else int(value)
    except MALFORMED:
        return _UPRIGHT
    return number if number in _CORRECTIONS else _UPRIGHT


def turned(image: Image.Image, orientation: int) -> Image.Image:
    correction = _CORRECTIONS.get(orientation)
    return image if correction is None else image.transpose(correction)


def upright(image: Image.Image) -> Image.Image:
    # ImageOps.exif_transpose also writes every other tag back, and fails on a mistyped one.
    return turned(image, orientation_of(image))
