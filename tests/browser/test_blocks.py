"""`dialogue_blocks`, launched by itself and rendered inside another's Blocks."""

import httpx
import imagecodecs
import numpy as np
import pytest
from playwright.sync_api import expect

from cirplant_core import Collection, Composer
from demo import dialogue_blocks
from tests.support.fakes import COLOURS, PLACES, scene
from tests.support.pages import NASTY, in_both_browsers, overflows, slow_double_click
from tests.support.servers import free_port

pytestmark = pytest.mark.browser
UNSAID = "What should differ?"


class Visitor:
    def __init__(self, page):
        self.page = page
        self.box = page.locator(".sentence input")
        self.pictures = page.locator(".results img")
        self.trail = page.locator(".trail li")
        self.reference = page.locator(".reference img")

    def shown(self):
        return self.pictures.evaluate_all("all => all.map((each) => each.alt)")

    def pick(self, place):
        name = self.pictures.nth(place).get_attribute("alt")
        self.pictures.nth(place).click()
        expect(self.reference).to_have_attribute("alt", name)
        return name

    def say(self, sentence):
        self.box.fill(sentence)
        self.box.press("Enter")
        expect(self.trail.last).to_have_text(sentence)
        expect(self.box).to_have_value("")
        return self.shown()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def upload(self, path):
        self.page.locator(".actions input[type=file]").set_input_files(path)


@pytest.fixture
def launched(tmp_path, monkeypatch):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path / "gradio"))
    monkeypatch.setenv("GRADIO_ANALYTICS_ENABLED", "False")
    running = []

    def launch(blocks):
        running.append(blocks)
        return blocks.launch(server_port=free_port(), prevent_thread_lock=True, quiet=True)[1]

    yield launch
    for blocks in running:
        blocks.close(verbose=False)


def visit(new_page, url, **options):
    page = new_page(**options)
    page.goto(url)
    return Visitor(page)


@in_both_browsers
def test_two_visitors_each_have_their_own_dialogue(new_page, launched, photos):
    url = launched(dialogue_blocks(photos, composer="blend", dates_and_places=True))
    ann, bob = visit(new_page, url), visit(new_page, url)
    start = ann.pick(0)
    reds = ann.say("red")
    assert bob.say("green snow")[0].startswith("green/snow")
    assert ann.pick(0).startswith("red/night")
    expect(ann.box).to_have_value("")
    assert bob.pick(0).startswith("green/snow")
    assert "/sea" in ann.say("sea")[0]
    expect(ann.trail).to_have_text(["red", "sea"])
    expect(bob.trail).to_have_text(["green snow", UNSAID])

    ann.press("Undo")
    expect(ann.trail).to_have_text(["red", UNSAID])
    ann.press("Undo")
    expect(ann.trail).to_have_text(["red"])
    expect(ann.reference).to_have_attribute("alt", start)
    assert ann.shown() == reds

    bob.press("Pin the six")
    expect(bob.pictures).to_have_count(5)
    middle = bob.reference.get_attribute("alt")
    assert {middle, *bob.say("yellow")} == set(photos.subset_around(middle))
    ann.press("More")
    expect(ann.pictures).to_have_count(24)
    bob.press("Unpin")
    expect(bob.pictures).to_have_count(12)
    bob.press("Pin the six")
    expect(bob.pictures).to_have_count(5)
    bob.press("Undo")
    expect(bob.pictures).to_have_count(12)
    expect(bob.trail).to_have_text(["green snow", "yellow"])
    bob.press("Start over")
    expect(bob.trail).to_have_count(0)
    expect(ann.trail).to_have_text(["red"])


def test_uploads_mistakes_and_a_double_click(new_page, launched, folder, tmp_path):
    scene(COLOURS["red"], PLACES["sea"], 1).save(folder / f"{NASTY}.png")
    ann = visit(new_page, launched(dialogue_blocks(Collection.open(folder), dates_and_places=True)))
    assert ann.pick(0) == f"{NASTY}.png"
    expect(ann.box).to_be_focused()
    results = ann.say(f"blue {NASTY} ${{1 + 1}} {{{{value}}}}")
    slow_double_click(ann.page, ann.pictures.first, ann.trail.nth(1).wait_for)
    ann.say("snow")
    assert (ann.reference.get_attribute("alt"), ann.trail.count()) == (results[0], 2)

    (tmp_path / "words.png").write_text("words")
    ann.upload(tmp_path / "words.png")
    expect(ann.page.get_by_text("Cannot use that file: not an image")).to_be_visible()
    scene(COLOURS["yellow"], PLACES["night"]).save(tmp_path / "phone.heic")
    ann.upload(tmp_path / "phone.heic")
    expect(ann.reference).to_have_attribute("alt", "your upload")
    assert ann.say("green")[0].startswith("green/night")
    ann.press("Undo")
    expect(ann.trail).to_have_text([UNSAID])
    ann.press("Undo")
    expect(ann.reference).to_have_attribute("alt", results[0])
    expect(ann.trail.last).to_have_text("snow")


def test_a_jpeg_xl_upload_is_searched_and_not_kept(new_page, launched, photos, tmp_path):
    pixels = np.asarray(scene(COLOURS["yellow"], PLACES["night"]))
    (tmp_path / "new.jxl").write_bytes(imagecodecs.jpegxl_encode(pixels))
    ann = visit(new_page, launched(dialogue_blocks(photos)))
    expect(ann.pictures).to_have_count(12)
    ann.upload(tmp_path / "new.jxl")
    expect(ann.reference).to_have_attribute("alt", "your upload")
    assert photos.find(ann.say("green")[0]).startswith("green/night")
    assert {path.suffix for path in (tmp_path / "gradio").rglob("*.*")} == {".webp"}


def test_it_renders_in_a_host_s_tab_with_the_host_s_composer(new_page, launched, photos):
    import gradio as gr

    class Deaf(Composer):
        def compose(self, references, sentences):
            return references

    with gr.Blocks() as host:
        with gr.Tab("Theirs"):
            theirs = gr.Textbox(label="Their box")
            gr.Button("Shout").click(str.upper, theirs, theirs)
        with gr.Tab("Find"):
            dialogue_blocks(photos, composer=Deaf(), dates_and_places=True).render()
    ann = visit(new_page, launched(host), viewport={"width": 375, "height": 720})
    ann.page.get_by_label("Their box").fill("hello")
    ann.press("Shout")
    expect(ann.page.get_by_label("Their box")).to_have_value("HELLO")
    ann.page.get_by_role("tab", name="Find").click()
    assert ann.pick(0).startswith("blue/night")
    assert ann.say("red")[0].startswith("blue/night")
    expect(ann.pictures.first).to_be_in_viewport(ratio=1)
    assert not overflows(ann.page)


def test_by_default_a_visitor_is_sent_no_file_s_name(new_page, launched, photos):
    ann = visit(new_page, launched(dialogue_blocks(photos)))
    start = ann.pick(0)
    assert {start, *ann.say("blue")} <= set(map(photos.hash_of, photos.ids))
    photos.path(photos.find(start)).unlink()
    photos.refresh()
    ann.say("green")
    assert not [name for name in ("sea-", "snow-", "night-") if name in ann.page.content()]


def test_launched_alone_it_does_not_store_an_upload_over_the_limit(photos, launched):
    address = f"{launched(dialogue_blocks(photos))}gradio_api/upload"
    replies = [httpx.post(address, files={"files": bytes(n * 10**6)}) for n in (9, 11)]
    assert [reply.status_code for reply in replies] == [200, 413]
