"""Which label wins where sources differ, and what is no label at all."""

import json
import struct

import pytest
from PIL import ExifTags, Image
from PIL.ExifTags import Base as Tag
from PIL.PngImagePlugin import PngInfo

from cirplant_core import Collection, images
from cirplant_core.images import Labels, Metadata, xmp_of
from cirplant_core.images.metadata import read_metadata, sidecars
from tests.support import cameras
from tests.support.library import COLOSSEUM, LOUVRE, put

PICTURE = Image.new("RGB", (32, 32), "red")
SPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
}


def packet(**properties):
    """A property such as dc:subject is given as dc_subject."""
    written = ""
    for name, value in properties.items():
        if isinstance(value, list):
            value = f"<rdf:Bag>{''.join(f'<rdf:li>{each}</rdf:li>' for each in value)}</rdf:Bag>"
        written += "<{0}>{1}</{0}>".format(name.replace("_", ":"), value)
    spaces = " ".join(f'xmlns:{prefix}="{address}"' for prefix, address in SPACES.items())
    return f"<rdf:RDF {spaces}><rdf:Description>{written}</rdf:Description></rdf:RDF>".encode()


def labelled(**labels):
    return xmp_of(Metadata(labels=Labels(**labels)))


def iptc_segments(keywords):
    record = b"".join(struct.pack(">3BH", 0x1C, 2, 25, len(each)) + each for each in keywords)
    resource = b"8BIM\4\4\0\0" + len(record).to_bytes(4) + record
    parts = (resource[start : start + 60_000] for start in range(0, len(resource), 60_000))
    contents = (b"Photoshop 3.0\0" + part for part in parts)
    return b"".join(b"\xff\xed" + (len(each) + 2).to_bytes(2) + each for each in contents)


def read(folder, **options):
    PICTURE.save(folder / "a.jpg", **options)
    return read_metadata(folder, "a.jpg")


@pytest.mark.parametrize("raw", ["a.dng", "a.NEF"])
def test_a_jpeg_has_the_labels_of_the_raw_file_that_it_stands_for(tmp_path, raw):
    (tmp_path / raw).write_bytes(cameras.dng(PICTURE))
    (tmp_path / f"{raw}.xmp").write_bytes(labelled(people=("Odile",), keywords=("Fair",), rating=4))
    found = read(tmp_path, xmp=labelled(keywords=("Beach",)))
    assert found.labels == Labels(("Odile",), ("Beach", "Fair"), rating=4)


def test_so_it_has_those_inside_the_raw_file(tmp_path):
    PICTURE.save(tmp_path / "a.dng", "TIFF", tiffinfo={Tag.XMLPacket: labelled(title="Fair")})
    assert read(tmp_path).labels.title == "Fair"


def test_a_change_to_the_raw_file_s_sidecar_is_followed(tmp_path):
    folder = put(tmp_path / "p/a.jpg").parent
    (folder / "a.dng").write_bytes(cameras.dng(PICTURE))
    photos = Collection.open(folder)
    (folder / "a.dng.xmp").write_bytes(labelled(people=("Odile",)))
    photos.refresh()
    assert photos.info("a.jpg").people == ["Odile"]


def position_in_xmp(at):
    return xmp_of(Metadata(latitude=at[0], longitude=at[1]))


def position_in_takeout(at):
    return json.dumps({"geoData": {"latitude": at[0], "longitude": at[1]}}).encode()


