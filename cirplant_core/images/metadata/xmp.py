"""The date, the position and the labels in an XMP packet, read and written."""

import re
from collections.abc import Sequence
from contextlib import suppress
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from .dates import date_in_tag
from .facts import Facts, Metadata, Moment, Position, moments_agree, position_of, to_degrees
from .labels import (
    PATH_SEPARATOR,
    Labels,
    SourceLabels,
    distinct_texts,
    is_camera_data,
    keywords_in,
    people_in,
    stars,
)

Properties = dict[str, str]  # Each value by its name in ElementTree's form, "{namespace}name".

_NAMESPACES = {
    "acdsee": "http://ns.acdsee.com/regions/",
    "dc": "http://purl.org/dc/elements/1.1/",
    "digikam": "http://www.digikam.org/ns/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "iptc": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "lightroom": "http://ns.adobe.com/lightroom/1.0/",
    "microsoft": "http://ns.microsoft.com/photo/1.0/",
    "microsoft-region": "http://ns.microsoft.com/photo/1.2/t/Region#",
    "mwg": "http://www.metadataworkinggroup.com/schemas/regions/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpDM": "http://ns.adobe.com/xmp/1.0/DynamicMedia/",
}
_WRITTEN_NAMESPACES = ("exif", "dc", "xmp", "iptc", "xmpDM")


def _name(prefixed: str) -> str:
    """Return a name such as "dc:title" in ElementTree's form."""
    prefix, _, name = prefixed.partition(":")
    return "{" + _NAMESPACES[prefix] + "}" + name


MAKE = _name("tiff:Make")
MODEL = _name("tiff:Model")
ORIENTATION = _name("tiff:Orientation")
USER_COMMENT = _name("exif:UserComment")
_TAKEN = (_name("exif:DateTimeOriginal"), _name("photoshop:DateCreated"))
_DIGITISED = (_name("exif:DateTimeDigitized"), _name("xmp:CreateDate"))
_LATITUDE = _name("exif:GPSLatitude")
_LONGITUDE = _name("exif:GPSLongitude")
_PEOPLE = _name("iptc:PersonInImage")
_TITLE = _name("dc:title")
_HEADLINE = _name("photoshop:Headline")
_DESCRIPTION = _name("dc:description")
_RATING = _name("xmp:Rating")
_FAVOURITE = _name("xmpDM:good")  # Lightroom's flag for a pick.
# What the Metadata Working Group, Microsoft and ACDSee call the name on a face.
_FACE_NAMES = (
    _name("mwg:Name"),
    _name("microsoft-region:PersonDisplayName"),
    _name("acdsee:Name"),
)
_REGIONS_IN_ANY_NAMESPACE = ("}Regions", "}RegionInfo")
# The lists of keywords, and what divides the steps of a path such as "People|Marta" in each.
_KEYWORD_LISTS = {
    _name("dc:subject"): "|",
    _name("lightroom:hierarchicalSubject"): "|",
    _name("digikam:TagsList"): "/",
    _name("microsoft:LastKeywordXMP"): "/",
}
_RDF = _name("rdf:RDF")
_LIST_ITEMS = "*/" + _name("rdf:li")
_ITEM_SEPARATOR = "\0"  # Joins the items of a list. XML cannot hold it.
_ANGLE = re.compile(r"(?P<parts>[-+\d.,]+) ?(?P<hemisphere>[NSEW]?)", re.IGNORECASE)
_ISO_DATE_LENGTHS = {"year": 4, "month": 7, "day": 10, "second": 19}


class _NoDoctype(ElementTree.TreeBuilder):
    def doctype(self, name: str, pubid: str | None, system: str | None) -> None:
        raise ValueError("XMP has no document type, which is where entities are declared")


def properties_of(packet: bytes) -> Properties:
    """Return the photo's own properties. Nested ones describe the files that it was made from."""
    properties: Properties = {}
    if not packet:
        return properties
    with suppress(ElementTree.ParseError, ValueError, LookupError):
        root = ElementTree.fromstring(packet, ElementTree.XMLParser(target=_NoDoctype()))
        descriptions = next(root.iter(_RDF), ())
        for description in descriptions:
            properties |= description.attrib
            properties |= {child.tag: _value(child) for child in description}
    return properties


def _value(element: ElementTree.Element) -> str:
    """Return an element's text or its list's items. For a photo's regions, those are the names."""
    if element.tag.endswith(_REGIONS_IN_ANY_NAMESPACE):
        parts = list(element.iter())
        in_elements = [part.text for part in parts if part.tag in _FACE_NAMES]
        in_attributes = [part.get(name) for part in parts for name in _FACE_NAMES]
        return _ITEM_SEPARATOR.join(filter(None, in_elements + in_attributes))
    items = [item.text or "" for item in element.iterfind(_LIST_ITEMS)]
    return _ITEM_SEPARATOR.join(items) or element.text or ""


