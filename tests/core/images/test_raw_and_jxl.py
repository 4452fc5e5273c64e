from datetime import datetime

import imagecodecs
import numpy as np
import pytest

from cirplant_core import images
from cirplant_core.images import SIGNATURE_BYTES, formats_of, read_metadata
from tests.support import cameras, profiles
from tests.support.fakes import COLOURS, scene

RED = COLOURS["red"]
BLUE = COLOURS["blue"]
GREEN = COLOURS["green"]
SHOT = scene(RED, BLUE, size=(64, 96))
OTHER = scene(GREEN, RED, size=(64, 96))


def assert_shows(data, top, bottom, size=(64, 96), within=6):
    picture = images.decode(data, 64)
    assert (picture.mode, picture.size, picture.info) == ("RGB", size, {})
    found = [picture.getpixel((size[0] // 2, y)) for y in (6, size[1] - 6)]
    assert np.allclose(found, [top, bottom], atol=within)


@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
def test_a_raw_file_is_shown_by_its_preview_upright(orientation):
    assert_shows(cameras.dng(SHOT, preview=OTHER, orientation=orientation), GREEN, RED)


@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
@pytest.mark.parametrize("preview", [False, OTHER.resize((16, 24))], ids=["none", "tiny"])
def test_with_no_preview_to_speak_of_it_is_developed_at_half_size(preview, orientation, capfd):
    assert_shows(cameras.dng(SHOT, preview=preview, orientation=orientation), RED, BLUE, (32, 48))
    assert not capfd.readouterr().out


def test_a_preview_that_is_upright_already_is_not_turned_again():
    data = cameras.dng(SHOT, preview=OTHER.rotate(-90, expand=True), orientation=6)
    assert_shows(data, GREEN, RED)


def test_a_damaged_preview_gives_way_to_the_sensor():
    data = cameras.dng(SHOT, preview=OTHER)
    assert_shows(data.replace(b"\xff\xda\0\x0c\3", b"\xff\xda\0\x0c\7"), RED, BLUE, (32, 48))


def test_a_raw_file_s_metadata_is_its_sensor_s_and_not_its_thumbnail_s(tmp_path):
    data = cameras.dng(SHOT, orientation=6, taken="2019:07:04 10:15:00", at=(48.5, -2.25))
    (tmp_path / "a.dng").write_bytes(data)
    expected = (datetime(2019, 7, 4, 10, 15), "second", 48.5, -2.25, "Acme One", 64, 96)
    assert read_metadata(tmp_path, "a.dng")[:7] == expected


def test_a_tiff_exported_from_a_raw_file_is_a_tiff():
    tags = {271: "NIKON CORPORATION", 272: "NIKON D750", 50706: b"\1\4\0\0"}
    assert_shows(cameras.encoded(SHOT, "TIFF", tiffinfo=tags), RED, BLUE, within=0)


@pytest.mark.parametrize(
    "head",
    [b"II*\0\x10\0\0\0CR\2\0", b"\0\0\0\x18ftypcrx ", b"FUJIFILMCCD-RAW ", b"IIRO", b"IIU\0"],
    ids=["CR2", "CR3", "RAF", "ORF", "RW2"],
)
def test_each_maker_s_signature_leads_to_libraw(head):
    assert formats_of(head) == ["RAW"]
    with pytest.raises(images.UnreadableImage, match="damaged"):
        images.decode(head + bytes(4096), 64)


def jxl(samples, **options):
    return imagecodecs.jpegxl_encode(np.asarray(samples), effort=1, **options)


@pytest.mark.parametrize("data", [cameras.dng(SHOT), jxl(SHOT)], ids=["RAW", "JXL"])
def test_the_limit_holds_and_half_a_file_is_refused(data):
    assert formats_of(data[:SIGNATURE_BYTES])
    with pytest.raises(images.UnreadableImage, match="64×96 is over the limit"):
        images.decode(data, 64, max_pixels=6000)
    with pytest.raises(images.UnreadableImage, match="damaged"):
        images.decode(data[: len(data) // 2], 64)


@pytest.mark.parametrize("lossless", [False, True])
@pytest.mark.parametrize(
    ("samples", "options"),
    [
        (SHOT, {}),
        (SHOT, {"usecontainer": True}),
        # This encoder labels all that is deeper than 8 bits as linear light.
        ((cameras.linear(SHOT) * 65535).astype("u2"), {}),
        ((cameras.linear(SHOT) * 1023).round().astype("u2"), {"bitspersample": 10}),
        (cameras.linear(SHOT).astype("f4"), {}),
        (np.stack([SHOT, OTHER]), {}),
    ],
    ids=["bare", "container", "16 bits", "10 bits", "float", "animated"],
)
def test_jpeg_xl_of_any_depth_gives_the_picture(samples, options, lossless):
    assert_shows(jxl(samples, lossless=lossless, **options), RED, BLUE)


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("channels", [2, 4])
def test_jpeg_xl_s_transparency_lies_on_white(channels, dtype):
    samples = np.zeros((96, 64, channels), dtype)
    samples[48:, :, -1] = np.iinfo(dtype).max
    assert_shows(jxl(samples, lossless=True), (255,) * 3, (0,) * 3)


def test_a_jpeg_repacked_as_jpeg_xl_keeps_its_profile_and_orientation(tmp_path):
    stored = scene((133, 58, 31), (255, 255, 255), size=(64, 96)).rotate(90, expand=True)
    said = cameras.exif("2019:07:04 10:15:00", orientation=6)
    jpeg = cameras.encoded(stored, icc_profile=profiles.rgb(profiles.PROPHOTO, 1.8), exif=said)
    data = imagecodecs.jpegxl_encode_jpeg(jpeg)
    assert_shows(data, (200, 30, 30), (255,) * 3)
    (tmp_path / "a.jxl").write_bytes(data)
    found = read_metadata(tmp_path, "a.jxl")
    assert (found.taken, found.width, found.height) == (datetime(2019, 7, 4, 10, 15), 64, 96)


# Squares of one colour from cjxl, since our package's encoder cannot name a colour space.
@pytest.mark.parametrize(
    ("written", "colour"),
    [
        ("41041090478f381c00000000020802010054004b188b15c249415e2002802800", (246, 246, 246)),
        ("410410906720d06300000000080802010054004b188b15c249415e2002807e00", (246, 246, 246)),
        ("414040263702080201005c004b188b15c249c2e505220018ee843c", (200, 30, 30)),
    ],
    ids=["PQ white", "HLG white", "Display P3"],
)
def test_jpeg_xl_s_colour_space_is_converted(written, colour):
    picture = images.decode(bytes.fromhex(f"ff0a{written}") + bytes(8), 64)
    assert picture.getpixel((4, 4)) == pytest.approx(colour, abs=3)
