"""What the files beside a picture say of it, and what its name says."""

import json
import re
from datetime import datetime

import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from cirplant_core.images import Metadata, read_metadata, sidecar_stem
from tests.support import cameras

TAKEN = datetime(2019, 7, 4, 10, 15)
PARIS = (48.8566, 2.3522)
LONG = "a_very_long_name_that_takeout_has_to_cut_short_"
XMP = """<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description xmlns:e="http://ns.adobe.com/exif/1.0/" e:GPSLatitude="48,51.396N">
   <e:DateTimeOriginal>2019-07-04T10:15:00.25+02:00</e:DateTimeOriginal>
   <e:GPSLongitude>2,21,7.92E</e:GPSLongitude>
  </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>"""


def takeout(timestamp="1562228100", at=PARIS):
    place = {"latitude": at[0], "longitude": at[1]}
    return json.dumps({"photoTakenTime": {"timestamp": timestamp}, "geoData": place}, indent=1)


def beside(folder, picture, sidecar, content, exif=b""):
    Image.new("RGB", (8, 8)).save(folder / picture, "JPEG", exif=exif)
    (folder / sidecar).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_metadata(folder, picture)


@pytest.mark.parametrize(
    ("picture", "sidecar"),
    [
        ("a.jpg", "a.jpg.json"),
        ("a.jpg", "a.json"),
        ("a.b.jpg", "a.b.jpg.supplemental-metadata.json"),
        ("a.jpg", "a.jpg.suppl.json"),
        (f"{LONG[:30]}.jpg", f"{LONG[:30]}.jpg.supplementa.json"),
        (f"{LONG[:41]}.jpg", f"{LONG[:41]}.jpg..json"),
        (f"{LONG[:44]}.jpg", f"{LONG[:44]}.j.json"),
        (f"{LONG}.jpg", f"{LONG[:46]}.json"),
        (f"{LONG}(2).jpg", f"{LONG[:46]}(2).json"),
        ("a(1).jpg", "a.jpg(1).json"),
        ("a(1).jpg", "a(1).jpg.json"),
        ("a(1).jpg", "a.jpg.supplemental-metadata(1).json"),
        ("a-edited.jpg", "a.jpg.json"),
        ("a-edited(1).jpg", "a.jpg(1).json"),
        ("a(1)-bearbeitet.jpg", "a.jpg.supplemental-metadata(1).json"),
        ("Plum cake.jpg", "Plum cake.supplemental-metadata.json"),
        ("IMG_0412-editat.JPG", "IMG_0412.JPG.json"),
        ("a-edited.jpg", "a.HEIC.json"),
        ("a-edi.jpg", "a.jpg.json"),
        (f"{LONG[:43]}-bea.jpg", f"{LONG[:43]}.jp.json"),
        ("a.jpg", "a.JSON"),
        ("a.jpg", "a.xmp"),
        ("a.JPG", "a.JPG.XMP"),
        ("a.b.jpg", "a.b.XMP"),
    ],
)
def test_a_sidecar_is_found_under_each_of_its_names(tmp_path, picture, sidecar):
    found = beside(tmp_path, picture, sidecar, XMP if "xmp" in sidecar.lower() else takeout())
    assert (found.taken, found[2:4]) == (TAKEN, pytest.approx(PARIS))
    assert sidecar_stem(sidecar)
    assert picture.startswith(sidecar_stem(sidecar))


@pytest.mark.parametrize("name", ["a(1).jpg", "a-red.jpg", "a-edinburgh.jpg"])
def test_another_picture_does_not_take_the_first_one_s_sidecar(tmp_path, name):
    assert beside(tmp_path, name, "a.jpg.json", takeout()).taken is None


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(("sidecar", "text"), [("a.json", takeout()), ("a.xmp", XMP)], ids="jx")
def test_a_sidecar_saved_on_windows_reads_the_same(tmp_path, sidecar, text, encoding):
    found = beside(tmp_path, "a.jpg", sidecar, text.replace("\n", "\r\n").encode(encoding))
    assert (found.taken, found[2:4]) == (TAKEN, pytest.approx(PARIS))


def seconds(utc):
    return str(int(datetime.fromisoformat(f"{utc}Z").timestamp()))


@pytest.mark.parametrize(
    ("at", "utc", "local"),
    [
        ((35.68, 139.69), "2019-07-04 10:15", "2019-07-04 19:15"),
        ((-13.83, -171.76), "2018-07-04 23:00", "2018-07-05 12:00"),  # Apia, past the date line.
        ((42.88, -8.54), "2019-07-04 22:30", "2019-07-05 00:30"),  # Galicia, in summer time.
        ((19.07, 72.88), "2019-01-04 10:00", "2019-01-04 15:30"),
    ],
)
def test_takeout_s_utc_becomes_the_time_on_the_clocks_there(tmp_path, at, utc, local):
    found = beside(tmp_path, "a.jpg", "a.json", takeout(seconds(utc), at))
    assert found.taken == datetime.fromisoformat(local)


