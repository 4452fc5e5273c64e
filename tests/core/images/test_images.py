import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from cirplant_core import images
from tests.support.fakes import COLOURS, scene

RED = COLOURS["red"]
BLUE = COLOURS["blue"]


def encoded(image, kind, **options):
    data = io.BytesIO()
    image.save(data, kind, **options)
    return data.getvalue()


def top_and_bottom(data):
    image = images.decode(data, 64)
    assert image.mode == "RGB"
    return np.array([image.getpixel((image.width // 2, y)) for y in (4, image.height - 4)])


@pytest.mark.parametrize("kind", "JPEG PNG WEBP HEIF AVIF GIF BMP TIFF JPEG2000 TGA".split())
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


@pytest.mark.slow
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


def exif_of(*tags):
    """Each tag is (number, type, count, four bytes), whether or not these agree."""
    entries = b"".join(struct.pack("<HHI4s", *tag) for tag in sorted(tags))
    return b"Exif\0\0II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4)


TURNED = (0x0112, 3, 1, b"\6")
ON_ITS_SIDE = scene(RED, BLUE, size=(64, 96)).rotate(90, expand=True)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_exif_that_cannot_be_read_is_ignored(kind):
    data = encoded(scene(RED, BLUE), kind, exif=b"Exif\0\0" + bytes(16), dpi=(72, 72))
    assert np.allclose(top_and_bottom(data), [RED, BLUE], atol=12)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize(
    "tags",
    [
        [TURNED, (0x011B, 2, 3, b"72")],
        [TURNED, (0x011A, 2, 2, b"7"), (0x0128, 3, 1, b"\2")],
        [TURNED, (0x010F, 11, 1, b"\0\0\0?")],
        [(0x0112, 2, 2, b"6")],
        [(0x0112, 1, 1, b"\6")],
    ],
)
def test_a_picture_with_a_mistyped_tag_comes_out_upright(kind, tags):
    data = encoded(ON_ITS_SIDE, kind, exif=exif_of(*tags))
    assert np.allclose(top_and_bottom(data), [RED, BLUE], atol=12)


@pytest.mark.parametrize(
    "options", [{}, {"optimize": True}, {"progressive": True}, {"restart_marker_rows": 1}]
)
@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_a_jpeg_needs_all_its_pixels_but_not_its_end_marker(options):
    noise = Image.fromarray(np.random.default_rng(0).integers(256, size=(32, 32, 3), dtype="u1"))
    data = encoded(noise, "JPEG", exif=exif_of(TURNED), **options)
    for lacking in (1, 2):
        assert images.decode(data[:-lacking], 64).tobytes() == images.decode(data, 64).tobytes()
    # The last byte of data may hold too little to change a pixel.
    for length in range(3, len(data) - 3):
        with pytest.raises(images.UnreadableImage, match="truncated or damaged"):
            images.decode(data[:length], 64)


def png_chunk(kind, content):
    return struct.pack(">I", len(content)) + kind + content + zlib.crc32(kind + content).to_bytes(4)


LARGE = zlib.compress(b"x" * 1_100_000)


@pytest.mark.parametrize("before", [b"IDAT", b"IEND"])
@pytest.mark.parametrize(
    "chunk",
    [
        png_chunk(b"zTXt", b"workflow\0\0" + LARGE),
        png_chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + LARGE),
        png_chunk(b"iCCP", b"profile\0\0" + LARGE),
        png_chunk(b"pHYs", b"\0"),
        png_chunk(b"tEXt", b"checksum\0wrong")[:-4] + bytes(4),
    ],
    ids=lambda chunk: chunk[4:8].decode(),
)
def test_a_png_s_large_or_broken_metadata_costs_neither_pixels_nor_orientation(chunk, before):
    plain = encoded(ON_ITS_SIDE, "PNG", exif=exif_of(TURNED))
    place = plain.index(before) - 4
    assert (top_and_bottom(plain[:place] + chunk + plain[place:]) == [RED, BLUE]).all()
    assert PngImagePlugin.MAX_TEXT_CHUNK < 1_100_000


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("kind", "options"),
    [("TIFF", {}), ("TIFF", {"compression": "tiff_lzw"}), ("GIF", {"disposal": 2})],
)
def test_the_limit_on_pixels_is_ours_and_not_pillow_s(kind, options, monkeypatch):
    data = encoded(scene(RED, BLUE).quantize(4), kind, **options)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert (top_and_bottom(data) == [RED, BLUE]).all()
    with pytest.raises(images.UnreadableImage, match="over the limit"):
        images.decode(data, 64, max_pixels=100)


@pytest.mark.slow
def test_a_240_megapixel_scan_is_read():
    data = encoded(Image.new("L", (16000, 15000), 90), "TIFF", compression="packbits")
    assert (top_and_bottom(data) == 90).all()
