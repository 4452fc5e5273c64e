"""Reading and writing the date and the position in an XMP packet."""

import re
from contextlib import suppress
from xml.etree import ElementTree

from .dates import date_in_tag
from .facts import Facts, Metadata, Moment, Position, agree, degrees, position_of

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_EXIF = "http://ns.adobe.com/exif/1.0/"
_TAKEN = (f"{{{_EXIF}}}DateTimeOriginal", "{http://ns.adobe.com/photoshop/1.0/}DateCreated")
_DIGITISED = (f"{{{_EXIF}}}DateTimeDigitized", "{http://ns.adobe.com/xap/1.0/}CreateDate")
_ANGLE = re.compile(r"([-+\d.,]+) ?([NSEW]?)", re.IGNORECASE)
_DATE_LENGTHS = {"year": 4, "month": 7, "day": 10, "second": 19}


class _NoDoctype(ElementTree.TreeBuilder):
    def doctype(self, name: str, pubid: str | None, system: str | None) -> None:
        raise ValueError("XMP has no document type, which is where entities are declared")


def properties_of(packet: bytes) -> dict[str, str]:
    """The simple ones of the photo itself. Nested ones describe the files it was made from."""
    found: dict[str, str] = {}
    if not packet:
        return found
    with suppress(ElementTree.ParseError, ValueError, LookupError):
        root = ElementTree.fromstring(packet, ElementTree.XMLParser(target=_NoDoctype()))
        for description in next(root.iter(f"{{{_RDF}}}RDF"), ()):
            found |= description.attrib
            found |= {child.tag: child.text or "" for child in description}
    return found


def _position(properties: dict[str, str]) -> Position | None:
    angles = []
    with suppress(ValueError):
        for name in (f"{{{_EXIF}}}GPSLatitude", f"{{{_EXIF}}}GPSLongitude"):
            if not (found := _ANGLE.fullmatch(properties.get(name, "").strip())):
                return None
            hemisphere = found[2] or properties.get(f"{name}Ref", "")
            angles.append(degrees([float(part) for part in found[1].split(",")], hemisphere))
        return position_of(*angles)
    return None


def _moments(properties: dict[str, str], names: tuple[str, ...]) -> list[Moment]:
    return [m for name in names if name in properties and (m := date_in_tag(properties[name]))]


def xmp_taken(properties: dict[str, str]) -> Moment | None:
    """When the shot was taken, and not when it was scanned."""
    return next(iter(_moments(properties, _TAKEN)), None)


def xmp_facts(properties: dict[str, str], own: Moment | None = None) -> Facts:
    """`own` is the date in the picture. Editors copy it to one field and correct the other."""
    corrections = (each for each in _moments(properties, _TAKEN) if own and not agree(each, own))
    moment = next(iter(_moments(properties, _TAKEN + _DIGITISED)), None)
    return Facts(moment, _position(properties), next(corrections, None))


def _written_angle(angle: float, hemispheres: str) -> str:
    whole, minutes = divmod(round(abs(angle) * 60, 6), 60)
    return f"{whole:.0f},{minutes:.6f}{hemispheres[angle < 0]}"


def xmp_of(metadata: Metadata) -> bytes:
    """A packet with the date and the position alone. It is empty if neither is known."""
    fields = {}
    if metadata.taken:
        fields["DateTimeOriginal"] = metadata.taken.isoformat()[: _DATE_LENGTHS[metadata.precision]]
    if metadata.latitude is not None and metadata.longitude is not None:
        fields["GPSLatitude"] = _written_angle(metadata.latitude, "NS")
        fields["GPSLongitude"] = _written_angle(metadata.longitude, "EW")
    if not fields:
        return b""
    attributes = " ".join(f'exif:{name}="{value}"' for name, value in fields.items())
    return (
        f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_RDF}">'
        f'<rdf:Description rdf:about="" xmlns:exif="{_EXIF}" {attributes}/></rdf:RDF></x:xmpmeta>'
    ).encode()
