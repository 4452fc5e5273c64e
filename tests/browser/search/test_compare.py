"""Compare's size, the enlarged view, the phone's layout, and the list of subsets."""

import pytest
from playwright.sync_api import expect

from cirplant_core import Collection
from tests.support import fakes
from tests.support.pages import click, in_both_browsers, opened, overflows, pick, say, settle, shown

pytestmark = pytest.mark.browser
LAPTOP = {"width": 1366, "height": 650}
UPRIGHT, SIDEWAYS = {"width": 375, "height": 720}, {"width": 740, "height": 342}


@pytest.fixture
def page(new_page, serve_here, photos):
    return opened(new_page, serve_here(photos), viewport=LAPTOP)


def boxes(page, selector):
    page.wait_for_function("() => [...document.images].every((image) => image.complete)")
    return [each.bounding_box() for each in page.locator(selector).all()]


@pytest.mark.parametrize(("pins", "least"), [(1, 550), (2, 470), (3, 310), (6, 255), (8, 230)])
def test_the_pinned_pictures_fill_the_window(page, pins, least):
    for name in shown(page)[:pins]:
        page.get_by_label(f"Choose for pinning: {name}").click()
    click(page, "Pin these")
    expect(page.locator(".contender")).to_have_count(pins)
    say(page, "red")
    # The pictures are square, so each is as large as the shorter side of its box.
    assert min(min(box["width"], box["height"]) for box in boxes(page, ".six img")) >= least
    assert max(box["y"] + box["height"] for box in boxes(page, ".contender")) <= LAPTOP["height"]
    assert not overflows(page)


@in_both_browsers
def test_many_pins_scroll_and_do_not_shrink(page):
    for name in shown(page)[:14]:
        page.get_by_label(f"Choose for pinning: {name}").click()
    click(page, "Pin these")
    expect(page.locator(".contender")).to_have_count(14)
    assert min(min(box["width"], box["height"]) for box in boxes(page, ".six img")) >= 225


def test_beside_survives_a_reload_and_no_caption_is_cut(page):
    click(page, "Pin its six look-alikes: red/sea-0.png")
    say(page, "yellow")
    page.select_option("#beside", "text-only")
    settle(page)
    page.reload()
    expect(page.locator("#beside")).to_have_value("text-only")
    expect(page.locator(".standing", has_text="Words only")).to_have_count(5)
    cut = "all => all.filter((each) => each.scrollWidth > each.clientWidth).length"
    assert page.locator(".standing, .standing > *").evaluate_all(cut) == 0


@in_both_browsers
def test_the_viewer_steps_and_zooms_any_two_pictures_together(page):
    click(page, "Pin its six look-alikes: red/sea-0.png")
    six, captions = say(page, "yellow"), page.locator(".pane .name")
    click(page, f"Enlarge: {six[1]}")
    assert boxes(page, ".pane")[0]["height"] > 550
    page.keyboard.press("ArrowRight")
    expect(captions).to_have_text([six[2]])
    click(page, "Previous")
    click(page, "Side by side")
    expect(captions).to_have_text([f"Reference: {six[0]}", six[1]])
    click(page, "Keep this one")
    expect(captions).to_have_text(six[1:3])
    page.keyboard.press("ArrowRight")
    expect(captions).to_have_text([six[1], six[3]])

    page.locator(".pane").first.hover(position={"x": 100, "y": 100})
    page.mouse.wheel(0, -100)
    expect(page.locator(".stage.zoomed")).to_be_visible()
    click(page, "Next")
    transforms = "all => all.map((each) => getComputedStyle(each).transform)"
    left, right = page.locator(".pane img").evaluate_all(transforms)
    assert left == right not in ("none", "matrix(1, 0, 0, 1, 0, 0)")
    click(page, "Use as reference")
    expect(page.locator(".is-reference .tile")).to_have_attribute("data-id", six[4])
    expect(page.locator("dialog")).to_have_count(0)


@pytest.mark.parametrize("viewport", [UPRIGHT, SIDEWAYS], ids=["upright", "sideways"])
def test_on_a_phone_the_pictures_come_first(new_page, serve_here, cirr, viewport):
    page = opened(new_page, serve_here(Collection.open(cirr)), viewport=viewport, has_touch=True)
    for sentence in ("red", "green", "blue"):
        pick(page)
        say(page, sentence)
    assert boxes(page, ".pick")[0]["y"] < min(280, viewport["height"] - 100)

    click(page, "Subsets")
    click(page, "Subset 2")
    page.locator(".offer").first.click()
    click(page, "Reveal the target")
    expect(page.locator("#content :focus")).to_have_count(1)
    page.evaluate("scrollTo(0, 0)")
    (sentence,), (verdict,), pictures = (boxes(page, x) for x in ("#hints h2", "#verdict", ".pick"))
    assert sentence["y"] < verdict["y"] < pictures[0]["y"] < 290
    assert pictures[0]["width"] > 220  # A result is 170 wide.
    assert not overflows(page)

    click(page, "Enlarge: ")
    click(page, "Keep this one")
    assert min(min(box["width"], box["height"]) for box in boxes(page, ".pane")) >= 240
    expect(page.get_by_role("button", name="Close")).to_be_in_viewport(ratio=1)


def test_subsets_jump_to_a_number_and_keep_their_scroll(new_page, serve_here, tmp_path):
    dataset = Collection.open(fakes.make_cirr(tmp_path / "long", subsets=30))
    page = opened(new_page, serve_here(dataset), viewport=LAPTOP)
    click(page, "Subsets")
    page.get_by_label("Subset number").fill("99")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_have_text("There is no subset 99. They run from 0 to 29.")
    page.get_by_label("Subset number").fill("7")
    page.keyboard.press("Enter")
    expect(page.locator(".subset").first).to_contain_text("Subset 7 ")
    click(page, "Show more")
    last = page.get_by_role("button", name="Subset 29")
    last.scroll_into_view_if_needed()
    for way_back in (page.go_back, lambda: click(page, "Subsets")):
        last.click()
        expect(page.locator(".contender")).to_have_count(6)
        way_back()
        expect(last).to_be_in_viewport()
        expect(page.locator(".subset").first).not_to_be_in_viewport()
