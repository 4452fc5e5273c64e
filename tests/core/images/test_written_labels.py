"""People, keywords, captions and ratings, where photo tools put them."""

import json
import struct

import pytest
from PIL import Image
from PIL.ExifTags import Base as Tag

from cirplant_core.images import Labels, Metadata, read_metadata, xmp_of
from tests.support.cameras import encoded

PICTURE = Image.new("RGB", (16, 16), "red")
LIGHTROOM = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:xmp="http://ns.adobe.com/xap/1.0/"
 xmlns:ext="http://iptc.org/std/Iptc4xmpExt/2008-02-29/" xmp:Rating="4"
 xmlns:rs="http://www.metadataworkinggroup.com/schemas/regions/">
<dc:subject><rdf:Bag><rdf:li>Segeln</rdf:li><rdf:li>Förde</rdf:li></rdf:Bag></dc:subject>
<dc:title><rdf:Alt><rdf:li xml:lang="x-default">Regatta</rdf:li></rdf:Alt></dc:title>
<dc:description><rdf:Alt><rdf:li xml:lang="x-default">Wind &amp;
 rain</rdf:li></rdf:Alt></dc:description>
<ext:PersonInImage><rdf:Bag><rdf:li>Marta</rdf:li></rdf:Bag></ext:PersonInImage>
<rs:Regions rdf:parseType="Resource"><rs:RegionList><rdf:Bag>
<rdf:li><rdf:Description rs:Name="Zoë" rs:Type="Face"/></rdf:li>
<rdf:li rdf:parseType="Resource"><rs:Name>Marta</rs:Name><rs:Type>Face</rs:Type></rdf:li>
</rdf:Bag></rs:RegionList></rs:Regions>
</rdf:Description></rdf:RDF></x:xmpmeta>"""
REGATTA = Labels(("Marta", "Zoë"), ("Segeln", "Förde"), "Regatta", "Wind & rain", 4)


def labels_in(folder, name="a.jpg"):
    return read_metadata(folder, name).labels


@pytest.mark.parametrize("name", ["a.jpg", "a.webp", "a.avif"])
def test_xmp_inside_the_file(tmp_path, name):
    PICTURE.save(tmp_path / name, xmp=LIGHTROOM.encode())
    assert labels_in(tmp_path, name) == REGATTA


@pytest.mark.parametrize("sidecar", ["a.xmp", "a.jpg.xmp", "a.XMP"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_xmp_sidecar(tmp_path, sidecar, encoding):
    PICTURE.save(tmp_path / "a.jpg")
    (tmp_path / sidecar).write_text(LIGHTROOM, encoding)
    assert labels_in(tmp_path) == REGATTA


def test_a_sidecar_corrects_names_and_can_take_the_stars_away(tmp_path):
    PICTURE.save(tmp_path / "a.jpg", xmp=LIGHTROOM.encode())
    sidecar = LIGHTROOM.replace('Rating="4"', 'Rating="0"').replace("Zoë", "Tom")
    (tmp_path / "a.xmp").write_text(sidecar, "utf-8")
    assert labels_in(tmp_path) == REGATTA._replace(people=("Marta", "Tom"), rating=None)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_iptc(tmp_path, encoding):
    texts = [(25, "Förde"), (25, "Segeln"), (5, "Regatta"), (120, "Café")]
    values = [(kind, text.encode(encoding)) for kind, text in texts]
    record = b"".join(struct.pack(">3BH", 0x1C, 2, kind, len(v)) + v for kind, v in values)
    block = b"Photoshop 3.0\08BIM\4\4\0\0" + struct.pack(">I", len(record)) + record
    jpeg = encoded(PICTURE)
    segment = b"\xff\xed" + struct.pack(">H", len(block) + 2) + block
    (tmp_path / "a.jpg").write_bytes(jpeg[:2] + segment + jpeg[2:])
    assert labels_in(tmp_path) == Labels((), ("Förde", "Segeln"), "Regatta", "Café")


def test_exif_as_windows_writes_it_and_not_a_camera_s_boilerplate(tmp_path):
    tags = Image.Exif()
    tags[Tag.XPKeywords] = "Förde;Segeln\0".encode("utf-16-le")
    tags[Tag.Rating] = 5
    tags[Tag.ImageDescription] = "OLYMPUS DIGITAL CAMERA  "
    PICTURE.save(tmp_path / "a.jpg", exif=tags)
    assert labels_in(tmp_path) == Labels(keywords=("Förde", "Segeln"), rating=5)


def test_takeout_whatever_stands_among_the_people(tmp_path):
    PICTURE.save(tmp_path / "a.jpg")
    record = {
        "people": [{"name": "Zoë"}, {"name": 7}, None],
        "description": "Hi",
        "favorited": True,
    }
    (tmp_path / "a.jpg.supplemental-metadata.json").write_text(json.dumps(record))
    assert labels_in(tmp_path) == Labels(people=("Zoë",), caption="Hi", favourite=True)


def test_what_a_space_is_given_reads_back_the_same(tmp_path):
    labels = REGATTA._replace(caption='<b>"Wind" & rain</b>', favourite=True)
    PICTURE.save(tmp_path / "a.jpg", xmp=xmp_of(Metadata(labels=labels)))
    assert labels_in(tmp_path) == labels
