"""Every colour space and depth comes out as sRGB, and we know which files used not to."""

import io

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, PngImagePlugin

from cirplant_core import images
from tests.support import profiles
from tests.support.cameras import encoded, exif, linear

RED = (200, 30, 30)
STEEL = (106, 151, 179)  # In Lab, 60, -10 and -20.
KINDS = ["JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF"]
# RED in each space, and the space's profile.
SPACES = {
    "ProPhoto": ((133, 58, 31), profiles.rgb(profiles.PROPHOTO, 1.8)),
    "Adobe RGB": ((171, 35, 35), profiles.rgb(profiles.ADOBE, 2.2)),
    "Display P3": ((184, 51, 41), profiles.rgb(profiles.P3)),
}
PQ = 16
HLG = 18


def flat(colour, mode="RGB"):
    return Image.new(mode, (32, 32), colour)


def unconverted_pixels(data):
    """What Pillow gives for a small, upright, opaque picture. None if it refuses the file."""
    try:
        image = Image.open(io.BytesIO(data))
        image.load()
    except (OSError, ValueError):
        return None
    if image.mode.startswith("I") or image.mode == "F":
        values = np.nan_to_num(np.asarray(image, dtype=np.float32))
        white = 65535 if image.mode.startswith("I;16") else max(float(values.max()), 1.0)
        image = Image.fromarray((values * (255 / white)).clip(0, 255).round().astype(np.uint8))
    return image.convert("RGB").tobytes()


@pytest.fixture
def check():
    """That a file gives this colour. It returns whether the pixels differ from Pillow's own."""

    def check(data, colour, within=4):
        picture = images.decode(data, 64)
        assert (picture.mode, picture.info) == ("RGB", {})
        assert picture.getpixel((16, 16)) == pytest.approx(colour, abs=within)
        return picture.tobytes() != unconverted_pixels(data)

    return check


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("space", SPACES)
def test_a_wide_profile_is_converted(check, kind, space):
    stored, profile = SPACES[space]
    assert check(encoded(flat(stored), kind, icc_profile=profile, quality=100), RED, within=6)


def test_a_palette_and_transparency_keep_the_profile(check):
    stored, profile = SPACES["ProPhoto"]
    assert check(encoded(flat(stored).quantize(2), "PNG", icc_profile=profile), RED)
    assert check(encoded(flat((*stored, 0), "RGBA"), "PNG", icc_profile=profile), (255,) * 3, 0)


HARMLESS = {
    "none": None,
    "sRGB": ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(),
    "another sRGB": profiles.rgb(profiles.SRGB),
    "cut short": SPACES["ProPhoto"][1][:200],
    "for grey": profiles.grey(1.0),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("profile", HARMLESS)
def test_an_srgb_or_broken_profile_changes_no_byte(check, kind, profile):
    noise = Image.fromarray(np.random.default_rng(0).integers(256, size=(32, 32, 3), dtype="u1"))
    assert not check(encoded(noise, kind, icc_profile=HARMLESS[profile]), (128,) * 3, within=128)


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_cmyk_takes_the_colour_of_its_press_s_ink(check, kind):
    cyan = flat((255, 0, 0, 0), "CMYK")
    assert check(encoded(cyan, kind, icc_profile=profiles.press((60, -10, -20))), STEEL, 6)
    assert not check(encoded(cyan, kind), (0, 255, 255))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
def test_grey_follows_its_profile(check, kind):
    assert check(encoded(flat(128, "L"), kind, icc_profile=profiles.grey(1.0)), (188,) * 3, 1)
    assert not check(encoded(flat(128, "L"), kind, icc_profile=profiles.grey()), (128,) * 3, 0)


def numbered(kind, colour, primaries, curve):
    if kind == "AVIF":
        deep = np.asarray(flat(colour), np.uint16) * 4 + 2
        return imagecodecs.avif_encode(
            deep, 95, bitspersample=10, primaries=primaries, transfer=curve
        )
    if kind == "ICC":
        profile = profiles.rgb(profiles.P3, cicp=(primaries, curve, 0, 1))
        return encoded(flat(colour), "PNG", icc_profile=profile)
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"cICP", bytes([primaries, curve, 0, 1]))
    numbers = {"color_primaries": primaries, "transfer_characteristics": curve}
    return encoded(flat(colour), kind, quality=100, pnginfo=chunks, **numbers)


@pytest.mark.parametrize("kind", ["HEIF", "AVIF", "PNG"])
def test_numbered_primaries_are_converted(check, kind):
    assert check(numbered(kind, SPACES["Display P3"][0], 12, 13), RED)
    assert not check(numbered(kind, RED, 1, 1), RED)


@pytest.mark.parametrize("kind", ["HEIF", "AVIF", "PNG", "ICC"])
@pytest.mark.parametrize(
    ("curve", "stored", "shown"),
    [
        # BT.2408's reference white and its 18% grey card, then the brightest light, and RED.
        *[(PQ, (148,) * 3, (246,) * 3), (PQ, (97,) * 3, (100,) * 3), (PQ, (250,) * 3, (255,) * 3)],
        *[(HLG, (191,) * 3, (246,) * 3), (HLG, (97,) * 3, (100,) * 3), (PQ, (122, 78, 62), RED)],
    ],
)
def test_hdr_is_mapped_to_an_ordinary_display(check, kind, curve, stored, shown):
    assert check(numbered(kind, stored, 9, curve), shown, within=7)


