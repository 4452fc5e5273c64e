"""What a picture's own header says."""

import os
import struct
from datetime import datetime

import imagecodecs
import numpy as np
import pytest
from PIL import ExifTags, Image, PngImagePlugin
from PIL.TiffImagePlugin import IFDRational

from cirplant_core import images
from cirplant_core.images import (
    SIGNATURE_BYTES,
    Metadata,
    formats_of,
    is_video,
    read_metadata,
    xmp_of,
)
from tests.support import cameras

TAKEN = datetime(2019, 7, 4, 10, 15)
WRITTEN = "2019:07:04 10:15:00"
LIMA = (-12.0464, -77.0428)
CANON = ("Canon", "Canon EOS R5")
EXIF = cameras.exif(WRITTEN, LIMA, CANON, orientation=6)
EXPECTED = Metadata(TAKEN, "second", *map(pytest.approx, LIMA), "Canon EOS R5", 64, 96)
PICTURE = Image.new("RGB", (96, 64), "red")
KINDS = ["JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF"]


def encoded(kind="JPEG", **options):
    return cameras.encoded(PICTURE, kind, **options)


@pytest.fixture
def read(tmp_path):
    def read(data, name="a"):
        (tmp_path / name).write_bytes(data)
        return read_metadata(tmp_path, name)

    return read


def box(kind, content):
    return (8 + len(content)).to_bytes(4) + kind + content


@pytest.mark.parametrize("kind", KINDS)
def test_every_format_gives_date_position_camera_and_upright_size(read, kind):
    assert read(encoded(kind, exif=EXIF)) == EXPECTED


@pytest.mark.parametrize("kind", [*KINDS, "GIF", "BMP"])
@pytest.mark.parametrize("lossless", [False, True])
def test_a_bare_picture_gives_its_size_alone(read, kind, lossless):
    assert read(encoded(kind, lossless=lossless)) == Metadata(width=96, height=64)


@pytest.mark.parametrize("kind", KINDS)
def test_every_format_gives_its_xmp(read, kind):
    packet = xmp_of(Metadata(TAKEN, "second", *LIMA))
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", packet.decode(), zip=True)
    data = encoded(kind, xmp=packet, pnginfo=text, tiffinfo={700: packet})
    assert read(data)[:4] == EXPECTED[:4]


def test_a_png_s_exif_may_follow_its_pixels(read):
    data = encoded("PNG", exif=EXIF)
    start = data.index(b"eXIf") - 4
    end = data.index(b"IDAT") - 4
    assert read(data[:start] + data[end:-12] + data[start:end] + data[-12:]) == EXPECTED


@pytest.mark.parametrize("packed", [False, True])
def test_jpeg_xl_gives_its_exif_and_keeps_its_own_orientation(read, packed):
    data = imagecodecs.jpegxl_encode(np.asarray(PICTURE), usecontainer=True)
    content = bytes(4) + EXIF[6:]
    packed_box = box(b"brob", b"Exif" + imagecodecs.brotli_encode(content))
    data += packed_box if packed else box(b"Exif", content)
    assert read(data) == EXPECTED._replace(width=96, height=64)


def test_cr3_keeps_each_directory_in_a_box(read):
    source = Image.Exif()
    source.load(EXIF)

    def tiff(tags):
        written = Image.Exif()
        written.update(tags)
        return written.tobytes()[6:]

    parts = box(b"CMT1", tiff({256: 96, 257: 64, 271: CANON[0], 272: CANON[1], 274: 6}))
    parts += box(b"CMT2", tiff(source.get_ifd(ExifTags.IFD.Exif)))
    parts += box(b"CMT4", tiff(source.get_ifd(ExifTags.IFD.GPSInfo)))
    canon = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")
    data = box(b"ftyp", b"crx \0\0\0\1crx isom") + box(b"moov", box(b"uuid", canon + parts))
    assert read(data) == EXPECTED


def test_raf_keeps_its_exif_in_its_preview(read):
    preview = encoded(exif=EXIF)
    places = struct.pack(">IIII", 100, len(preview), 100 + len(preview), 12)
    records = struct.pack(">IHHHH", 1, 0x111, 4, 4000, 6000)
    data = b"FUJIFILMCCD-RAW ".ljust(84, b"\0") + places + preview + records
    assert read(data) == EXPECTED._replace(width=4000, height=6000)


@pytest.mark.parametrize("signature", [b"IIRO", b"IIU\0"])
def test_orf_and_rw2_are_tiffs_under_another_number(read, signature):
    assert read(signature + encoded("TIFF", exif=EXIF)[4:])[:5] == EXPECTED[:5]