@pytest.mark.parametrize(
    ("beside", "expected"),
    [
        ({"a.xmp": position_in_xmp(COLOSSEUM)}, COLOSSEUM),
        ({"a.jpg.json": position_in_takeout(COLOSSEUM)}, COLOSSEUM),
        ({"a.xmp": position_in_xmp(LOUVRE), "a.json": position_in_takeout(COLOSSEUM)}, COLOSSEUM),
        ({"a.jpg.json": position_in_takeout((0, 0))}, LOUVRE),
    ],
)
def test_a_corrected_position_replaces_the_camera_s(tmp_path, beside, expected):
    for name, content in beside.items():
        (tmp_path / name).write_bytes(content)
    found = read(tmp_path, exif=cameras.exif(at=LOUVRE))
    assert (found.latitude, found.longitude) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("sidecar", "content", "people", "keywords"),
    [
        ("a.xmp", labelled(people=("Tim",), keywords=("Sailing",)), ("Tim",), ("Sailing",)),
        ("a.json", b'{"people": [{"name": "Tim"}]}', ("Tim",), ("Rowing",)),
        ("a.xmp", packet(dc_subject=[]), ("Tom",), ()),
        ("a.xmp", labelled(rating=3), ("Tom",), ("Tom", "Rowing")),
        ("a.xmp", packet(dc_subject=["darktable|changed"]), ("Tom",), ("Tom", "Rowing")),
        ("a.json", b'{"description": ""}', ("Tom",), ("Tom", "Rowing")),
    ],
    ids=range(6),
)
def test_a_sidecar_replaces_the_lists_that_it_has(tmp_path, sidecar, content, people, keywords):
    (tmp_path / sidecar).write_bytes(content)
    own = labelled(people=("Tom",), keywords=("Tom", "Rowing"))
    assert read(tmp_path, xmp=own, extra=iptc_segments([b"Rowing"])).labels[:2] == (
        people,
        keywords,
    )


@pytest.mark.parametrize(
    ("lists", "keywords"),
    [
        ({"lr_hierarchicalSubject": ["Events|Regatta|Prizes"]}, ("Events", "Regatta", "Prizes")),
        ({"dc_subject": ["Events|Regatta", "AC/DC"]}, ("Events", "Regatta", "AC/DC")),
        ({"digiKam_TagsList": ["People/Family/Tom"]}, ("Family", "Tom")),
        ({"digiKam_TagsList": ["_Digikam_Internal_Tags_/Pick Label None"]}, ()),
        (
            {
                "dc_subject": ["darktable", "format", "nef", "sea"],
                "lr_hierarchicalSubject": ["darktable|format|nef", "sea"],
            },
            ("sea",),
        ),
    ],
)
def test_each_step_of_a_path_is_a_keyword_unless_a_program_made_it(tmp_path, lists, keywords):
    assert read(tmp_path, xmp=packet(**lists)).labels.keywords == keywords


LONG = "The annual general meeting of the allotment holders of Kiel and its surroundings"


@pytest.mark.parametrize(
    ("in_xmp", "in_iptc", "added"),
    [
        ("庙会", b"??", ()),
        ("庙会 2019", "庙会 2019".encode("gbk"), ()),
        ("Łódź", "Łódź".encode("cp1252", "replace"), ()),
        ("Förde", "Förde".encode("mac_roman"), ()),
        (LONG, LONG[:64].encode(), ()),
        ("庙会", "灯笼".encode(), ("灯笼",)),
        ("庙会", "Förde".encode("cp1252"), ("Förde",)),
    ],
)
def test_iptc_adds_keywords_but_no_spoilt_copies(tmp_path, in_xmp, in_iptc, added):
    found = read(tmp_path, xmp=packet(dc_subject=[in_xmp]), extra=iptc_segments([in_iptc]))
    assert found.labels.keywords == (in_xmp, *added)


def test_a_headline_is_the_title_if_there_is_no_other(tmp_path):
    assert read(tmp_path, xmp=packet(photoshop_Headline="We won")).labels.title == "We won"
    both = packet(photoshop_Headline="We won", dc_title=["Regatta"])
    assert read(tmp_path, xmp=both).labels.title == "Regatta"


def with_comment(comment, order="<"):
    tags = Image.Exif()
    tags.endian = order
    tags[Tag.ImageDescription] = "OLYMPUS DIGITAL CAMERA"
    tags[ExifTags.IFD.Exif] = {Tag.UserComment: comment}
    return tags


