import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from cirplant_core import images

from .support.fakes import COLOURS, scene

RED, BLUE = COLOURS["red"], COLOURS["blue"]


def encoded(image, kind, **options):
    data = io.BytesIO()
    image.save(data, kind, **options)
    return data.getvalue()


def top_and_bottom(data):
    image = images.decode(data, 64)
    assert image.mode == "RGB"
    return np.array([image.getpixel((image.width // 2, y)) for y in (4, image.height - 4)])


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF", "AVIF", "GIF", "BMP", "TIFF"])
def test_every_format_gives_the_same_picture(kind):
    assert np.allclose(top_and_bottom(encoded(scene(RED, BLUE), kind)), [RED, BLUE], atol=12)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF"])
def test_exif_rotation_is_applied_once(kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    on_its_side = scene(RED, BLUE, size=(64, 96)).rotate(90, expand=True)
    data = encoded(on_its_side, kind, exif=exif.tobytes())
    assert np.allclose(top_and_bottom(data), [RED, BLUE], atol=12)


@pytest.mark.parametrize(("mode", "kind"), [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("P", "PNG")])
def test_other_colour_modes_keep_their_colours(mode, kind):
    picture = scene(RED, BLUE)
    converted = picture.quantize(4) if mode == "P" else picture.convert(mode)
    assert np.allclose(top_and_bottom(encoded(converted, kind)), [RED, BLUE], atol=12)


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_sixteen_bit_grey_is_scaled_and_not_clipped(kind):
    grey = Image.fromarray(np.full((32, 32), 16448, np.uint16))
    assert (top_and_bottom(encoded(grey, kind)) == 64).all()


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_transparency_lies_on_white(mode):
    assert (top_and_bottom(encoded(Image.new(mode, (32, 32)), "PNG")) == 255).all()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF", "AVIF", "GIF", "BMP", "TIFF"])
def test_a_truncated_file_is_refused_with_the_reason(kind):
    noise = Image.fromarray(np.random.default_rng(0).integers(256, size=(96, 96, 3), dtype="u1"))
    data = encoded(noise, kind)
    with pytest.raises(images.UnreadableImage, match="truncated or damaged"):
        images.decode(data[: len(data) // 2], 64)


def test_a_200_megapixel_photo_is_read():
    data = encoded(Image.new("L", (16320, 12240), 90), "JPEG")
    assert max(images.decode(data, 448).size) < 2100


def test_a_picture_past_the_limit_is_refused_from_its_header():
    data = bytearray(encoded(Image.new("L", (8, 8)), "PNG"))
    data[16:24] = struct.pack(">II", 20000, 20000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(images.UnreadableImage, match="250 megapixels"):
        images.decode(bytes(data), 64)


def test_a_web_copy_has_no_exif_or_comment(tmp_path):
    exif = Image.Exif()
    exif[0x010F] = "SecretCam"
    exif.get_ifd(0x8825)[1] = "N"
    scene(RED, size=(2000, 1000)).save(tmp_path / "a.jpg", exif=exif, comment="SecretNote")
    copy = images.web_copy(tmp_path / "a.jpg")
    assert b"Secret" not in copy
    assert Image.open(io.BytesIO(copy)).size == (1600, 800)