def xmp(**dates):
    spaces = 'xmlns:p="http://ns.adobe.com/photoshop/1.0/" xmlns:x="http://ns.adobe.com/xap/1.0/"'
    fields = " ".join(f'{name.replace("_", ":")}="{value}"' for name, value in dates.items())
    without_date = re.sub("<e:DateTimeOriginal>.*", "", XMP)
    return without_date.replace("e:GPSLatitude=", f"{spaces} {fields} e:GPSLatitude=")


SCANNED = "2021-11-02T09:00"
UPLOADED = {
    key: {"timestamp": seconds("2023-01-05 10:00")} for key in ("photoTakenTime", "creationTime")
}


@pytest.mark.parametrize(
    ("sidecar", "content", "expected"),
    [
        ("a.xmp", xmp(p_DateCreated="1987-06-14"), "1987-06-14"),
        ("a.xmp", xmp(e_DateTimeOriginal=SCANNED, p_DateCreated="1987-06-14"), "1987-06-14"),
        ("a.xmp", xmp(p_DateCreated="2021-11-01T23:00"), SCANNED),
        ("a.xmp", xmp(p_DateCreated="2021"), SCANNED),
        ("a.xmp", xmp(x_CreateDate="2023-01-05"), SCANNED),
        ("a.json", takeout(seconds("1987-06-14 10:00")), "1987-06-14 12:00"),
        ("a.json", takeout(seconds("2021-11-02 19:00")), SCANNED),
        ("a.json", json.dumps(UPLOADED), SCANNED),
    ],
    ids=range(8),
)
def test_a_date_corrected_in_a_sidecar_overrules_the_file_s(tmp_path, sidecar, content, expected):
    found = beside(tmp_path, "a.jpg", sidecar, content, cameras.exif("2021:11:02 09:00:00", PARIS))
    assert found.taken == datetime.fromisoformat(expected)


@pytest.mark.parametrize(
    ("path", "clock", "expected"),
    [
        ("IMG_20160220_101500.jpg", "1969:12:31 19:00:00", "2016-02-20 10:15"),
        ("a.jpg", "1970:01:01 05:30:00", None),
        ("2012-08-05 Lake/DSC_0001.jpg", "2000:01:01 00:00:00", "2012-08-05"),
        ("2012-08-05 Lake/DSC_0001.jpg", "2000:01:03 07:12:40", "2012-08-05"),
        ("2012-08-05 Lake/DSC_0001.jpg", "2009:01:01 00:12:40", "2012-08-05"),
        ("a.jpg", "2000:01:01 00:00:00", None),
        ("1999-12-31 Party/a.jpg", "2000:01:01 00:02:10", "2000-01-01 00:02:10"),
        ("2012-08-05 Backup/a.jpg", "2009:03:01 10:00:00", "2009-03-01 10:00"),
    ],
)
def test_an_unset_clock_gives_way_to_the_name(tmp_path, path, clock, expected):
    (tmp_path / path).parent.mkdir(exist_ok=True)
    Image.new("RGB", (8, 8)).save(tmp_path / path, exif=cameras.exif(clock))
    assert read_metadata(tmp_path, path).taken == (expected and datetime.fromisoformat(expected))


@pytest.mark.parametrize(
    "written",
    [
        *("Thu, 04 Jul 2019 10:15:00 +0200", "Thu 04 Jul 2019 10:15:00 AM CEST"),
        *("Thu Jul  4 10:15:00 2019", "2019:07:04 10:15:00", "2019-07-04T10:15:00+02:00"),
    ],
)
def test_a_png_s_creation_time_is_read(tmp_path, written):
    chunks = PngInfo()
    chunks.add_text("Creation Time", written, zip="," in written)
    Image.new("RGB", (8, 8)).save(tmp_path / "a.png", pnginfo=chunks)
    assert read_metadata(tmp_path, "a.png").taken == TAKEN


def test_an_iptc_date_is_read(tmp_path):
    fields = b"\x1c\x02\x37\0\x0820190704\x1c\x02\x3c\0\x0b101500+0200\0\0\0"
    content = b"Photoshop 3.0\x008BIM\4\4\0\0" + len(fields).to_bytes(4) + fields
    picture = Image.new("RGB", (8, 8))
    picture.save(tmp_path / "a.jpg", extra=b"\xff\xed" + (len(content) + 2).to_bytes(2) + content)
    tags = ImageFileDirectory_v2()
    tags.tagtype[33723] = 7
    tags[33723] = fields
    picture.save(tmp_path / "a.tif", tiffinfo=tags)
    assert [read_metadata(tmp_path, name).taken for name in ("a.jpg", "a.tif")] == [TAKEN] * 2


