"""A photo's date, position, camera and labels, each from the best source that has it."""

import math
import os
from contextlib import suppress
from pathlib import Path

from PIL.ExifTags import GPS
from PIL.ExifTags import Base as Tag

from ..tags import Tags, numbers, text
from .dates import date_in_folders, date_in_name, date_in_tag
from .facts import Metadata, Moment, Position, degrees, position_of, unless_reset
from .headers import Header, read_header
from .iptc import iptc_created
from .labels import exif_labels, iptc_labels, merged
from .sidecars import sidecar_facts
from .xmp import properties_of, xmp_facts, xmp_taken

_ON_ITS_SIDE = ("5", "6", "7", "8")
_XMP_TIFF = "{http://ns.adobe.com/tiff/1.0/}"
_LONGEST_CAMERA = 80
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


def read_metadata(root: Path, path: str) -> Metadata:
    """`path` is below `root`, with "/". Reads headers alone, and passes over what is malformed."""
    folders, _, name = path.rpartition("/")
    folder = os.path.join(root, folders, "")
    try:
        with open(folder + name, "rb") as file:
            header = read_header(file)
    except OSError:
        header = Header()
    except ValueError:  # No file can have this name.
        return Metadata()
    xmp = properties_of(header.xmp.strip(b"\0 \r\n"))
    embedded = xmp_facts(xmp)
    moment = (
        _exif_moment(header, Tag.DateTimeOriginal)
        or xmp_taken(xmp)
        or date_in_tag(iptc_created(header.iptc) or header.created)
        or _exif_moment(header, Tag.DateTimeDigitized)
        or embedded.moment
    )
    position = _exif_position(header.gps) or embedded.position
    beside = list(sidecar_facts(folder, name, moment, position)) if header.is_picture else []
    moments = [*(each.correction for each in beside), moment, *(each.moment for each in beside)]
    moment = next(filter(None, moments), None)
    position = position or next((each.position for each in beside if each.position), None)
    moment = unless_reset(moment, date_in_name(name) or date_in_folders(f"{root.name}/{folders}"))
    camera = _camera(text(header.main, Tag.Make), text(header.main, Tag.Model)) or _camera(
        xmp.get(f"{_XMP_TIFF}Make", ""), xmp.get(f"{_XMP_TIFF}Model", "")
    )
    taken, precision = moment or (None, "second")
    latitude, longitude = position or (None, None)
    own = embedded.labels, iptc_labels(header.iptc), exif_labels(header.main)
    labels = merged([*(each.labels for each in beside), *own])
    width, height = _upright_size(header, xmp)
    return Metadata(taken, precision, latitude, longitude, camera, width, height, labels)