@pytest.mark.parametrize(
    ("comment", "order", "caption"),
    [
        (b"ASCII\0\0\0Gran at 90  ", "<", "Gran at 90"),
        (bytes(8) + "Zoë's cake".encode(), "<", "Zoë's cake"),
        (b"Gran's birthday", "<", "Gran's birthday"),
        (b"UNICODE\0" + "庙会".encode("utf-16-le"), "<", "庙会"),
        (b"UNICODE\0" + "庙会".encode("utf-16-be"), ">", "庙会"),
        (b"UNICODE\0" + "Zoë's cake".encode("utf-16-be"), "<", "Zoë's cake"),
        (bytes(264), "<", None),
        (b"ASCII\0\0\0" + b" " * 36, "<", None),
        (b"\x12\xf8\x0f;binary\0\1\2 notes", "<", None),
        (b"ASCII\0\0\0filter: 0; touch: (-1.0, -1.0); sceneMode: 8;", "<", None),
        (b"ASCII\0\0\0Screenshot", "<", None),
    ],
)
def test_a_user_s_comment_is_a_caption_and_a_camera_s_is_not(tmp_path, comment, order, caption):
    assert read(tmp_path, exif=with_comment(comment, order)).labels.caption == caption


@pytest.mark.parametrize(
    ("text", "is_kept"),
    [
        *(
            (text, False)
            for text in (
                *("SAMSUNG CAMERA PICTURES", "KONICA MINOLTA DIGITAL CAMERA", "SONY DSC"),
                *("KODAK Digital Still Camera", "Exif_JPEG_PICTURE", "DCIM\\100GOPRO", "oznor"),
                *("ZORKI DIGITAL CAMERA", "Acme X100 picture"),
            )
        ),
        ("Grandad unwrapping his first digital camera", True),
        ("MY FIRST DIGITAL CAMERA", True),
        ("My Canon", True),
        ("Olympus", True),
    ],
)
def test_a_caption_that_only_names_the_camera_is_none(tmp_path, text, is_kept):
    camera = cameras.exif(camera=("Acme", "X100"))
    found = read(tmp_path, xmp=labelled(caption=text), exif=camera)
    assert found.labels.caption == (text if is_kept else None)


MANY = tuple(f"keyword number {number}" for number in range(5000))


def test_no_keyword_or_caption_is_cut_off_in_a_file_or_in_its_web_copy(tmp_path):
    labels = Labels(keywords=(*MANY, "long " * 99 + "end"), caption="word " * 999 + "end")
    xmp = xmp_of(Metadata(labels=labels))
    (tmp_path / "a.xmp").write_bytes(xmp)
    assert read(tmp_path).labels == labels
    (tmp_path / "copy.jpg").write_bytes(images.web_copy(tmp_path / "a.jpg", xmp=xmp))
    assert read_metadata(tmp_path, "copy.jpg").labels == labels
    assert images.load(tmp_path / "copy.jpg", 32).size == PICTURE.size


def test_iptc_may_run_through_several_segments(tmp_path):
    found = read(tmp_path, extra=iptc_segments([each.encode() for each in MANY]))
    assert found.labels.keywords == MANY


def test_metadata_of_several_megabytes_is_read(tmp_path):
    padded = labelled(title="Regatta") + b" " * 5_000_000
    (tmp_path / "a.xmp").write_bytes(padded)
    assert read(tmp_path).labels.title == "Regatta"
    chunks = PngInfo()
    chunks.add_itxt(
        "XML:com.adobe.xmp", padded.replace(b"<dc:title>", b" " * 2**23 + b"<dc:title>")
    )
    PICTURE.save(tmp_path / "b.png", pnginfo=chunks)
    assert read_metadata(tmp_path, "b.png").labels.title == "Regatta"


def test_a_sidecar_past_the_limit_is_reported_and_still_hides_its_photo(
    tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(sidecars, "LARGEST_METADATA", 1000)
    for name, is_trashed in (("kept", False), ("trashed", True)):
        photo = put(tmp_path / f"p/{name}.jpg")
        record = {"description": "long " * 1000, "trashed": is_trashed}
        photo.with_suffix(".json").write_text(json.dumps(record))
    assert Collection.open(tmp_path / "p").ids == ["kept.jpg"]
    assert "kept.json has over" in caplog.text
