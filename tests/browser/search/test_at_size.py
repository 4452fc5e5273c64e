"""Typing ahead, a long trail, a long shortlist and many folders."""

import pytest
from playwright.sync_api import expect

from cirplant_core import Collection
from cirplant_core.dialogue import Shortlist, Visitor
from tests.support.fakes import make_photos
from tests.support.library import put
from tests.support.pages import (
    PHONE,
    click,
    late_reply,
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
FOLDER_COUNT = 210


def test_a_pause_in_typing_changes_nothing_and_enter_does_not_wait_for_it(new_page, url):
    page = opened(new_page, url)
    pick(page)
    before = shown(page)
    version = view_of(page)["version"]
    with page.expect_response("**/api/drafts") as reply:
        page.keyboard.type("blue snow")
    assert reply.value.json()
    assert (shown(page), view_of(page)["version"]) == (before, version)
    with late_reply(page, "api/drafts", lambda: page.fill("#sentence", "yellow")):
        green = say(page, "green")
    assert shown(page) == green and green[0].startswith("green/")


def test_a_long_trail_leads_to_its_first_turn_and_back(new_page, url):
    page = opened(new_page, url)
    for turn in range(33):
        pick(page, turn % 4)  # At one spot, they would be double clicks.
    last = view_of(page)["step"]
    assert (trail(page)[0], len(trail(page))) == ("Earlier turns", 31)
    click(page, "Earlier turns")
    assert len(trail(page)) == 3
    page.locator("#turns button").first.click()
    settle(page)
    page.reload()
    click(page, "The last turn")
    assert view_of(page)["step"] == last


def test_a_long_shortlist_comes_a_page_at_a_time(new_page, serve_here, tmp_path):
    photos = Collection.open(make_photos(tmp_path / "many", copies=9))
    for name in photos.ids:
        Shortlist(photos, Visitor("")).add(name)
    page = opened(new_page, serve_here(photos))
    click(page, "Shortlist")
    expect(page.locator("#content .tile")).to_have_count(96)
    click(page, f"Star: {photos.ids[0]}")
    click(page, "More pictures")
    assert shown(page) == photos.ids
    expect(page.locator("#star-count")).to_have_text(str(len(photos) - 1))
    page.reload()
    expect(page.locator("#content .tile").first).to_have_attribute("data-id", photos.ids[1])


def test_many_folders_leave_the_pictures_in_view_and_are_all_in_a_menu(
    new_page, serve_here, tmp_path
):
    for number in range(FOLDER_COUNT):
        put(tmp_path / f"many/trip {number:03}/{number}.jpg")
    page = opened(new_page, serve_here(Collection.open(tmp_path / "many")), **PHONE)
    expect(page.locator(".tile").first).to_be_in_viewport(ratio=1)
    assert not overflows(page)
    last = FOLDER_COUNT - 1
    page.get_by_label("Open a folder").select_option(f"trip {last}")
    settle(page)
    assert shown(page) == [f"trip {last}/{last}.jpg"]


def test_on_a_narrow_tile_no_button_covers_the_star(new_page, url):
    page = new_page(viewport={"width": 1100, "height": 800})
    page.goto(url)
    say(page, "red")
    tile = page.locator("#results .tile").first
    for width in range(1100, 1300, 20):  # Tiles are narrowest where one more column just fits.
        page.set_viewport_size({"width": width, "height": 800})
        if tile.bounding_box()["width"] < 200:
            break
    tile.hover()
    star = tile.locator(".star").bounding_box()
    assert tile.bounding_box()["width"] < 200
    lefts = [button.bounding_box()["x"] for button in tile.locator(".tools button").all()]
    assert min(lefts) >= star["x"] + star["width"]
