"""A box on the reference means "this part", by mouse, finger or keyboard."""

import pytest
from playwright.sync_api import expect

from tests.support.fakes import COLOURS, scene
from tests.support.pages import (
    PHONE,
    click,
    focused,
    in_both_browsers,
    opened,
    overflows,
    pick,
    say,
    settle,
    shown,
    trail,
    view_of,
)

pytestmark = pytest.mark.browser
SIDE = "#reference img"
LARGE = ".pointing img"
TOP = [0.1, 0.1, 0.9, 0.4]


@pytest.fixture
def page(new_page, url):
    page = opened(new_page, url)
    pick(page)
    return page


def corners(page, selector, box, shape=1):
    """In the window, for a picture of this width to height that is fitted into its frame."""
    page.wait_for_function("(image) => document.querySelector(image)?.naturalWidth", arg=selector)
    frame = page.locator(selector).bounding_box()
    height = min(frame["height"], frame["width"] / shape)
    x = frame["x"] + frame["width"] / 2
    y = frame["y"] + frame["height"] / 2
    return [
        {"x": x + (across - 0.5) * height * shape, "y": y + (down - 0.5) * height}
        for across, down in (box[:2], box[2:])
    ]


def drag(page, selector, box, shape=1):
    start, end = corners(page, selector, box, shape)
    page.mouse.move(**start)
    page.mouse.down()
    page.mouse.move(**end, steps=4)
    page.mouse.up()
    settle(page)


def drag_by_finger(page, selector, box):
    start, end = corners(page, selector, box)
    screen = page.context.new_cdp_session(page.context.pages[0])
    way = [
        {axis: start[axis] + (end[axis] - start[axis]) * n / 4 for axis in "xy"} for n in range(5)
    ]
    for kind, points in [("Start", way[:1]), *(("Move", [at]) for at in way[1:]), ("End", [])]:
        screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})


def box_of(page):
    return view_of(page)["reference"].get("box")


def about(box):
    return pytest.approx(box, abs=0.015)


@in_both_browsers
def test_a_drag_keeps_the_sentence_and_the_draft_and_can_be_undone(page):
    results = say(page, "snow")
    page.fill("#sentence", "half typed")
    drag(page, SIDE, TOP)
    assert (box_of(page), trail(page)) == (about(TOP), ["snow"])
    assert shown(page) != results
    expect(page.locator("dialog")).to_have_count(0)
    expect(page.locator("#sentence")).to_have_value("half typed")
    click(page, "Undo")
    assert (box_of(page), trail(page), shown(page)) == (None, ["snow"], results)
    click(page, "Redo")
    page.reload()
    for place in ("#reference", "#mini", "#turns"):
        expect(page.locator(f"{place} rect")).to_be_visible()
    click(page, "Use the whole picture")
    assert (box_of(page), shown(page), focused(page)) == (None, results, "point open")
    assert trail(page) == ["snow"]
    expect(page.locator(".boxed")).to_have_count(0)


def test_a_click_enlarges_and_a_slip_makes_no_box(page):
    drag(page, SIDE, [0.2, 0.5, 0.8, 0.51])
    expect(page.locator("dialog, .boxed")).to_have_count(0)
    page.locator(SIDE).dblclick()
    page.locator("dialog").get_by_role("button", name="Point at a part").click()
    drag(page, LARGE, [0.5, 0.5, 0.505, 0.505])
    page.locator(LARGE).dblclick()
    expect(page.get_by_role("button", name="Use this part")).to_be_disabled()
    drag(page, LARGE, TOP)
    click(page, "Cancel")
    expect(page.locator("dialog")).to_have_count(0)
    assert box_of(page) is None
    assert focused(page) != "BODY"


@pytest.mark.parametrize("size", [(300, 100), (100, 300)], ids=["wide", "tall"])
def test_the_box_is_in_shares_of_an_upload_and_not_of_its_frame(page, tmp_path, size):
    shape = size[0] / size[1]
    scene(COLOURS["yellow"], COLOURS["blue"], size=size).save(tmp_path / "mine.png")
    page.set_input_files("#upload", tmp_path / "mine.png")
    expect(page.locator(SIDE)).to_have_attribute("alt", "your upload")
    drag(page, SIDE, [0.8, 0.9, 0.2, 0.6], shape)
    assert box_of(page) == about([0.2, 0.6, 0.8, 0.9])
    assert shown(page)[0].startswith("blue/")
    corner = corners(page, SIDE, [0.2, 0.6, 0.8, 0.9], shape)[0]
    drawn = page.locator("#reference rect").bounding_box()
    assert {axis: drawn[axis] for axis in "xy"} == pytest.approx(corner, abs=6)

    click(page, "Point at another part")
    drag(page, LARGE, [0.5, 0.4, -0.2, -0.005], shape)
    page.get_by_role("button", name="Use this part").dblclick()
    settle(page)
    assert box_of(page) == about([0, 0, 0.5, 0.4])
    assert shown(page)[0].startswith("yellow/")


@pytest.mark.parametrize("size", [(375, 720), (740, 342)], ids=["upright", "sideways"])
def test_a_finger_draws_on_the_large_picture(new_page, url, size):
    viewport = {"width": size[0], "height": size[1]}
    page = opened(new_page, url, **PHONE | {"viewport": viewport})
    pick(page)
    page.get_by_label("Point at a part").tap()
    drag_by_finger(page, LARGE, TOP)
    use = page.get_by_role("button", name="Use this part")
    expect(use).to_be_in_viewport(ratio=1)
    use.press("Enter")
    settle(page)
    assert box_of(page) == about(TOP)
    expect(page.locator("#mini rect")).to_be_visible()
    assert not overflows(page)


def test_a_finger_on_the_side_panel_makes_no_box(new_page, url):
    page = opened(new_page, url, has_touch=True)
    pick(page)
    drag_by_finger(page, SIDE, [0.4, 0.9, 0.55, 0.1])  # Upward, since a sideways swipe means Back.
    settle(page)
    assert box_of(page) is None


@in_both_browsers
def test_the_keyboard_points_in_compare(page):
    click(page, "Pin its six look-alikes", exact=True)
    page.get_by_label("Point at a part").press("Enter")
    for key in ("ArrowUp", *["ArrowUp"] * 7, "ArrowRight", "Shift+ArrowUp", "Enter"):
        page.keyboard.press(key)
    settle(page)
    assert (box_of(page), focused(page)) == ([0.3, 0, 0.8, 0.45], "point open")
    expect(page.locator(".is-reference rect")).to_be_visible()
    page.keyboard.press("Enter")
    click(page, "Whole picture", exact=True)
    assert box_of(page) is None


def test_a_box_that_cannot_be_sent_is_not_left_on_the_picture(page):
    corners(page, SIDE, TOP)
    page.context.set_offline(True)
    drag(page, SIDE, TOP)
    expect(page.locator("#toast")).to_contain_text("cannot be reached")
    expect(page.locator(".boxed")).to_have_count(0)