def tiff(samples, photometric, **options):
    data = io.BytesIO()
    if options.get("planarconfig") == "separate":
        samples = np.moveaxis(samples, -1, 0)
    tifffile.imwrite(data, samples, photometric=photometric, **options)
    return data.getvalue()


def filled(values, dtype):
    return np.full((32, 32, len(values)), values).astype(dtype).squeeze()


DEEP_RED = [257 * level for level in RED]
LIGHT_RED = linear(RED)
GREY = (64,) * 3
PLANAR = {"planarconfig": "separate"}
PROPHOTO = {"iccprofile": SPACES["ProPhoto"][1]}
LINEAR_P3 = {"iccprofile": profiles.rgb(profiles.P3, 1.0)}
TIFFS = {
    "16 bits": (filled(DEEP_RED, "u2"), "rgb", {}, RED),
    "16 bits grey": (filled([16448], "u2"), "minisblack", {}, GREY),
    "white is zero": (filled([191], "u1"), "miniswhite", {}, GREY),
    "16 bits white is zero": (filled([49087], "u2"), "miniswhite", {}, GREY),
    "planar": (filled(RED, "u1"), "rgb", PLANAR, RED),
    "16 bits planar": (filled([level + 99 for level in DEEP_RED], "u2"), "rgb", PLANAR, RED),
    "planar ProPhoto": (filled(SPACES["ProPhoto"][0], "u2") * 257, "rgb", PLANAR | PROPHOTO, RED),
    "32 bits": (filled(DEEP_RED, "u4") * 65537, "rgb", {}, RED),
    "float": (filled(LIGHT_RED, "f4"), "rgb", {}, RED),
    "half float planar": (filled(LIGHT_RED, "f2"), "rgb", PLANAR, RED),
    "float tiled": (filled(LIGHT_RED, "f4"), "rgb", {"tile": (16, 16)}, RED),
    "float P3": (filled(linear(SPACES["Display P3"][0]), "f4"), "rgb", LINEAR_P3, RED),
    "float grey": (filled(linear([64]), "f4"), "minisblack", {}, GREY),
    "float grey profile": (
        filled([0.251], "f4"),
        "minisblack",
        {"iccprofile": profiles.grey()},
        GREY,
    ),
    "float clear": (filled([0, 0, 0, 0], "f4"), "rgb", {"extrasamples": [1]}, (255,) * 3),
    "Lab": (filled([113, 64, 47], "u1"), "cielab", {}, RED),
    "Lab below zero": (filled([153, -10, -20], "u1"), "cielab", {}, STEEL),
    "Lab planar": (filled([153, -10, -20], "u1"), "cielab", PLANAR, STEEL),
    "16 bits Lab": (filled([39321, -2560, -5120], "u2"), "cielab", {}, STEEL),
}


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("name", TIFFS)
def test_every_kind_of_tiff_gives_its_colour(check, name, order, compression):
    samples, photometric, options, colour = TIFFS[name]
    data = tiff(samples, photometric, byteorder=order, compression=compression, **options)
    if name == "float grey profile":  # Its pixels happen to be as before, which no header tells.
        assert images.decode(data, 64).getpixel((0, 0)) == pytest.approx(colour, abs=1)
    else:
        check(data, colour, within=6)


def test_a_float_tiff_survives_hot_and_missing_pixels_and_is_turned():
    samples = np.full((32, 64), linear(64), "f4")
    samples[0, :3] = 1000, np.nan, np.inf
    picture = images.decode(tiff(samples, "minisblack", extratags=[(274, 3, 1, 6)]), 8)
    assert (picture.size, picture.getpixel((4, 16))) == ((16, 32), GREY)


def test_floats_that_count_are_scaled_to_their_largest():
    samples = np.full((32, 32), 1000, "f4")
    samples[0, 0] = 4000
    assert images.decode(tiff(samples, "minisblack"), 64).getpixel((9, 9)) == GREY


def test_an_unusual_tiff_is_held_to_the_limit_and_must_be_whole():
    data = tiff(filled(LIGHT_RED, "f4"), "rgb")
    with pytest.raises(images.UnreadableImage, match="over the limit"):
        images.decode(data, 64, max_pixels=100)
    with pytest.raises(images.UnreadableImage, match="truncated or damaged"):
        images.decode(data[: len(data) // 2], 64)


def test_a_converted_picture_is_shrunk_and_turned_and_its_copy_has_no_profile():
    stored, profile = SPACES["ProPhoto"]
    wide = Image.new("RGB", (256, 128), stored)
    picture = images.decode(encoded(wide, "PNG", icc_profile=profile, exif=exif(orientation=6)), 16)
    assert picture.size == (32, 64)
    assert b"ICC_PROFILE" not in images.to_jpeg(picture, 64)