@pytest.mark.parametrize(
    ("make", "model", "name"),
    [
        ("NIKON CORPORATION", "NIKON D750", "NIKON D750"),
        ("Apple", "iPhone 15", "Apple iPhone 15"),
        ("OLYMPUS IMAGING CORP.  ", "E-M5   ", "OLYMPUS E-M5"),
        ("EASTMAN KODAK COMPANY", "KODAK DX4530", "KODAK DX4530"),
        ("", "", None),
    ],
)
def test_the_make_is_said_once(read, make, model, name):
    assert read(encoded(exif=cameras.exif(camera=(make, model)))).camera == name


@pytest.mark.parametrize(
    "taken",
    [
        "0000:00:00 00:00:00",
        "    :  :     :  :  ",
        "2019:13:45 10:15:00",
        "1970:01:01 00:00:00",
        "9999:01:01 00:00:00",
    ],
)
def test_a_broken_date_falls_to_the_name_and_keeps_the_position(read, taken):
    found = read(encoded(exif=cameras.exif(taken, LIMA)), "IMG_20190704_101500.jpg")
    assert found[:4] == EXPECTED[:4]


@pytest.mark.parametrize(
    "latitude", [(0, 0, 0), (IFDRational(0, 0),) * 3, (IFDRational(5, 0), 0, 0), (91, 0, 0)]
)
def test_a_broken_position_keeps_the_date(read, latitude):
    tags = Image.Exif()
    tags[ExifTags.IFD.Exif] = {0x9004: WRITTEN}
    tags[ExifTags.IFD.GPSInfo] = {1: "N", 2: latitude, 3: "E", 4: (0, 0, 0)}
    assert read(encoded(exif=tags)) == Metadata(TAKEN, width=96, height=64)


def test_the_time_of_an_edit_is_no_date_taken(read, tmp_path):
    tags = Image.Exif()
    tags[306] = WRITTEN
    assert read(encoded(exif=tags)).taken is None
    os.utime(tmp_path / "a", (1e9, 1e9))
    assert read_metadata(tmp_path, "a").taken is None


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.filterwarnings("ignore")
def test_no_damage_raises(read, kind):
    data = encoded(kind, exif=EXIF)
    random = np.random.default_rng(0)
    for _ in range(60):
        damaged = np.frombuffer(data, "u1").copy()
        damaged[random.integers(min(len(data), 600), size=4)] = random.integers(256, size=4)
        found = read(damaged.tobytes()[: random.integers(2 * len(data))], "2019-07-04.jpg")
        assert found.taken is not None


@pytest.mark.parametrize(
    "known",
    [
        Metadata(TAKEN, "second", *LIMA),
        Metadata(datetime(2019, 7, 4), "day"),
        Metadata(datetime(2019, 7, 1), "month", 48.9999999999, 0.0),
        Metadata(datetime(1970, 1, 1), "year"),
        Metadata(),
    ],
)
def test_a_web_copy_carries_the_date_and_position_that_it_is_given(read, known):
    found = read(images.to_jpeg(PICTURE, 96, xmp=xmp_of(known._replace(camera="Secret"))))
    assert found[:2] == known[:2]
    assert found[2:5] == pytest.approx(known[2:5])


@pytest.mark.parametrize(
    "head",
    [
        box(b"ftyp", b"isom\0\0\0\0isommp42"),
        box(b"ftyp", b"qt  \0\0\0\0qt  "),
        box(b"ftyp", b"3gp4\0\0\0\0"),
        box(b"wide", b"") + box(b"mdat", b""),
        b"RIFF\0\0\0\0AVI LIST",
        b"\x1a\x45\xdf\xa3\x9f",
        b"G@".ljust(188, b"\0") * 4,
        b"\0\0\0\0G@".ljust(192, b"\0") * 4,
    ],
    ids=range(8),
)
def test_a_video_is_known_by_its_first_bytes(head):
    assert is_video(head[:SIGNATURE_BYTES])
    assert not formats_of(head)


def test_pictures_sound_and_text_are_no_videos():
    others = [box(b"ftyp", b"crx \0\0\0\1crx isom"), box(b"ftyp", b"M4A \0\0\0\0isom"), b"G" * 999]
    for data in [*map(encoded, [*KINDS, "GIF"]), *others, b"", b"The moovie"]:
        assert not is_video(data[:SIGNATURE_BYTES])
