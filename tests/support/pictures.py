"""Pictures with enough detail to be told apart, and what people and programs do to their files."""

import numpy as np
from PIL import Image, ImageDraw

from tests.support.cameras import exif

CAMERA = ("Canon", "Canon EOS R5")
_RATING = b"""http://ns.adobe.com/xap/1.0/\0<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description
xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="5"/></rdf:RDF></x:xmpmeta>"""


def photo(seed):
    blotches = np.random.default_rng(seed).integers(20, 200, (6, 8, 3), np.uint8)
    return Image.fromarray(blotches).resize((320, 240), Image.BICUBIC)


def receipt(seed):
    """All have one layout, and differ in their amounts alone."""
    page, amounts = Image.new("RGB", (600, 900), "white"), np.random.default_rng(seed)
    draw = ImageDraw.Draw(page)
    draw.rectangle((0, 0, 600, 110), "navy")
    for line in range(22):
        text = f"Article number {line}, one packet of the usual   {amounts.integers(100, 999)}"
        draw.text((20, 130 + 34 * line), text, "black", font_size=25)
    return page


def photographed(page):
    """In uneven light, with a sensor's noise."""
    light = np.linspace(0.7, 0.95, page.height)[:, None, None]
    noise = np.random.default_rng(0).normal(0, 4, (page.height, page.width, 1))
    return Image.fromarray((np.asarray(page) * light + noise).clip(0, 255).astype(np.uint8))


def save(path, picture, taken=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.save(path, exif=exif(taken, None, CAMERA if taken else None))
    return path


def rate(path):
    """Write five stars into a JPEG, and leave its pixels as they are."""
    data, length = path.read_bytes(), (len(_RATING) + 2).to_bytes(2)
    path.write_bytes(data[:2] + b"\xff\xe1" + length + _RATING + data[2:])
    return path


def edit(path, change, *, keep_exif=False):
    with Image.open(path) as picture:
        changed, tags = change(picture.copy()), picture.getexif()
    changed.save(path, **{"exif": tags} if keep_exif else {})
    return path


def brighter(picture):
    return picture.point(lambda value: value * 1.2)
