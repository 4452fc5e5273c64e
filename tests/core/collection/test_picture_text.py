"""The text in screenshots and documents."""

import random
import shutil
import threading

import numpy as np
import pytest

from benchmarks.reading import screenshot
from cirplant_core import Collection, Dialogue, Searcher
from cirplant_core.encoders import picture_text
from cirplant_core.encoders.phrase_store import file_name
from tests.support.documents import boarding_pass
from tests.support.fakes import FakeEncoder
from tests.support.library import put
from tests.support.servers import until

BERLIN = (52.52, 13.405)


@pytest.fixture
def engine_calls(monkeypatch):
    """To this stand-in, every picture that is wider than 100 pixels is one ticket."""
    calls = []

    def text_in(picture):
        calls.append(picture.size)
        return "Berlin Hbf\nBooking X0K2QP\nrefund" if picture.width > 100 else ""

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
    may_go_on, text_in = threading.Event(), picture_text.text_in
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
    sample, rng = Collection.open("sample"), random.Random(3)
    (folder := tmp_path / "mixed").mkdir()
    for name in sample.ids[:4]:
        shutil.copy(sample.path(name), folder)
    for word, code in (("locksmith", "Q7TRW4"), ("dentist", "88HKPA")):
        screenshot(word, code, rng).save(folder / f"{code[0]}.png")
    photos = Collection.open(folder)
    assert (picture_text.SHIPPED / file_name(photos.encoder, picture_text.PHRASES)).exists()
    assert [name for name in photos.ids if photos.info(name).text] == ["8.png", "Q.png"]
    said = {"locksmith": "Q.png", "88HKPA": "8.png"}
    assert {words: Searcher(photos).search(None, words)[0].id for words in said} == said
