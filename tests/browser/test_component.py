"""`DialogueSearch` as a guest in other people's Gradio apps.

The page's own tests, in search/, run in a Gradio app too.
"""

import json
import re
import zipfile

import gradio as gr
import httpx
import imagecodecs
import numpy as np
import pytest
from fastapi import FastAPI
from playwright.sync_api import expect

from cirplant_core import Collection, Composer, Dialogue
from demo import DialogueSearch, dialogue_blocks
from tests.support.fakes import COLOURS, PLACES, make_photos, scene
from tests.support.hosts import FRAME, Guest
from tests.support.pages import (
    PHONE,
    click,
    in_both_browsers,
    overflows,
    pick,
    reference,
    say,
    settle,
    shown,
    trail,
)
from tests.support.servers import ROOT, in_a_thread

pytestmark = pytest.mark.browser
PICTURES_HAVE_LOADED = """() => {
    const inSight = [...document.images].filter((image) => {
        const { top, bottom } = image.getBoundingClientRect();
        return image.checkVisibility() && bottom > 0 && top < innerHeight;
    });
    return inSight.length > 1 && inSight.every((image) => image.naturalWidth > 1);
}"""


def search_in(host, selector=FRAME):
    guest = Guest(host, selector)
    guest.wait_for_selector(".tile")
    settle(guest)
    return guest


def visit(new_page, url, **options):
    host = new_page(**options)
    host.goto(url)
    return search_in(host)


def background_of(guest):
    return guest.evaluate("getComputedStyle(document.body).backgroundColor")


@in_both_browsers
def test_each_visitor_has_their_own_dialogue_and_a_reload_keeps_it(new_page, launch_gradio, photos):
    url = launch_gradio(dialogue_blocks(photos, composer="blend", dates_and_places=True))
    ann = visit(new_page, url)
    bob = visit(new_page, url)
    history_length = ann.host.evaluate("history.length")
    pick(ann)
    reds = say(ann, "red")
    assert say(bob, "green snow")[0].startswith("green/snow")
    click(ann, f"Star: {reds[0]}")
    click(ann, f"Enlarge: {reds[0]}")
    click(ann, "Close", exact=True)
    ann.fill("#sentence", "half typed")
    assert ann.host.url == url
    assert ann.host.evaluate("history.length") == history_length

    ann.host.reload()
    ann = search_in(ann.host)
    assert shown(ann) == reds
    assert trail(ann) == ["red"]
    expect(ann.locator("#sentence")).to_have_value("half typed")
    ann.wait_for_function(PICTURES_HAVE_LOADED)
    expect(ann.locator("#star-count")).to_have_text("1")
    click(bob, "Shortlist")
    assert shown(bob) == []

    ann.get_by_role("link", name="cirplant").click()
    expect(ann.locator("#hero")).to_be_visible()


def test_its_value_and_events_feed_other_components(new_page, launch_gradio, photos):
    picks = []
    stored = Dialogue(photos, "green/snow-0.png")

    def note_pick(id, event: gr.SelectData):
        picks.append(event.value)
        return f"{event.value} in {id}"

    def best_of(id):
        return Dialogue.resume(photos, id).shown(1)[0] if id else "no dialogue"

    with gr.Blocks() as app:
        search = DialogueSearch(photos, dates_and_places=True, height=500)
        search.select(note_pick, search, gr.Textbox(label="Picked"))
        search.change(best_of, search, gr.Textbox(label="Best"))
        gr.Button("Open").click(lambda: stored.id, None, search)
        gr.Button("Hide").click(lambda: gr.update(visible=False), None, search)
        gr.Button("Show").click(lambda: gr.update(visible=True), None, search)
    ann = visit(new_page, launch_gradio(app))
    picked = ann.host.get_by_label("Picked")
    best = ann.host.get_by_label("Best")

    pick(ann)
    first = reference(ann)
    expect(picked).to_have_value(re.compile(f"^{first} in (?!None)"))
    second = say(ann, "yellow snow")[0]
    expect(best).to_have_value(second)
    pick(ann)
    expect(picked).to_have_value(re.compile(f"^{second} in"))
    click(ann, "Undo")
    expect(best).to_have_value(second)
    click(ann, "Start over")
    expect(best).to_have_value("no dialogue")

    ann.host.get_by_role("button", name="Open").click()
    expect(ann.locator("#reference img")).to_have_attribute("alt", "green/snow-0.png")
    reds = say(ann, "red")
    expect(best).to_have_value(reds[0])
    ann.host.get_by_role("button", name="Hide").click()
    expect(ann.host.locator(FRAME)).to_be_hidden()
    ann.host.get_by_role("button", name="Show").click()
    assert shown(search_in(ann.host)) == reds
    assert picks == [first, second]


def test_a_first_value_opens_a_dialogue_and_none_closes_it(new_page, launch_gradio, photos):
    stored = Dialogue(photos, "green/snow-0.png")
    with gr.Blocks() as app:
        search = DialogueSearch(photos, dates_and_places=True, value=stored.id)
        gr.Button("Clear").click(lambda: None, None, search)
    ann = visit(new_page, launch_gradio(app))
    assert reference(ann) == "green/snow-0.png"
    say(ann, "red")
    assert Dialogue.resume(photos, stored.id).chips == []

    ann.host.reload()
    ann = search_in(ann.host)
    assert trail(ann) == ["red"]
    ann.host.get_by_role("button", name="Clear").click()
    expect(ann.locator("#hero")).to_be_visible()


def test_the_manual_s_app_shows_the_picked_picture(new_page, launch_gradio):
    manual = (ROOT / "docs/gradio.md").read_text("utf-8")
    names = {"__name__": "example"}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], names)
    ann = visit(new_page, launch_gradio(names["app"]))
    pick(ann)
    expect(ann.host.get_by_label("Picked")).to_have_value(reference(ann))
    expect(ann.host.locator(".image-container img")).to_be_visible()


