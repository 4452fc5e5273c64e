"""The text in screenshots and documents."""

import json
import os
import random
import shutil
import subprocess
import sys
import threading

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageDraw, ImageFont

from benchmarks.reading import screenshot
from cirplant_core import Collection, Dialogue, Searcher
from cirplant_core.encoders import picture_text
from cirplant_core.encoders.phrase_store import file_name
from tests.support.documents import boarding_pass, invoice
from tests.support.fakes import FakeEncoder
from tests.support.labelled import label
from tests.support.library import put
from tests.support.servers import ROOT, until

BERLIN = (52.52, 13.405)
TICKET = "Berlin Hbf\nBooking X0K2QP\nrefund\nCall 07700 900 418 or 02079460958\nSW1A 1AA"


@pytest.fixture
def engine_calls(monkeypatch):
    """To this stand-in, every picture that is wider than 100 pixels is one ticket."""
    calls = []

    def text_in(picture):
        calls.append(picture.size)
        return TICKET if picture.width > 100 else ""

    monkeypatch.setattr(FakeEncoder, "tells_documents", True)
    monkeypatch.setattr(picture_text, "shows_text", lambda _, vectors: np.ones(len(vectors), bool))
    monkeypatch.setattr(picture_text, "text_in", text_in)
    return calls


@pytest.fixture
def folder(folder):
    boarding_pass("Rome").save(folder / "pass.png")
    put(folder / "gate.jpg", at=BERLIN)
    return folder


@pytest.mark.parametrize("sentence", ["X0K2QP", "xok2qp", "refund", "the one that says refund"])
def test_a_word_or_a_code_finds_it(engine_calls, photos, sentence):
    assert Searcher(photos).search(None, sentence)[0].id == "pass.png"


@pytest.mark.parametrize(
    "code", ["07700900418", "07700 900418", "0770-090-0418", "(020) 7946 0958", "sw1a1aa"]
)
def test_a_number_finds_it_however_either_is_spaced(engine_calls, photos, code):
    said = Searcher(photos).parse(f"a dog {code}", None)
    assert (said.rest, [(each.role, each.field) for each in said.labels]) == (
        "a dog",
        [("named", "text")],
    )


@pytest.mark.parametrize(
    ("name", "comment", "is_read"),
    [
        ("Screenshot_20240102-101500.png", b"", True),
        ("Bildschirmfoto 2024-01-02 um 10.15.00.png", b"", True),
        ("Screenshots/1.png", b"", True),
        ("IMG_0042.png", b"ASCII\0\0\0Screenshot", True),
        ("IMG_0042.png", b"", False),
    ],
)
def test_a_screenshot_is_read_whatever_it_looks_like(
    engine_calls, tmp_path, monkeypatch, name, comment, is_read
):
    monkeypatch.setattr(picture_text, "shows_text", lambda _, vectors: np.zeros(len(vectors), bool))
    tags = Image.Exif()
    tags[ExifTags.IFD.Exif] = {ExifTags.Base.UserComment: comment}
    (tmp_path / "p" / name).parent.mkdir(parents=True)
    boarding_pass("Rome").save(tmp_path / "p" / name, exif=tags)
    assert Collection.open(tmp_path / "p").info(name).text == (TICKET if is_read else None)


@pytest.mark.parametrize("how", ["deleted", "hidden"])
def test_no_word_of_a_photo_that_has_gone_stays_on_disk(engine_calls, folder, home, how):
    def words_on_disk():
        stored = b"".join(path.read_bytes() for path in home.glob("cache/*/*/*")).lower()
        return [word for word in (b"x0k2qp", b"quokka", b"zanzibar") if word in stored]

    label(folder / "pass.png", people=("Quokka",), caption="Off to Zanzibar")
    with Collection.open(folder) as photos:
        assert len(words_on_disk()) == 3
        if how == "deleted":
            (folder / "pass.png").unlink()
        else:
            (folder / "pass.png.json").write_text(json.dumps({"inLockedFolder": True}))
        photos.refresh()
        assert words_on_disk() == []
        (folder / "pass.png.json").unlink(missing_ok=True)
        boarding_pass("Rome").save(folder / "pass.png")
        photos.refresh()
        assert photos.info("pass.png").text == TICKET