def facts_in(properties: Properties, own_moment: Moment | None = None) -> Facts:
    """Return what a packet says. For a sidecar's, `own_moment` is the date in the picture."""
    taken = _moments(properties, _TAKEN)
    moments = taken + _moments(properties, _DIGITISED)
    # Editors copy the picture's own date to one field, and write a correction in the other.
    corrections = [each for each in taken if own_moment and not moments_agree(each, own_moment)]
    return Facts(
        moment=moments[0] if moments else None,
        position=_position(properties),
        correction=corrections[0] if corrections else None,
        labels=_labels(properties),
    )


def moment_taken(properties: Properties) -> Moment | None:
    """Return when the shot was taken, and never when it was scanned."""
    moments = _moments(properties, _TAKEN)
    return moments[0] if moments else None


def _moments(properties: Properties, names: Sequence[str]) -> list[Moment]:
    moments = [date_in_tag(properties[name]) for name in names if name in properties]
    return [moment for moment in moments if moment]


def _position(properties: Properties) -> Position | None:
    if _LATITUDE not in properties:
        return None
    try:
        return position_of(_angle(properties, _LATITUDE), _angle(properties, _LONGITUDE))
    except ValueError:
        return None


def _angle(properties: Properties, name: str) -> float:
    """Read an angle such as "51,30.5N". Raises ValueError if it is missing or malformed."""
    match = _ANGLE.fullmatch(properties.get(name, "").strip())
    if not match:
        raise ValueError("not an angle")
    parts = [float(part) for part in match["parts"].split(",")]
    hemisphere = match["hemisphere"] or properties.get(f"{name}Ref", "")
    return to_degrees(parts, hemisphere)


def _labels(properties: Properties) -> SourceLabels:
    def items(name: str) -> list[str]:
        return properties[name].split(_ITEM_SEPARATOR) if name in properties else []

    def default_texts(*names: str) -> tuple[str, ...]:
        # Of several languages, the default one comes first.
        return distinct_texts(items(name)[0] for name in names if name in properties)

    paths = []
    for name, separator in _KEYWORD_LISTS.items():
        paths += [item.replace(separator, PATH_SEPARATOR) for item in items(name)]
    keywords = keywords_in(paths)
    # A list that is there but empty was emptied. One with a program's own tags alone was not.
    was_emptied = paths and not distinct_texts(paths)

    people = items(_PEOPLE)
    for name in properties:
        if name.endswith(_REGIONS_IN_ANY_NAMESPACE):
            people += items(name)
    people += people_in(paths)

    comments = [text for text in default_texts(USER_COMMENT) if not is_camera_data(text)]
    return SourceLabels(
        people=distinct_texts(people) if people else None,
        keywords=keywords if keywords or was_emptied else None,
        titles=default_texts(_TITLE, _HEADLINE),
        captions=(*default_texts(_DESCRIPTION), *comments),
        rating=stars(properties.get(_RATING)),
        favourite=properties.get(_FAVOURITE, "").lower() == "true",
    )


def xmp_of(metadata: Metadata) -> bytes:
    """Return a packet with the date, position and labels alone. It is empty if none is known."""
    attributes = []
    if metadata.taken:
        date = metadata.taken.isoformat()[: _ISO_DATE_LENGTHS[metadata.precision]]
        attributes.append(f'exif:DateTimeOriginal="{date}"')
    if metadata.latitude is not None and metadata.longitude is not None:
        latitude = _format_angle(metadata.latitude, positive="N", negative="S")
        longitude = _format_angle(metadata.longitude, positive="E", negative="W")
        attributes.append(f'exif:GPSLatitude="{latitude}"')
        attributes.append(f'exif:GPSLongitude="{longitude}"')
    elements = _format_labels(metadata.labels)
    if not (attributes or elements):
        return b""
    declarations = [f'xmlns:{prefix}="{_NAMESPACES[prefix]}"' for prefix in _WRITTEN_NAMESPACES]
    all_attributes = " ".join(declarations + attributes)
    return (
        f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_NAMESPACES["rdf"]}">'
        f'<rdf:Description rdf:about="" {all_attributes}>{elements}</rdf:Description>'
        "</rdf:RDF></x:xmpmeta>"
    ).encode()


def _format_angle(angle: float, *, positive: str, negative: str) -> str:
    degrees, minutes = divmod(round(abs(angle) * 60, 6), 60)
    hemisphere = negative if angle < 0 else positive
    return f"{degrees:.0f},{minutes:.6f}{hemisphere}"


def _format_labels(labels: Labels) -> str:
    elements = []
    if labels.rating:
        elements.append(f"<xmp:Rating>{labels.rating}</xmp:Rating>")
    if labels.favourite:
        elements.append("<xmpDM:good>True</xmpDM:good>")
    if labels.people:
        elements.append(_format_list("iptc:PersonInImage", "rdf:Bag", labels.people))
    if labels.keywords:
        elements.append(_format_list("dc:subject", "rdf:Bag", labels.keywords))
    if labels.title:
        elements.append(_format_list("dc:title", "rdf:Alt", [labels.title]))
    if labels.caption:
        elements.append(_format_list("dc:description", "rdf:Alt", [labels.caption]))
    return "".join(elements)


def _format_list(name: str, kind: str, values: Sequence[str]) -> str:
    items = "".join(f"<rdf:li>{escape(value)}</rdf:li>" for value in values)
    return f"<{name}><{kind}>{items}</{kind}></{name}>"
