"""Compare's size, the enlarged view, the phone's layout, and the list of subsets."""

import shutil

import pytest
from playwright.sync_api import expect

from cirplant_core import Collection
from tests.support import fakes
from tests.support.pages import (
    click,
    in_both_browsers,
    opened,
    overflows,
    pick,
    reference,
    say,
    settle,
    shown,
)

pytestmark = pytest.mark.browser
LAPTOP = {"width": 1366, "height": 650}
UPRIGHT = {"width": 375, "height": 720}
SIDEWAYS = {"width": 740, "height": 342}


@pytest.fixture
def page(new_page, url):
    return opened(new_page, url, viewport=LAPTOP)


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
    six = say(page, "yellow")
    captions = page.locator(".pane .name")
    click(page, f"Enlarge: {six[1]}")
    assert boxes(page, ".pane")[0]["height"] > 550
    page.keyboard.press("ArrowRight")
    expect(captions).to_have_text([six[2]])
    click(page, "Previous")
    click(page, "Side by side")
    expect(captions).to_have_text([f"Reference: {six[0]}", six[1]])
    click(page, "Hold beside the others")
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
    click(page, "Hold beside the others")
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


def test_the_enlarged_view_numbers_pictures_as_the_page_does(new_page, serve_here, folder):
    for original in list(folder.glob("red/*.png")):
        shutil.copy(original, original.with_suffix(".copy.png"))
    page = opened(new_page, serve_here(Collection.open(folder)))
    position = page.locator(".viewer .position")
    results = say(page, "red")
    click(page, f"Enlarge: {results[1]}")
    expect(position).to_have_text(f"2 of {len(results)}")
    click(page, "Next")
    expect(position).to_have_text(f"Alike to 2 of {len(results)}")
    click(page, "Pin its six look-alikes", exact=True)
    click(page, f"Enlarge: {shown(page)[1]}")
    expect(position).to_have_text("1 of 5")
    click(page, "Previous")
    expect(position).to_have_text("Reference")


@pytest.mark.parametrize(("overall", "notes"), [([1, 4, 9, None, None], 0), ([1, 9, 4, 12, 20], 1)])
def test_ranks_that_disagree_are_explained(page, overall, notes):
    def with_these_overall_ranks(route):
        view = route.fetch().json()
        for rank, whole in zip(view["standings"][0]["ranks"], overall, strict=True):
            rank["whole"] = whole
        route.fulfill(json=view)

    click(page, "Pin its six look-alikes: red/sea-0.png")
    page.route("**/api/dialogues/*", with_these_overall_ranks)
    say(page, "yellow")
    expect(page.get_by_text("The two ranks disagree")).to_have_count(notes)


def test_an_upload_pins_its_look_alikes(page, tmp_path):
    fakes.scene(fakes.COLOURS["yellow"], fakes.PLACES["sea"]).save(tmp_path / "mine.png")
    page.set_input_files("#upload", tmp_path / "mine.png")
    expect(page.locator("#reference img")).to_have_attribute("alt", "your upload")
    say(page, "blue")
    click(page, "Pin its six look-alikes", exact=True)
    expect(page.locator(".contender")).to_have_count(6)
    assert reference(page) == "your upload"
    assert {f"yellow/sea-{number}.png" for number in range(3)} <= set(shown(page))


def test_a_dataset_s_sentences_are_unfolded_only_where_there_are_no_suggestions(
    new_page, serve_here, cirr
):
    page = opened(new_page, serve_here(Collection.open(cirr)))
    sentence = page.locator(".offer").first
    pick(page)
    expect(page.get_by_text("Written for this picture")).to_be_visible()
    expect(sentence).to_be_hidden()
    click(page, "Pin its six look-alikes", exact=True)
    expect(sentence).to_be_visible()
    expect(page.locator("#suggestions")).to_be_hidden()
    expect(page.locator("#loop-help")).to_contain_text("target becomes the next reference")
    expect(page.locator("#loop-help")).to_be_in_viewport(ratio=1)
    click(page, "Unpin")
    expect(sentence).to_be_hidden()
