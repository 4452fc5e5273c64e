import json
import shutil

import pytest
from playwright.sync_api import expect

from cirplant_core import Collection
from tests.support.fakes import COLOURS, PLACES, scene
from tests.support.pages import (
    NASTY,
    click,
    in_both_browsers,
    open_settings,
    opened,
    overflows,
    pick,
    reference,
    reword,
    say,
    settle,
    shown,
)

pytestmark = pytest.mark.browser


@pytest.fixture
def folder(folder):
    scene(COLOURS["red"], PLACES["sea"], 1).save(folder / f"{NASTY}.png")
    shutil.copy(folder / "blue/sea-0.png", folder / "blue/sea-0 copy.png")
    (folder / "empty.jpg").touch()
    return folder


@pytest.fixture
def url(serve_here, photos):
    return serve_here(photos)


@in_both_browsers
def test_a_dialogue_from_browsing_to_export(new_page, serve, folder, engine):
    server = serve("serve", folder).indexed()
    page = opened(new_page, server.url)
    page.get_by_text("1 file skipped").click()
    expect(page.locator("#skipped")).to_contain_text("empty.jpg: the file is empty")
    pick(page)
    expect(page.locator("#reference img")).to_have_attribute("alt", f"{NASTY}.png")
    expect(page.locator("#sentence")).to_be_focused()
    assert say(page, f"blue {NASTY}")[0].startswith("blue/sea")
    expect(page.locator("#turns")).to_contain_text(NASTY)
    before = len(shown(page))
    page.locator(".badge.right").first.click()
    assert len(shown(page)) > before
    click(page, "More results")
    assert len(shown(page)) >= 24

    page.locator("#sentence").press("ArrowDown")
    page.keyboard.press("ArrowRight")
    second = shown(page)[1]
    page.keyboard.press("Enter")
    expect(page.locator("#reference img")).to_have_attribute("alt", second)
    results = say(page, "snow")
    click(page, f"Not this: {results[0]}")
    assert results[0] not in shown(page)
    click(page, "Drop “not this”")
    assert shown(page)[0] == results[0]
    click(page, "Drop “blue <img")
    expect(page.get_by_role("button", name="Drop “blue")).to_have_count(0)

    click(page, f"Enlarge: {shown(page)[0]}")
    if engine == "chromium":  # Firefox saves a blob without telling Playwright.
        with page.expect_download() as saved:
            page.get_by_role("button", name="Save").click()
        assert saved.value.suggested_filename == shown(page)[0].split("/")[-1]
    page.keyboard.press("Escape")

    results = shown(page)
    server.stop()
    server.start().indexed()
    page.reload()
    expect(page.locator("#turns .words").last).to_have_text("snow")
    assert shown(page) == results
    if engine == "chromium":
        with page.expect_download() as exported:
            page.get_by_text("Export JSON").click()
        turns = json.loads(exported.value.path().read_text())["turns"]
        assert [turn["pick"] for turn in turns] == [second, None]

    page.locator("#turns button").first.click()
    settle(page)
    reword(page, "green")
    expect(page.locator("#turns li")).to_have_count(1)
    expect(page.get_by_text("Other branches (1)")).to_be_visible()
    click(page, "Undo")
    expect(page.locator("#turns .words")).to_have_text([f"blue {NASTY}"])
    click(page, "Start over")
    expect(page.locator("#hero")).to_be_visible()


@in_both_browsers
def test_uploading_pasting_and_the_settings(new_page, url, tmp_path):
    page = opened(new_page, url)
    scene(COLOURS["yellow"], PLACES["night"]).save(tmp_path / "phone.HEIC")
    page.set_input_files("#upload", tmp_path / "phone.HEIC")
    expect(page.locator("#reference img")).to_have_attribute("alt", "your upload")
    assert say(page, "green")[0].startswith("green/night")
    open_settings(page)
    page.locator("#weight").fill("0")
    settle(page)
    assert shown(page)[0].startswith("yellow/night")
    page.select_option("#folder", "red")
    settle(page)
    assert {name.split("/")[0] for name in shown(page)} == {"red"}
    page.uncheck("#memory")
    settle(page)
    page.reload()
    expect(page.locator("#memory")).not_to_be_checked()
    page.evaluate(
        """() => {
            const clipboardData = new DataTransfer();
            clipboardData.items.add(new File(["words"], "a.png", {type: "image/png"}));
            document.dispatchEvent(Object.assign(new Event("paste"), {clipboardData}));
        }"""
    )
    expect(page.locator("#toast")).to_contain_text("not an image")
    expect(page.locator("#turns .words")).to_have_text(["green"])


def test_on_a_phone_in_the_dark_the_reference_and_the_box_stay_in_view(new_page, url):
    phone = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "color_scheme": "dark"}
    page = opened(new_page, url, **phone)
    assert not overflows(page)
    expect(page.get_by_role("link", name="Results")).to_have_count(0)
    click(page, "Research tools")
    expect(page.get_by_role("link", name="Results")).to_be_in_viewport(ratio=1)
    say(page, "blue")
    pick(page)
    say(page, "snow" * 30)
    page.get_by_text("More results").scroll_into_view_if_needed()
    for part in ("#mini img", "#sentence"):
        expect(page.locator(part)).to_be_in_viewport()
    assert not overflows(page)
    expect(page.locator("img:not([alt])")).to_have_count(0)


@in_both_browsers
def test_pinning_comparing_and_writing_a_pair(new_page, url):
    page = opened(new_page, url)
    click(page, "Pin its six look-alikes: red/sea-0.png")
    expect(page.locator("#pin-bar")).to_contain_text("6 pinned")
    six = say(page, "yellow")
    assert (six[0], len(six)) == ("red/sea-0.png", 6)
    expect(page.locator(".contender").nth(1)).to_contain_text("overall")
    page.select_option("#beside", "image-only")
    expect(page.locator(".standing.first")).to_have_count(2)
    click(page, "Write a pair")
    pick(page, 2)
    page.get_by_label("The pair's sentence").fill(NASTY)
    click(page, "Save the pair")
    expect(page.locator(".saved")).to_have_text(NASTY)
    click(page, "Done")
    pick(page, 1)
    assert set(say(page, "red")) == set(six)
    click(page, "Unpin")
    expect(page.locator("#turns li")).to_have_count(2)

    handful = shown(page)[3:6]
    for name in handful:
        click(page, f"Choose for pinning: {name}")
    click(page, "Pin these")
    assert (shown(page)[0], set(shown(page)[1:])) == (reference(page), set(handful))


@in_both_browsers
def test_a_dataset_s_subsets_sentences_and_loop(new_page, serve_here, cirr):
    page = opened(new_page, serve_here(Collection.open(cirr)))
    click(page, "Subsets")
    click(page, "Subset 2")
    expect(page.locator(".graph line")).to_have_count(9)
    references = []
    step = page.get_by_role("button", name="Step round the loop")
    place = step.bounding_box()
    for _ in range(7):
        click(page, "Step round the loop")
        assert step.bounding_box() == place
        references.append(shown(page)[0])
    assert (len(set(references)), references[0]) == (6, references[6])
    click(page, "Reveal the target")
    expect(page.locator(".is-target .tile")).to_have_attribute("data-id", references[1])
