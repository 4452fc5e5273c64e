"""Measures what colour handling costs in decoding: `python -m benchmarks.decoding PHOTO`.

The photo is enlarged to 12 megapixels, given a sensor's noise and saved in each format. Plain
decoding is Pillow's, shrunk as ours is but with no regard for colour. Times are processor times.
"""

import argparse
import io
from pathlib import Path
from statistics import median

import imagecodecs
import numpy as np
from PIL import Image

from cirplant_core import images

from .common import processor_seconds, table

_SIZE = (4032, 3024)
_SIDE = images.WORKING_SIDE
_ROUNDS = 7
# Writing is not measured, so it may as well be quick.
_QUICK_OPTIONS: dict[str, dict[str, object]] = {
    "HEIF": {"enc_params": {"preset": "ultrafast"}},
    "AVIF": {"speed": 10},
}


def _encode(picture: Image.Image, format: str, **options: object) -> bytes:
    file = io.BytesIO()
    picture.save(file, format, quality=85, **_QUICK_OPTIONS.get(format, {}), **options)
    return file.getvalue()


def make_files(photo: Path) -> dict[str, bytes]:
    """The photo in each format, by a description of that."""
    pixels = np.asarray(images.load(photo, _SIZE[0]).resize(_SIZE), np.int16)
    noise = np.random.default_rng(0).integers(-3, 4, pixels.shape, np.int16)
    large = Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8))
    small = large.resize((500, 375))
    srgb = imagecodecs.cms_profile("srgb")
    adobe = imagecodecs.cms_profile("adobergb")
    return {
        "JPEG": _encode(large, "JPEG"),
        "JPEG, sRGB profile": _encode(large, "JPEG", icc_profile=srgb),
        "JPEG, Adobe RGB": _encode(large, "JPEG", icc_profile=adobe),
        "JPEG 500 px": _encode(small, "JPEG"),
        "JPEG 500 px, sRGB profile": _encode(small, "JPEG", icc_profile=srgb),
        "PNG": _encode(large, "PNG", compress_level=1),
        "AVIF": _encode(large, "AVIF"),
        "HEIF": _encode(large, "HEIF"),
        "HEIF, Adobe RGB": _encode(large, "HEIF", icc_profile=adobe),
        "HEIF, PQ": _encode(large, "HEIF", color_primaries=9, transfer_characteristics=16),
    }


def decode_plainly(data: bytes) -> Image.Image:
    image: Image.Image = Image.open(io.BytesIO(data))
    image.draft(None, (_SIDE, _SIDE))
    image.load()
    factor = min(image.size) // (2 * _SIDE)
    if factor > 1:
        image = image.reduce(factor)
    return image.convert("RGB")


def measure(data: bytes) -> list[str]:
    """The file's cells. The two decoders take turns, so that a busy machine slows them alike."""
    plain_times = []
    our_times = []
    for _ in range(_ROUNDS):
        plain_times.append(processor_seconds(decode_plainly, data))
        our_times.append(processor_seconds(images.decode, data, _SIDE))
    plain = median(plain_times)
    ours = median(our_times)
    return [f"{1000 * plain:.1f}", f"{1000 * ours:.1f}", f"{ours / plain:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path, metavar="PHOTO")
    files = make_files(parser.parse_args().photo)
    rows = {name: measure(data) for name, data in files.items()}
    print(table(["file", "plain, ms", "ours, ms", "ratio"], rows))


if __name__ == "__main__":
    main()
