"""A photo's date, position, camera and labels, each from the best source that has it."""

import math
import os
from contextlib import suppress
from pathlib import Path

from PIL.ExifTags import GPS
from PIL.ExifTags import Base as Tag

from ..containers import LARGEST_METADATA
from ..tags import Tags, numbers, text
from .dates import date_in_folders, date_in_name, date_in_tag
from .facts import (
    Facts,
    Metadata,
    Moment,
    Position,
    corrected_position,
    degrees,
    position_of,
    unless_reset,
)
from .headers import Header, read_header
from .iptc import iptc_created
from .labels import (
    Labels,
    exif_labels,
    in_one_file,
    iptc_labels,
    latest_labels,
    of_one_shot,
    user_comment,
)
from .sidecars import raw_beside, sidecar_facts, warn_of_size
from .xmp import USER_COMMENT, properties_of, xmp_facts, xmp_taken

_ON_ITS_SIDE = ("5", "6", "7", "8")
_XMP_TIFF = "{http://ns.adobe.com/tiff/1.0/}"
_LONGEST_CAMERA = 80
_CHUNK_HEAD = 100  # At most so many bytes of a chunk come before its XMP.
_COMPANY_WORDS = {"ag", "camera", "co", "company", "corp", "corporation", "eastman", "electric"}
_COMPANY_WORDS |= {"electronics", "imaging", "inc", "ltd", "optical", "techwin", "computer"}


def _exif_moment(header: Header, tag: int) -> Moment | None:
    written = text(header.exif, tag), text(header.main, tag)  # Some RAW files use the latter.
    return next(filter(None, map(date_in_tag, filter(None, written))), None)


def _exif_position(gps: Tags) -> Position | None:
    def angle(tag: int, hemisphere: int) -> float:
        # Older Pillows raise an error for a zero denominator.
        parts = [float(p) if getattr(p, "denominator", 1) else math.nan for p in numbers(gps, tag)]
        # Cameras that give minutes with a fraction may write the seconds as 0/0.
        if len(parts) == 3 and math.isnan(parts[2]) and not numbers(gps, tag)[2].numerator:
            parts.pop()
        return degrees(parts, text(gps, hemisphere))

    if gps:
        with suppress(ValueError, TypeError, AttributeError):
            latitude = angle(GPS.GPSLatitude, GPS.GPSLatitudeRef)
            return position_of(latitude, angle(GPS.GPSLongitude, GPS.GPSLongitudeRef))
    return None


def _camera(make: str, model: str) -> str | None:
    """The make is said once: "NIKON CORPORATION" and "NIKON D750" give "NIKON D750"."""
    words = [
        w for w in make.replace(",", " ").split() if w.lower().strip(".") not in _COMPANY_WORDS
    ]
    if words and model.lower().startswith(words[0].lower()):
        words = []
    name = " ".join([*words, *model.split()])[:_LONGEST_CAMERA]
    return name if name and name.isprintable() else None


def _upright_size(header: Header, xmp: dict[str, str]) -> tuple[int, int] | tuple[None, None]:
    if not header.size or not all(0 < side < 2**31 for side in header.size):
        return None, None
    in_exif = next(iter(numbers(header.main, Tag.Orientation)), None)
    orientation = header.orientation or in_exif or xmp.get(f"{_XMP_TIFF}Orientation")
    return header.size[::-1] if str(orientation) in _ON_ITS_SIDE else header.size


def _header_of(path: str) -> Header:
    try:
        with open(path, "rb") as file:
            header = read_header(file)
    except (OSError, ValueError):  # The latter is for a name that no file can have.
        return Header()
    if len(header.xmp) > LARGEST_METADATA - _CHUNK_HEAD:
        warn_of_size(path)
    return header


def _xmp_in(header: Header) -> dict[str, str]:
    return properties_of(header.extended_xmp) | properties_of(header.xmp.strip(b"\0 \r\n"))


def _labels(header: Header, embedded: Facts, beside: list[Facts], camera: str | None) -> Labels:
    older = iptc_labels(header.iptc), exif_labels(header.main, header.exif)
    own = in_one_file(embedded.labels, *older)
    return latest_labels([*(each.labels for each in beside), own], camera or "")


def read_metadata(root: Path, path: str) -> Metadata:
    """`path` is below `root`, with "/". Reads headers alone, and passes over what is malformed."""
    folders, _, name = path.rpartition("/")
    folder = os.path.join(root, folders, "")
    header = _header_of(folder + name)
    xmp = _xmp_in(header)
    embedded = xmp_facts(xmp)
    moment = (
        _exif_moment(header, Tag.DateTimeOriginal)
        or xmp_taken(xmp)
        or date_in_tag(iptc_created(header.iptc) or header.created)
        or _exif_moment(header, Tag.DateTimeDigitized)
        or embedded.moment
    )
    position = _exif_position(header.gps) or embedded.position
    camera = _camera(text(header.main, Tag.Make), text(header.main, Tag.Model)) or _camera(
        xmp.get(f"{_XMP_TIFF}Make", ""), xmp.get(f"{_XMP_TIFF}Model", "")
    )
    beside = list(sidecar_facts(folder, name, moment, position)) if header.is_picture else []
    labels = _labels(header, embedded, beside, camera)
    if header.is_picture and (raw := raw_beside(folder, name)):
        raw_header = _header_of(folder + raw)
        beside_raw = list(sidecar_facts(folder, raw, moment, position))
        raw_labels = _labels(raw_header, xmp_facts(_xmp_in(raw_header)), beside_raw, camera)
        labels = of_one_shot(labels, raw_labels)
        beside += beside_raw
    moments = [*(each.correction for each in beside), moment, *(each.moment for each in beside)]
    moment = next(filter(None, moments), None)
    moment = unless_reset(moment, date_in_name(name) or date_in_folders(f"{root.name}/{folders}"))
    taken, precision = moment or (None, "second")
    latitude, longitude = corrected_position(position, beside) or (None, None)
    width, height = _upright_size(header, xmp)
    is_screenshot = "Screenshot" in (user_comment(header.exif), xmp.get(USER_COMMENT))
    return Metadata(
        taken, precision, latitude, longitude, camera, width, height, labels, is_screenshot
    )
