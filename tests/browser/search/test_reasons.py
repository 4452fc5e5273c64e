"""Why this picture: marks on the results, and reasons in the enlarged view and in Compare."""

import pytest
from PIL import Image
from playwright.sync_api import expect

from cirplant_core.progress import Progress
from tests.support.fakes import SPOTS, make_spotted_photos
from tests.support.pages import PHONE, chips, click, late_reply, opened, overflows, say, tile

pytestmark = pytest.mark.browser
ASPECT = 2


def make_wide_photos(folder):
    """A square tile leaves margins around these, which a mark must allow for."""
    for path in make_spotted_photos(folder).iterdir():
        with Image.open(path) as square:
            wide = square.resize((ASPECT * square.width, square.height), Image.NEAREST)
        wide.save(path)
    return folder


@pytest.fixture(scope="module")
def spotted(open_shared):
    with open_shared(make_wide_photos, model="parted") as collection:
        yield collection


@pytest.fixture
def page(new_page, serve_here, spotted):
    return opened(new_page, serve_here(spotted))


def assert_marks_the_spot(holder, side):
    expect(holder.locator(".mark rect[width]")).to_have_count(1)
    frame = holder.locator("img").bounding_box()
    mark = holder.locator(".mark rect").bounding_box()
    width = min(frame["width"], frame["height"] * ASPECT)
    across = mark["x"] + mark["width"] / 2 - frame["x"] - frame["width"] / 2
    down = mark["y"] + mark["height"] / 2 - frame["y"] - frame["height"] / 2
    left, top, right, bottom = SPOTS[side]
    assert left < 0.5 + across / width < right
    assert top < 0.5 + down / (width / ASPECT) < bottom


def test_hovering_over_or_focusing_a_chip_marks_every_result(page):
    asked = []
    page.on("request", lambda sent: asked.append(sent.url))
    results = say(page, "red")
    assert not [url for url in asked if url.endswith(("/marks", "/reasons"))]

    page.hover("#goal .chip")
    expect(page.locator(".mark")).to_have_count(len(results))
    for side in SPOTS:
        assert_marks_the_spot(tile(page, f"red-{side}.png"), side)
    page.hover("#sentence")
    expect(page.locator(".mark")).to_have_count(0)
    page.get_by_label("Correct “red”").focus()
    expect(page.locator(".mark")).to_have_count(len(results))


def test_marks_that_arrive_after_the_goal_has_changed_are_not_drawn(page):
    say(page, "red")
    with late_reply(page, "marks", page.get_by_label("Correct “red”").focus):
        say(page, "no, I meant blue")
    assert page.locator(".mark").count() == 0


def test_a_tap_marks_and_leaves_correcting_and_dropping_their_own_places(
    new_page, serve_here, spotted
):
    page = opened(new_page, serve_here(spotted), **PHONE)
    say(page, "red")
    toggle = page.get_by_label("Show where “red” fits")
    toggle.tap()
    assert_marks_the_spot(tile(page, "red-top.png"), "top")
    assert page.locator("dialog").count() == 0
    assert not overflows(page)
    toggle.tap()
    expect(page.locator(".mark")).to_have_count(0)

    page.get_by_label("Correct “red”").tap()
    click(page, "Cancel")
    assert page.locator(".mark").count() == 0
    toggle.tap()
    page.get_by_label("Drop “red”").tap()
    expect(page.locator("#goal .chip")).to_have_count(0)
    assert page.locator(".mark").count() == 0


def test_the_enlarged_view_lists_reasons_that_mark_their_boxes_and_follow_undo(page):
    say(page, "red")
    say(page, "no blue")
    assert chips(page) == ["red", "no blue"]
    page.get_by_label("Enlarge: red-top.png").click()
    page.get_by_label("What lifted it").locator(".chip", has_text="red").hover()
    assert_marks_the_spot(page.locator(".pane"), "top")
    assert not any(map(str.isdigit, page.locator(".reasons").inner_text()))

    click(page, "Close")
    click(page, "Undo")
    page.get_by_label("Enlarge: red-top.png").click()
    expect(page.locator(".reasons .chip")).to_have_text(["red"])


def test_compare_sets_the_reasons_side_by_side(page):
    for name in ("blue-left.png", "red-top.png", "green-right.png"):
        page.get_by_label(f"Choose for pinning: {name}").click()
    click(page, "Pin these")
    assert say(page, "red")[0] == "red-top.png"
    expect(page.locator("#why .decisive .chip")).to_have_text("red")
    row = page.locator("#why tbody").first
    leads = row.locator("td").evaluate_all("cells => cells.map(cell => cell.ariaLabel)")
    assert leads == ["more than the others", "less than the others", "less than the others"]
    row.hover()
    assert_marks_the_spot(tile(page, "red-top.png"), "top")


def test_a_model_without_parts_has_no_marks_or_reasons(new_page, serve_here, shared_photos):
    page = opened(new_page, serve_here(shared_photos))
    first = say(page, "red")[0]
    page.get_by_label(f"Enlarge: {first}").click()
    expect(page.locator(".viewer")).to_be_visible()
    assert page.locator(".reasons, [data-marks]").count() == 0


def test_the_page_says_while_a_library_gains_its_parts(page, spotted, monkeypatch):
    monkeypatch.setattr(spotted.updater.parts, "progress", Progress("Finding parts", 8, 24))
    expect(page.locator("#finding-parts")).to_contain_text("8 of 24")
    monkeypatch.setattr(spotted.updater.parts, "progress", None)
    expect(page.locator("#finding-parts")).to_have_count(0)
