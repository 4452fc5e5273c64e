"""`duplicates` and the page's stacks call only copies copies."""

from functools import partial

import numpy as np
import pytest
from PIL import Image, ImageChops, ImageDraw, ImageEnhance

from cirplant_core import Collection
from cirplant_core.collection.duplicates import close_pairs, find_duplicates
from cirplant_core.collection.near_copies import LEAST_COSINE, stack_near_copies
from cirplant_core.encoders import unit
from cirplant_core.index import VectorIndex
from tests.support.cameras import exif
from tests.support.documents import (
    boarding_pass,
    chat,
    compressed,
    cropped,
    halved,
    invoice,
    landscape,
)

CAMERA = ("Canon", "Canon EOS R5")


def collection_of(folder, pictures, dates=(), camera=CAMERA):
    folder.mkdir(exist_ok=True)
    for name, picture in pictures.items():
        tags = {"exif": exif(dates[name], None, camera)} if name in dates else {}
        picture.save(folder / name, **tags)
    photos = Collection.open(folder)
    vectors = photos.index.vectors(photos.ids)
    assert (vectors @ vectors.T).min() >= LEAST_COSINE  # So it is the pixels that decide.
    return photos


def listed(photos):
    return sorted(sorted(group.ids) for group in find_duplicates(photos))


def stacked(photos, names=None):
    return sorted(
        sorted(each) for each in stack_near_copies(photos, names or photos.ids) if len(each) > 1
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "contents"),
    [
        (invoice, ["1,283.00", "1,288.00", "1,233.00", "7,283.00"]),
        (partial(invoice, size=(827, 1169), points=14), [f"5{n}0.00" for n in "0869532"]),
        (boarding_pass, ["Rome", "Bonn"]),
        (chat, range(8)),
    ],
)
def test_documents_of_one_template_differ_and_each_keeps_its_own_copy(tmp_path, make, contents):
    pictures = {f"{n}.png": make(each) for n, each in enumerate(contents)}
    photos = collection_of(tmp_path / "p", pictures | {"half.jpg": halved(pictures["1.png"])})
    assert listed(photos) == stacked(photos) == [["1.png", "half.jpg"]]


def test_a_copy_stacks_though_its_thumbnail_is_closer_to_another_invoice(tmp_path):
    own = invoice("1,785.00")
    other = invoice("1,786.00")
    halved(own).save(tmp_path / "half.jpg", quality=80)
    photos = collection_of(tmp_path, {"own.png": own, "other.png": other})
    assert listed(photos) == stacked(photos) == [["half.jpg", "own.png"]]


def test_a_small_copy_of_another_invoice_is_no_copy_of_this_one(tmp_path):
    pictures = {"a.png": invoice("1,283.00"), "b.jpg": halved(invoice("1,288.00"))}
    photos = collection_of(tmp_path / "p", pictures)
    assert listed(photos) == stacked(photos) == []


def test_an_illegible_copy_does_not_join_two_invoices(tmp_path):
    pictures = {"a.png": invoice("1,283.00"), "b.png": invoice("1,288.00")}
    photos = collection_of(tmp_path / "p", pictures | {"c.png": pictures["a.png"].reduce(8)})
    for groups in listed(photos), stacked(photos, ["c.png", "a.png", "b.png"]):
        assert groups in ([["a.png", "c.png"]], [["b.png", "c.png"]])


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    [
        halved,
        cropped,
        lambda p: compressed(p, 30),
        lambda p: ImageEnhance.Brightness(p).enhance(1.1),
    ],
)
def test_a_resized_cropped_compressed_or_brightened_photo_is_a_copy(tmp_path, change):
    photo = Image.blend(landscape(1), Image.new("RGB", (800, 600), (250, 200, 40)), 0.3)
    photos = collection_of(tmp_path / "p", {"a.png": photo, "b.png": change(photo)})
    assert listed(photos) == stacked(photos) == [["a.png", "b.png"]]


def test_a_thing_of_another_colour_makes_another_photo(tmp_path):
    pictures = {"red.png": landscape(1), "green.png": landscape(1)}
    for picture, colour in zip(pictures.values(), [(200, 80, 60), (60, 151, 60)], strict=True):
        ImageDraw.Draw(picture).ellipse((300, 300, 350, 350), colour)  # Both are as bright.
    photos = collection_of(tmp_path / "p", pictures)
    assert listed(photos) == stacked(photos) == []


@pytest.mark.parametrize("shake", [1, 6])
def test_frames_stack_only_if_taken_together_and_are_never_duplicates(tmp_path, shake):
    times = [f"2019:07:04 10:15:0{second}" for second in (0, 4, 8)] + ["2022:07:04 10:15:00"]
    frames = {f"{n}.jpg": ImageChops.offset(landscape(1), 2 * shake * n, 0) for n in range(4)}
    photos = collection_of(tmp_path / "p", frames, dict(zip(frames, times, strict=True)))
    assert (listed(photos), stacked(photos)) == ([], [["0.jpg", "1.jpg", "2.jpg"]])


def test_a_copy_whose_date_was_corrected_is_still_a_copy(tmp_path):
    dates = {"a.jpg": "2019:07:04 10:15:00", "b.jpg": "1987:06:14 12:00:00"}
    photos = collection_of(tmp_path / "p", dict.fromkeys(dates, landscape(1)), dates)
    assert listed(photos) == stacked(photos) == [["a.jpg", "b.jpg"]]


def test_screenshots_taken_in_a_row_are_no_burst(tmp_path):
    pictures = {f"Screenshot 2019-07-04 at 10.15.0{n}.png": chat(n) for n in range(3)}
    assert stacked(collection_of(tmp_path / "p", pictures)) == []


def planted(count):
    """Vectors in themes of unequal size. Each of the last 300 is a poor copy of another."""
    random = np.random.default_rng(0)
    common, themes, own, noise = (unit(random.normal(size=(n, 96))) for n in (1, 200, count, 300))
    vectors = unit(common + 0.6 * themes[random.zipf(1.3, count) % 200] + 0.9 * own)
    vectors[-300:] = unit(vectors[:300] + 0.4 * noise)
    return VectorIndex([str(n) for n in range(count)], vectors.astype(np.float32))


@pytest.mark.slow
def test_cells_find_the_copies_that_all_pairs_would_with_work_in_step_with_the_size(monkeypatch):
    compared = {}
    for count in (12_000, 24_000):
        index = planted(count)
        at = index.at
        reads = []
        monkeypatch.setattr(
            index, "at", lambda rows, at=at, reads=reads: reads.append(len(rows)) or at(rows)
        )
        neighbours = close_pairs(index)
        assert all(str(count - 300 + n) in neighbours.get(str(n), ()) for n in range(300))
        compared[count] = sum(reads)
    assert compared[24_000] < 2.3 * compared[12_000]
