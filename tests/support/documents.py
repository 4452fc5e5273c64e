"""Pictures that share a template, and the ways in which copies are made."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFont


def _page(size, lines, points, colour=(30, 60, 140)):
    page = Image.new("RGB", size, "white")
    draw, font = ImageDraw.Draw(page), ImageFont.load_default(points)
    draw.rectangle((0, 0, size[0], size[1] // 10), colour)
    for number, (left, right) in enumerate(lines):
        top = size[1] // 7 + 2 * points * number
        draw.text((size[0] // 12, top), left, "black", font)
        draw.text((size[0] * 11 // 12, top), right, "black", font, anchor="ra")
    return page


def invoice(total, size=(1240, 1754), points=22):
    items = [(f"Item {n}: an hour of work on the garden", f"{17 * n}.50") for n in range(1, 15)]
    return _page(size, [("Invoice 2041", "4 July"), *items, ("Total", total)], points)


def boarding_pass(city):
    lines = [("Passenger", "A. Traveller"), ("From", "London"), ("To", city), ("Seat", "14C")]
    return _page((900, 400), lines, 26, (200, 40, 30))


def chat(seed):
    words = "see you at six bring the keys running late dinner is ready call me".split()
    random = np.random.default_rng(seed)
    return _page((750, 1334), [(" ".join(random.choice(words, 5)), "") for _ in range(12)], 30)


def landscape(seed, size=(800, 600)):
    """Detail at every scale, as in a photograph."""
    random = np.random.default_rng(seed)
    layers = (
        Image.fromarray(random.integers(0, 256, (side, side, 3), np.uint8)).resize(size)
        for side in (4, 4, 12, 40, 160)
    )
    return Image.fromarray(np.mean([np.asarray(each) for each in layers], axis=0).astype(np.uint8))


def halved(picture, resample=Image.LANCZOS):
    return picture.resize((picture.width // 2, picture.height // 2), resample)


def cropped(picture, share=0.1):
    x, y = (round(side * share / 2) for side in picture.size)
    return picture.crop((x, y, picture.width - x, picture.height - y))


def compressed(picture, quality):
    picture.save(encoded := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(encoded)
