"""Reading and writing the date, the position and the labels in an XMP packet."""

import re
from contextlib import suppress
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from .captions import is_camera_data
from .dates import date_in_tag
from .facts import Facts, Metadata, Moment, Position, agree, degrees, position_of
from .labels import Labels, Written, distinct, filed_as_people, keywords_in, stars

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_EXIF = "http://ns.adobe.com/exif/1.0/"
_PHOTOSHOP = "http://ns.adobe.com/photoshop/1.0/"
USER_COMMENT = f"{{{_EXIF}}}UserComment"
_TAKEN = (f"{{{_EXIF}}}DateTimeOriginal", f"{{{_PHOTOSHOP}}}DateCreated")
_DIGITISED = (f"{{{_EXIF}}}DateTimeDigitized", "{http://ns.adobe.com/xap/1.0/}CreateDate")
_DC, _XMP = "http://purl.org/dc/elements/1.1/", "http://ns.adobe.com/xap/1.0/"
_IPTC = "http://iptc.org/std/Iptc4xmpExt/2008-02-29/"
_MEDIA = "http://ns.adobe.com/xmp/1.0/DynamicMedia/"  # Its "good" is Lightroom's flag for a pick.
# What the Metadata Working Group, Microsoft and ACDSee call the name on a face.
_FACE_NAMES = (
    "{http://www.metadataworkinggroup.com/schemas/regions/}Name",
    "{http://ns.microsoft.com/photo/1.2/t/Region#}PersonDisplayName",
    "{http://ns.acdsee.com/regions/}Name",
)
_REGIONS = ("}Regions", "}RegionInfo")
# The lists of keywords, and what divides the steps of a path such as "People|Marta" in each.
_KEYWORD_LISTS = {
    f"{{{_DC}}}subject": "|",
    "{http://ns.adobe.com/lightroom/1.0/}hierarchicalSubject": "|",
    "{http://www.digikam.org/ns/1.0/}TagsList": "/",
    "{http://ns.microsoft.com/photo/1.0/}LastKeywordXMP": "/",
}
_NEXT_ITEM = "\0"  # Joins the items of a list. XML cannot hold it.
_ANGLE = re.compile(r"([-+\d.,]+) ?([NSEW]?)", re.IGNORECASE)
_DATE_LENGTHS = {"year": 4, "month": 7, "day": 10, "second": 19}


class _NoDoctype(ElementTree.TreeBuilder):
    def doctype(self, name: str, pubid: str | None, system: str | None) -> None:
        raise ValueError("XMP has no document type, which is where entities are declared")


def _value(element: ElementTree.Element) -> str:
    """Its text or its list's items. Of a photo's regions, it is the names on them."""
    if element.tag.endswith(_REGIONS):
        parts = list(element.iter())
        names = [part.text for part in parts if part.tag in _FACE_NAMES]
        names += [part.get(name) for part in parts for name in _FACE_NAMES]
        return _NEXT_ITEM.join(filter(None, names))
    items = [item.text or "" for item in element.iterfind(f"*/{{{_RDF}}}li")]
    return _NEXT_ITEM.join(items) or element.text or ""


def properties_of(packet: bytes) -> dict[str, str]:
    """Those of the photo itself. Nested ones describe the files that it was made from."""
    found: dict[str, str] = {}
    if not packet:
        return found
    with suppress(ElementTree.ParseError, ValueError, LookupError):
        root = ElementTree.fromstring(packet, ElementTree.XMLParser(target=_NoDoctype()))
        for description in next(root.iter(f"{{{_RDF}}}RDF"), ()):
            found |= description.attrib
            found |= {child.tag: _value(child) for child in description}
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


def _labels(properties: dict[str, str]) -> Written:
    def items(name: str) -> list[str]:
        return properties[name].split(_NEXT_ITEM) if name in properties else []

    def first(*names: str) -> tuple[str, ...]:
        """Of several languages, the default one comes first."""
        return distinct(text for name in names for text in items(name)[:1])

    paths = [
        each.replace(step, "|") for name, step in _KEYWORD_LISTS.items() for each in items(name)
    ]
    keywords = keywords_in(paths)
    faces = [each for name in properties if name.endswith(_REGIONS) for each in items(name)]
    names = [*items(f"{{{_IPTC}}}PersonInImage"), *faces, *filed_as_people(paths)]
    comments = [text for text in first(USER_COMMENT) if not is_camera_data(text)]
    # A list that is there but empty was emptied. One with a program's own tags alone was not.
    has_keywords = bool(keywords or (paths and not distinct(paths)))
    return Written(
        people=distinct(names) if names else None,
        keywords=keywords if has_keywords else None,
        titles=first(f"{{{_DC}}}title", f"{{{_PHOTOSHOP}}}Headline"),
        captions=(*first(f"{{{_DC}}}description"), *comments),
        rating=stars(properties.get(f"{{{_XMP}}}Rating")),
        favourite=properties.get(f"{{{_MEDIA}}}good", "").lower() == "true",
    )


def xmp_facts(properties: dict[str, str], own: Moment | None = None) -> Facts:
    """`own` is the date in the picture. Editors copy it to one field and correct the other."""
    corrections = (each for each in _moments(properties, _TAKEN) if own and not agree(each, own))
    moment = next(iter(_moments(properties, _TAKEN + _DIGITISED)), None)
    return Facts(moment, _position(properties), next(corrections, None), _labels(properties))


def _written_angle(angle: float, hemispheres: str) -> str:
    whole, minutes = divmod(round(abs(angle) * 60, 6), 60)
    return f"{whole:.0f},{minutes:.6f}{hemispheres[angle < 0]}"


def _written_labels(labels: Labels) -> str:
    lists = {
        ("iptc:PersonInImage", "Bag"): labels.people,
        ("dc:subject", "Bag"): labels.keywords,
        ("dc:title", "Alt"): [labels.title] if labels.title else [],
        ("dc:description", "Alt"): [labels.caption] if labels.caption else [],
    }
    written = f"<xmp:Rating>{labels.rating}</xmp:Rating>" if labels.rating else ""
    written += "<xmpDM:good>True</xmpDM:good>" * labels.favourite
    for (name, kind), values in lists.items():
        items = "".join(f"<rdf:li>{escape(value)}</rdf:li>" for value in values)
        written += f"<{name}><rdf:{kind}>{items}</rdf:{kind}></{name}>" if items else ""
    return written


def xmp_of(metadata: Metadata) -> bytes:
    """A packet with the date, the position and the labels alone. It is empty if none is known."""
    fields, labels = {}, _written_labels(metadata.labels)
    if metadata.taken:
        fields["DateTimeOriginal"] = metadata.taken.isoformat()[: _DATE_LENGTHS[metadata.precision]]
    if metadata.latitude is not None and metadata.longitude is not None:
        fields["GPSLatitude"] = _written_angle(metadata.latitude, "NS")
        fields["GPSLongitude"] = _written_angle(metadata.longitude, "EW")
    if not (fields or labels):
        return b""
    spaces = {"exif": _EXIF, "dc": _DC, "xmp": _XMP, "iptc": _IPTC, "xmpDM": _MEDIA}
    attributes = [f'xmlns:{prefix}="{address}"' for prefix, address in spaces.items()]
    attributes += [f'exif:{name}="{value}"' for name, value in fields.items()]
    return (
        f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_RDF}">'
        f'<rdf:Description rdf:about="" {" ".join(attributes)}>{labels}</rdf:Description>'
        "</rdf:RDF></x:xmpmeta>"
    ).encode()
