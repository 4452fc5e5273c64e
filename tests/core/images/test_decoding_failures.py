"""A verdict on a file is kept apart from a failure of the machine."""

import errno
import io
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageCms

from cirplant_core import images
from cirplant_core.images.metadata.headers import read_header
from tests.support.cameras import encoded, exif
from tests.support.fakes import scene

PICTURE = scene((200, 30, 30), seed=1, size=(48, 32))
TAGS = exif("2019:07:04 10:15:00", (48.85, 2.35), ("Canon", "R5"), 6)
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def failing(error):
    def fail(*arguments, **options):
        raise error

    return fail


@pytest.mark.parametrize("method", ["convert", "getexif", "transpose"])
@pytest.mark.parametrize(
    ("error", "expected"), [(MemoryError(), MemoryError), (ImportError("a plugin"), ImportError)]
)
def test_a_passing_failure_is_not_damage_nor_a_reason_to_skip_a_step(
    monkeypatch, method, error, expected
):
    data = encoded(PICTURE, exif=TAGS, dpi=(72, 72))
    monkeypatch.setattr(Image.Image, method, failing(error))
    with pytest.raises(expected):
        images.decode(data, 64)


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (OSError("out of memory when reading image file"), MemoryError),
        (RuntimeError("std::bad_alloc"), MemoryError),
        (OSError(errno.EMFILE, "Too many open files"), OSError),
    ],
)
def test_a_decoder_s_own_words_for_a_passing_failure_are_known(monkeypatch, error, expected):
    data = encoded(PICTURE)
    monkeypatch.setattr(Image.Image, "convert", failing(error))
    with pytest.raises(expected):
        images.decode(data, 64)


@pytest.mark.parametrize("size", [(1, 50_000_000), (50_000_000, 1)])
def test_a_huge_thin_picture_is_refused_from_its_header(size):
    data = bytearray(encoded(Image.new("L", (8, 8)), "PNG"))
    data[16:24] = struct.pack(">II", *size)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(images.UnreadableImage, match="100,000 pixels a side"):
        images.decode(bytes(data), 64)
    assert images.decode(encoded(Image.new("L", (4, 100_000)), "PNG"), 64).height == 100_000


def sample_file(kind):
    if kind == "JXL":
        return bytes(imagecodecs.jpegxl_encode(np.asarray(PICTURE)))
    return encoded(PICTURE, kind, exif=TAGS, icc_profile=PROFILE)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "kind", ["JPEG", "PNG", "WEBP", "HEIF", "AVIF", "GIF", "BMP", "TIFF", "JXL"]
)
def test_scrambled_bytes_give_a_picture_or_a_reason_and_no_other_error(kind):
    whole = np.frombuffer(sample_file(kind), np.uint8)
    random = np.random.default_rng(0)
    refused = 0
    for _ in range(60):
        scrambled = whole.copy()
        reach = min(len(whole), random.choice([40, 400, 4000]))
        scrambled[random.integers(reach, size=3)] = random.integers(256, size=3)
        read_header(io.BytesIO(scrambled.tobytes()))
        try:
            images.decode(scrambled.tobytes(), 64, max_pixels=10**6)
        except images.UnreadableImage:
            refused += 1
    assert refused