def test_a_place_keeps_the_ticket_that_names_it(engine_calls, photos):
    hits = Searcher(photos).search(None, "Ticket from Berlin")
    assert {hit.id for hit in hits} == {"pass.png", "gate.jpg"}


def test_it_is_read_once_whatever_becomes_of_the_name(engine_calls, photos, folder):
    count = len(engine_calls)
    shutil.move(folder / "pass.png", folder / "red/moved.png")
    again = Collection.open(folder)
    assert Searcher(again).search(None, "X0K2QP")[0].id == "red/moved.png"
    assert again.info("red/moved.png").text.startswith("Berlin")
    assert len(engine_calls) == count


def test_a_search_made_before_the_text_was_read_catches_up(engine_calls, folder, monkeypatch):
    may_go_on = threading.Event()
    text_in = picture_text.text_in
    monkeypatch.setattr(picture_text, "text_in", lambda p: may_go_on.wait() and text_in(p))
    with Collection.open(folder, wait=False) as photos:
        until(lambda: photos.updater.texts.progress)
        talk = Dialogue(photos)
        before = talk.say("X0K2QP")
        may_go_on.set()
        photos.wait()
        assert before[0].id != talk.shown()[0] == "pass.png"


@pytest.mark.model
def test_the_real_models_read_a_screenshot_and_pass_over_photos(tmp_path):
    sample = Collection.open("sample")
    rng = random.Random(3)
    folder = tmp_path / "mixed"
    folder.mkdir()
    for name in sample.ids[:4]:
        shutil.copy(sample.path(name), folder)
    for word, code in (("locksmith", "Q7TRW4"), ("dentist", "88HKPA")):
        screenshot(word, code, rng).save(folder / f"{code[0]}.png")
    photos = Collection.open(folder)
    assert (picture_text.SHIPPED / file_name(photos.encoder, picture_text.PHRASES)).exists()
    assert [name for name in photos.ids if photos.info(name).text] == ["8.png", "Q.png"]
    said = {"locksmith": "Q.png", "88HKPA": "8.png"}
    assert {words: Searcher(photos).search(None, words)[0].id for words in said} == said


@pytest.mark.model
@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_turned_page_reads_as_the_upright_one_does(degrees):
    page = invoice("9.50")
    upright = picture_text.text_in(page)
    assert upright.startswith("Invoice 2041")
    assert picture_text.text_in(page.rotate(degrees, expand=True)) == upright


@pytest.mark.model
@pytest.mark.parametrize("size", [(500, 40_000), (12_000, 300)])
def test_a_long_picture_is_read_to_its_end(size):
    page = Image.new("RGB", size, "white")
    corner = (size[0] - 300, size[1] - 100)
    ImageDraw.Draw(page).text(corner, "Last words", "black", ImageFont.load_default(24))
    assert picture_text.text_in(page) == "Last words"


WITHOUT_OPENVINO = """
import os, sys

class Watch:
    def find_spec(self, name, *where):
        if name == "onnxruntime":
            assert os.environ.get("ORT_DISABLE_TELEMETRY") == "1"

sys.meta_path.insert(0, Watch())
sys.modules["openvino"] = None
from cirplant_core.encoders.picture_text import text_in
from tests.support.documents import boarding_pass
print(text_in(boarding_pass("Rome")), "onnxruntime" in sys.modules)
"""


@pytest.mark.model
def test_onnxruntime_is_loaded_with_its_usage_reports_off():
    env = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    command = [sys.executable, "-c", WITHOUT_OPENVINO]
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, check=True)
    assert {"Rome", "True"} <= set(done.stdout.split())
