"""What a visitor's gestures do in the Blocks, without a browser."""

import ast
import re
import shutil
from dataclasses import replace

import pytest
from PIL import Image

import cirplant_core
from cirplant_core import CirplantError, Dialogue, Searcher
from demo.blocks import markup
from demo.blocks.visit import Visit
from demo.web.limits import PUBLIC, without_paths
from tests.support.servers import ROOT

pytestmark = pytest.mark.slow
START = "red/sea-0.png"


def visit_to(photos, *, dates_and_places=False, **limits):
    visit = Visit(photos, Searcher(photos).composer, replace(PUBLIC, **limits), dates_and_places)
    visit.look()
    return visit


def page_of(visit):
    parts = (markup.reference, markup.trail, markup.heading, markup.suggestions)
    return [part(visit) for part in parts], visit.shown, visit.talk and visit.talk.pinned


def test_undo_takes_back_each_gesture_in_turn(photos, folder, tmp_path):
    visit, earlier = visit_to(photos), []
    for gesture in (
        lambda: visit.say("snow"),
        lambda: visit.choose(visit.suggestions[0].text),
        lambda: visit.pick(START),
        lambda: visit.say("blue"),
        visit.toggle_pin,
        lambda: visit.say("green"),
        visit.toggle_pin,
        lambda: visit.begin_from(shutil.copy(folder / START, tmp_path)),
    ):
        earlier.append(page_of(visit))
        gesture()
        assert page_of(visit) != earlier[-1]
    while earlier:
        visit.undo()
        assert page_of(visit) == earlier.pop()


def test_an_empty_box_after_a_tap_changes_nothing(photos):
    visit = visit_to(photos)
    visit.say("snow")
    visit.choose(visit.suggestions[0].text)
    before = page_of(visit)
    visit.say(" ")
    assert page_of(visit) == before


def test_the_limits_are_public_mode_s(photos, folder, tmp_path):
    visit, upload = visit_to(photos, turns=1, uploads=1, results=20), tmp_path / "upload.png"
    for write, message in (
        (lambda: upload.write_bytes(bytes(10_000_001)), "10 MB"),
        (lambda: Image.new("1", (8000, 8000)).save(upload), "50 megapixels"),
        (lambda: upload.write_text("words"), "not an image"),
    ):
        write()
        with pytest.raises(CirplantError, match=message) as refused:
            visit.begin_from(str(upload))
        assert str(tmp_path) not in str(refused.value)
        assert not upload.exists()
    visit.begin_from(shutil.copy(folder / START, upload))
    with pytest.raises(CirplantError, match="1 uploads"):
        visit.begin_from(shutil.copy(folder / START, upload))
    with pytest.raises(CirplantError, match="300 characters"):
        visit.say("a" * 301)
    visit.say("blue")
    visit.more()
    assert (len(visit.shown), visit.has_more) == (20, False)
    visit.pick(visit.shown[0])
    with pytest.raises(CirplantError, match="1 turns"):
        visit.say("snow")


def test_visitors_dialogues_expire_and_the_oldest_make_room(photos, monkeypatch):
    monkeypatch.setattr("cirplant_core.dialogue.dialogue.MAX_EXPIRING", 2)
    own, visits = Dialogue(photos, START), [visit_to(photos) for _ in range(3)]
    for visit in visits:
        visit.pick(START)
    for kept in (own, visits[1].talk, visits[2].talk):
        assert Dialogue.resume(photos, kept.id).reference == START
    with pytest.raises(CirplantError, match="expired"):
        Dialogue.resume(photos, visits[0].talk.id)
    with pytest.raises(CirplantError, match="expired"):
        visit_to(photos, lifetime=-1).pick(START)


@pytest.mark.parametrize("allowed", [False, True])
def test_a_place_filters_only_if_allowed(library, allowed):
    visit = visit_to(library, dates_and_places=allowed)
    visit.say("red in Paris")
    assert ("rome.jpg" in visit.shown) != allowed


@pytest.mark.parametrize(
    ("message", "told"),
    [
        ("Cannot read /home/ann/My Photos/a.jpg: no access.", "Cannot read …: no access."),
        (r"Cannot write C:\Users\Ann\x.sqlite. Try again.", "Cannot write …. Try again."),
        ("Cannot read /mnt/Marta's party, Paris/St. Ives, 1.jpg: gone.", "Cannot read …: gone."),
        ("No folder /mnt/4.7.2019 Marta, St. Ives. Check it.", "No folder …"),
        ("'red/sea-0.png' is not at https://example.org/a, or 1 / 2.", None),
    ],
)
def test_strangers_are_told_no_path(message, told):
    assert without_paths(message) == (told or message)


def test_it_uses_only_what_the_python_page_shows(photos):
    code = re.findall(r"`([^`\n]+)`", (ROOT / "docs/python.md").read_text("utf-8"))
    documented = set(re.findall(r"\w+", " ".join(code)))
    talk = Dialogue(photos, START)
    members = {
        "photos": dir(photos),
        "talk": dir(talk),
        "each": dir(talk.suggestions()[0]),
    }
    used = set()
    for path in (ROOT / "demo/blocks").glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and "cirplant_core" in (node.module or ""):
                assert node.module == "cirplant_core"
                assert {each.name for each in node.names} <= set(cirplant_core.__all__)
            elif isinstance(node, ast.Attribute):
                owner = ast.unparse(node.value).rpartition(".")[2]
                used |= {node.attr} & set(members.get(owner, []))
    assert {"say", "thumbnail", "example"} <= used <= documented