def test_each_field_comes_from_the_first_source_that_has_it(tmp_path):
    exif = cameras.exif("2019:07:04 04:05:06")
    found = beside(tmp_path, "20100101.jpg", "20100101.json", takeout(), exif)
    assert found[:4] == (datetime(2019, 7, 4, 4, 5, 6), "second", *PARIS)
    found = beside(tmp_path, "20100101.jpg", "20100101.json", takeout(at=(0, 0)))
    assert found[:4] == (datetime(2019, 7, 4, 8, 15), "second", None, None)
    found = beside(tmp_path, "20100101.jpg", "20100101.json", takeout("0"))
    assert found[:4] == (datetime(2010, 1, 1), "day", *PARIS)


ENTITY = '<!DOCTYPE x [<!ENTITY year "2019">]>' + XMP.partition("\n")[2].replace("2019", "&year;")
BROKEN = {
    "text.json": "no JSON",
    "list.json": "[1]",
    "deep.json": "[" * 100_000,
    "wild.json": takeout("9" * 30, (float("nan"), 10**400)),
    "null.json": takeout(None, (None, [])),
    "cut.xmp": XMP[:200],
    "entity.xmp": ENTITY,
    "encoding.xmp": '<?xml version="1.0" encoding="none"?><a/>',
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_sidecar_leaves_the_date_to_the_name(tmp_path, name):
    found = beside(tmp_path, f"20100101 {name.split('.')[0]}.jpg", f"20100101 {name}", BROKEN[name])
    assert found == Metadata(datetime(2010, 1, 1), "day", width=8, height=8)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("IMG_20190704_101500.jpg", "2019-07-04 10:15:00"),
        ("IMG20190704101500.jpg", "2019-07-04 10:15:00"),
        ("PXL_20190704_101500123.MP.jpg", "2019-07-04 10:15:00"),
        ("Screenshot 2019-07-04 at 10.15.00.png", "2019-07-04 10:15:00"),
        ("Screenshot 2019-07-04 at 1.15.00\u202fPM.png", "2019-07-04 13:15:00"),
        ("Screenshot_2019-07-04-10-15-00-123_app.png", "2019-07-04 10:15:00"),
        ("2001/IMG-20190704-WA0001.jpg", "2019-07-04"),
        ("20190704_0001.jpg", "2019-07-04"),
        ("2019/07/04/a.jpg", "2019-07-04"),
        ("2019/07-04 Rome/a.jpg", "2019-07-04"),
        ("2019/2019-07-04 Rome/best/a.jpg", "2019-07-04"),
        ("Lisbon, July 4, 2017/a.jpg", "2017-07-04"),
        ("4th Jul 2017 Lisbon/a.jpg", "2017-07-04"),
        ("scan_04-JUL-2017.jpg", "2017-07-04"),
        ("Lisbon July 2017/a.jpg", "2017-07"),
        ("Bodrum APRİL 2017/a.jpg", "2017-04"),
        ("2019/07/a.jpg", "2019-07"),
        ("2019/07 July/a.jpg", "2019-07"),
        ("2019-07 Italy/a.jpg", "2019-07"),
        ("2019/13/a.jpg", "2019"),
        ("2019/Italy/07/a.jpg", "2019"),
        ("Takeout/Photos from 2019/a.jpg", "2019"),
    ],
)
def test_names_give_dates(tmp_path, path, expected):
    precision = {4: "year", 7: "month", 10: "day", 19: "second"}[len(expected)]
    start = datetime.fromisoformat(expected + "0000-01-01"[len(expected) :])
    assert read_metadata(tmp_path, path) == Metadata(start, precision)


def test_the_root_s_own_name_counts_but_not_those_above_it(tmp_path):
    assert read_metadata(tmp_path / "2019", "07/a.jpg")[:2] == (datetime(2019, 7, 1), "month")
    assert read_metadata(tmp_path / "2019" / "photos", "a.jpg") == Metadata()


@pytest.mark.parametrize(
    "path",
    """3219071234_ab12.jpg 2019070412_ab12cd34ef.jpg 20120304_ab12cd34ef.jpg DSC_2019.jpg 2019.jpg
    1920x1080/a.jpg wall_1920x1080.jpg 0000/a.jpg 0999/07/a.jpg 2048/a.jpg 1920-1080/a.jpg
    ab20190704cd.jpg ab20190704.jpg 20190704-ab12-4cd3-8ef4-0123456789ab.jpg 20191345.jpg
    pexels-photo-20120304.jpeg 000020190704.jpg 20190704999999.jpg 04-07-2019.jpg
    Omar_2019/a.jpg may_12_1920x1080.jpg""".split(),
)
def test_numbers_that_merely_look_like_dates_are_none(tmp_path, path):
    assert read_metadata(tmp_path, path) == Metadata()
