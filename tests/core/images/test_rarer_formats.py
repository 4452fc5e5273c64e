"""PSD, JPEG 2000 and TGA are read, and a picture in a format that is not is listed."""

import sqlite3
import struct
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cirplant_core import Collection, images
from cirplant_core.collection.catalogue.schema import MIGRATIONS
from tests.core.images.test_images import BLUE, RED, encoded, top_and_bottom
from tests.support.fakes import scene

PICTURE = scene(RED, BLUE)


def psd(image):
    """A header, three empty sections, and the merged picture plane by plane."""
    header = struct.pack(">4sH6xHIIHH", b"8BPS", 1, 3, image.height, image.width, 8, 3)
    return header + bytes(14) + b"".join(plane.tobytes() for plane in image.split())


FILES = {
    "layers.psd": psd(PICTURE),
    "scan.jp2": encoded(PICTURE, "JPEG2000"),
    "stream.j2k": encoded(PICTURE, "JPEG2000", no_jp2=True),
    "packed.tga": encoded(PICTURE.convert("RGBA"), "TGA", compression="tga_rle"),
    "palette.tga": encoded(PICTURE.quantize(), "TGA"),
}


@pytest.mark.parametrize("name", FILES)
def test_each_gives_the_same_picture(name):
    assert np.allclose(top_and_bottom(FILES[name]), [RED, BLUE], atol=12)


@settings(max_examples=60)
@given(st.sampled_from(list(FILES)), st.integers(0, 120), st.integers(0, 255), st.booleans())
def test_a_damaged_one_is_refused_with_a_reason_or_read(name, place, byte, is_cut):
    data = bytearray(FILES[name])
    data[place] = byte
    with suppress(images.UnreadableImage):
        picture = images.decode(bytes(data[: place + 1] if is_cut else data), 64, max_pixels=10**6)
        assert picture.mode == "RGB"


def test_a_folder_s_are_found_and_those_that_cannot_be_read_are_listed(tmp_path):
    folder = tmp_path / "mixed"
    folder.mkdir()
    others = {"art.xcf": b"gimp xcf v011", "cut.psd": b"8BPS", "table.dat": FILES["packed.tga"]}
    for name, data in (FILES | others).items():
        (folder / name).write_bytes(data)
    with Collection.open(folder) as photos:
        assert (set(photos.ids), set(photos.skipped)) == (set(FILES), {"art.xcf", "cut.psd"})
        assert photos.info("scan.jp2").width == 64


def test_an_earlier_version_s_catalogue_takes_them_in(tmp_path, home):
    folder = tmp_path / "mixed"
    folder.mkdir()
    (folder / "layers.psd").write_bytes(FILES["layers.psd"])
    Collection.open(folder).close()
    (file,) = home.glob("cache/collections/*/*.sqlite")
    before = next(n for n, text in enumerate(MIGRATIONS) if "left_out IS NULL AND id NOT" in text)
    with sqlite3.connect(file) as catalogue:
        catalogue.execute("UPDATE files SET hash = NULL")  # As a file that is no picture is kept.
        catalogue.executescript(MIGRATIONS[before])
    with Collection.open(folder) as photos:
        assert photos.ids == ["layers.psd"]
