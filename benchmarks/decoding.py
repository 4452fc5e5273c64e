"""What colour handling and metadata cost: `python -m benchmarks.decoding PHOTO`.

The photo is enlarged to 12 megapixels, given a sensor's noise and saved in each format. Plain
decoding is Pillow's, shrunk as ours is but with no regard for colour. Times are CPU times.
"""

import argparse
import io
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import imagecodecs
import numpy as np
from PIL import Image

from cirplant_core import images
from cirplant_core.images.metadata import read_metadata

_SIZE = (4032, 3024)
_SIDE = images.WORKING_SIDE
_ROUNDS = 7
_FAST: dict[str, dict[str, object]] = {
    "HEIF": {"enc_params": {"preset": "ultrafast"}},
    "AVIF": {"speed": 10},
}


def files(photo: Path) -> dict[str, bytes]:
    pixels = np.asarray(images.load(photo, _SIZE[0]).resize(_SIZE), np.int16)
    pixels = pixels + np.random.default_rng(0).integers(-3, 4, pixels.shape, np.int16)
    picture = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))

    def saved(kind: str, picture: Image.Image = picture, **options: object) -> bytes:
        data = io.BytesIO()
        picture.save(data, kind, quality=85, **_FAST.get(kind, {}), **options)
        return data.getvalue()

    srgb, adobe = imagecodecs.cms_profile("srgb"), imagecodecs.cms_profile("adobergb")
    small = picture.resize((500, 375))
    return {
        "JPEG": saved("JPEG"),
        "JPEG, sRGB profile": saved("JPEG", icc_profile=srgb),
        "JPEG, Adobe RGB": saved("JPEG", icc_profile=adobe),
        "JPEG 500 px": saved("JPEG", small),
        "JPEG 500 px, sRGB profile": saved("JPEG", small, icc_profile=srgb),
        "PNG": saved("PNG", compress_level=1),
        "AVIF": saved("AVIF"),
        "HEIF": saved("HEIF"),
        "HEIF, Adobe RGB": saved("HEIF", icc_profile=adobe),
        "HEIF, PQ": saved("HEIF", color_primaries=9, transfer_characteristics=16),
    }


def plain(data: bytes) -> Image.Image:
    image: Image.Image = Image.open(io.BytesIO(data))
    image.draft(None, (_SIDE, _SIDE))
    image.load()
    factor = min(image.size) // (2 * _SIDE)
    return (image.reduce(factor) if factor > 1 else image).convert("RGB")


def milliseconds(*jobs: Callable[[], object]) -> list[float]:
    """The jobs take turns, so that a busy machine slows them alike."""

    def timed(job: Callable[[], object]) -> float:
        began = time.process_time()
        job()
        return 1000 * (time.process_time() - began)

    rounds = [[timed(job) for job in jobs] for _ in range(_ROUNDS)]
    return [median(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path)
    made = files(parser.parse_args().photo)
    print("| file | plain, ms | ours, ms | ratio | metadata, ms |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, data in made.items():
            Path(folder, "photo").write_bytes(data)
            base, ours = milliseconds(partial(plain, data), partial(images.decode, data, _SIDE))
            (header,) = milliseconds(partial(read_metadata, Path(folder), "photo"))
            print(f"| {name} | {base:.1f} | {ours:.1f} | {ours / base:.2f} | {header:.2f} |")


if __name__ == "__main__":
    main()