def test_two_live_on_one_page_and_one_in_a_hidden_tab(new_page, launch_gradio, photos, tmp_path):
    class Deaf(Composer):
        def compose(self, references, sentences):
            return references

    others = Collection.open(make_photos(tmp_path / "others" / "trip").parent)
    with gr.Blocks() as app:
        with gr.Tab("Theirs"), gr.Row():
            DialogueSearch(photos, dates_and_places=True, elem_id="left")
            DialogueSearch(others, dates_and_places=True, elem_id="right")
        with gr.Tab("Find", elem_id="tab", render_children=True):
            dialogue_blocks(photos, composer=Deaf(), dates_and_places=True).render()
    host = new_page(viewport={"width": 1400, "height": 800})
    host.goto(launch_gradio(app))
    greens = say(search_in(host, f"#left {FRAME}"), "green")
    reds = say(search_in(host, f"#right {FRAME}"), "red")
    assert greens[0].startswith("green/")
    assert reds[0].startswith("trip/red/")
    host.reload()
    assert shown(search_in(host, f"#left {FRAME}")) == greens
    assert shown(search_in(host, f"#right {FRAME}")) == reds

    host.get_by_role("tab", name="Find").click()
    expect(host.locator(f"#tab {FRAME}")).to_have_count(1)
    in_tab = search_in(host, f"#tab {FRAME}")
    in_tab.wait_for_function(PICTURES_HAVE_LOADED)
    pick(in_tab)
    assert reference(in_tab).startswith("blue/night")
    assert say(in_tab, "red")[0].startswith("blue/night")


def test_it_takes_the_host_s_theme_and_stays_in_sight(new_page, launch_gradio, photos):
    with gr.Blocks() as app:
        gr.Textbox(label="Their box")
        DialogueSearch(photos)
        gr.HTML("<div style='height: 1500px'></div>")
    url = launch_gradio(app)
    ann = visit(new_page, f"{url}?__theme=light", color_scheme="dark", **PHONE)
    host = ann.host
    assert background_of(ann) == "rgb(247, 246, 242)"
    host.evaluate("document.body.classList.add('dark')")
    assert background_of(ann) == "rgb(18, 21, 20)"
    assert not overflows(host)
    assert not overflows(ann)
    host.get_by_label("Their box").press_sequentially("a/b")
    expect(host.get_by_label("Their box")).to_have_value("a/b")

    results = say(ann, "red")
    host.evaluate("scrollTo(0, 400)")
    expect(ann.locator("#sentence")).to_be_in_viewport(ratio=1)
    ann.get_by_role("button", name=f"Enlarge: {results[4]}").focus()
    host.evaluate("scrollTo(0, 400)")
    host.keyboard.press("Enter")
    expect(ann.locator(".viewer")).to_be_in_viewport(ratio=0.99)


def test_it_works_behind_a_login_and_below_a_path(new_page, photos, monkeypatch):
    monkeypatch.setenv("GRADIO_ANALYTICS_ENABLED", "False")
    site = gr.mount_gradio_app(
        FastAPI(), dialogue_blocks(photos), "/find", root_path="/find", auth=("ann", "secret")
    )
    with in_a_thread(site) as url:
        host = new_page()
        host.goto(f"{url}/find/")
        host.get_by_label("username").fill("ann")
        host.get_by_label("password").fill("secret")
        with host.expect_request(lambda sent: "api/thumbnail" in (sent.post_data or "")) as asked:
            host.get_by_role("button", name="Login").click()
        ann = search_in(host)
        assert photos.find(say(ann, "green")[0]).startswith("green/")
        ann.wait_for_function(PICTURES_HAVE_LOADED)
        without_login = httpx.post(asked.value.url, json=asked.value.post_data_json)
        assert without_login.status_code == 401


def test_files_go_up_and_come_down_and_none_is_named(new_page, launch_gradio, photos, tmp_path):
    ann = visit(new_page, launch_gradio(dialogue_blocks(photos)))
    pixels = np.asarray(scene(COLOURS["yellow"], PLACES["night"]))
    (tmp_path / "new.jxl").write_bytes(imagecodecs.jpegxl_encode(pixels))
    with ann.host.expect_file_chooser() as chooser:
        click(ann, "Upload a picture")
    chooser.value.set_files(tmp_path / "new.jxl")
    expect(ann.locator("#reference img")).to_have_attribute("alt", "your upload")
    best = say(ann, "green")[0]
    assert photos.find(best).startswith("green/night")
    ann.wait_for_function(PICTURES_HAVE_LOADED)
    assert not list((tmp_path / "gradio").rglob("*.*"))
    assert not re.search(r"(sea|snow|night)-\d", ann.inner_html("body"))
    expect(ann.get_by_text("Copy link")).to_be_hidden()

    with ann.expect_download() as exported:
        click(ann, "Export JSON")
    assert json.loads(exported.value.path().read_text())["turns"][0]["sentence"] == "green"
    click(ann, f"Star: {best}")
    click(ann, "Shortlist")
    with ann.expect_download() as zipped:
        ann.get_by_text("Download as a zip").click()
    assert zipped.value.suggested_filename == "shortlist.zip"
    assert zipfile.ZipFile(zipped.value.path()).namelist() == [f"{best}.jpg"]


def test_launched_alone_it_does_not_store_an_upload_over_the_limit(photos, launch_gradio):
    address = f"{launch_gradio(dialogue_blocks(photos))}gradio_api/upload"
    replies = [httpx.post(address, files={"files": bytes(n * 10**6)}) for n in (9, 11)]
    assert [reply.status_code for reply in replies] == [200, 413]
