"""Back, reloads and links lead to what was there, and the page follows what comes and goes."""

import shutil
import sqlite3
import threading

import pytest
from playwright.sync_api import expect

from cirplant_core import Collection
from tests.support import fakes
from tests.support.library import make_library, put
from tests.support.pages import back, click, opened, pick, reference, say, shown, trail

pytestmark = pytest.mark.browser


def test_back_goes_turn_by_turn_and_no_draft_is_lost(new_page, url):
    page = opened(new_page, url, permissions=["clipboard-read", "clipboard-write"])
    box = page.locator("#sentence")
    box.fill("green")
    pick(page)
    expect(box).to_have_value("green")
    start = reference(page)
    results = say(page, "green")
    click(page, "Copy link")
    expect(page.locator("#toast")).to_contain_text("Link copied")
    pick(page)
    say(page, "snow")
    box.fill("half typed")
    click(page, "Undo")
    expect(box).to_have_value("half typed")
    click(page, "Redo")

    click(page, "Enlarge: ")
    back(page)
    expect(page.locator("dialog")).to_have_count(0)
    assert trail(page) == ["green", "snow"]
    click(page, "Enlarge: ")
    click(page, "Close", exact=True)
    back(page)
    expect(page.locator("#turns .words")).to_have_text(["green", "What should differ?"])
    expect(page.locator("#later")).to_have_text("snow")
    expect(box).to_have_value("half typed")

    friend = opened(new_page, page.evaluate("navigator.clipboard.readText()"))
    assert (reference(friend), shown(friend), trail(friend)) == (start, results, ["green"])
    expect(friend.locator("#later")).to_have_count(0)


def test_a_long_grid_keeps_its_place_and_follows_the_files(new_page, serve_here, tmp_path):
    folder = fakes.make_photos(tmp_path / "many" / "trip", copies=5)
    fakes.scene(fakes.COLOURS["red"], size=(300, 60)).save(folder / "a ticket.png")
    photos = Collection.open(folder.parent)
    page = opened(new_page, serve_here(photos))
    click(page, "trip", exact=True)
    expect(page.get_by_alt_text("trip/a ticket.png")).to_have_css("object-fit", "contain")
    click(page, "Show more")
    last = page.locator(".pick").last
    last.scroll_into_view_if_needed()
    pick(page, 60)
    for way_back in (page.go_back, page.reload):
        way_back()
        expect(last).to_be_in_viewport()
        assert len(shown(page)) == 61

    last.hover()
    gone = shown(page)[-1]
    click(page, f"Enlarge: {gone}")
    (folder.parent / gone).unlink()
    click(page, "Save", exact=True)
    expect(page.locator("#toast")).to_contain_text("has changed or gone")
    click(page, "Close", exact=True)
    put(folder / "new.jpg")
    folder.rename(folder.with_name("Rome"))
    photos.refresh()
    expect(page.locator('[data-id="Rome/new.jpg"]')).to_be_attached()
    assert (sorted(shown(page)), "folder=Rome" in page.url) == (sorted(photos.ids), True)


def test_a_spread_stack_stays_open_and_a_folded_one_shows_its_star(new_page, serve_here, folder):
    shutil.copy(folder / "blue/night-0.png", folder / "blue/night-0x.png")
    page = opened(new_page, serve_here(Collection.open(folder)))
    click(page, "+1 alike")
    click(page, "Star: blue/night-0x.png")
    assert "blue/night-0x.png" in shown(page)
    click(page, "Fold")
    expect(page.locator(".badge.right .icon")).to_be_visible()


def test_a_page_whose_dialogue_has_gone_says_so_once(new_page, serve_here, photos, folder, home):
    page = opened(new_page, serve_here(photos))
    pick(page)
    with sqlite3.connect(home / "dialogues.sqlite") as dialogues:
        dialogues.execute("UPDATE dialogues SET expires = 1")
    put(folder / "new.jpg")
    photos.refresh()
    expect(page.locator("#toast")).to_contain_text("There is no dialogue with this id")
    expect(page.locator("#hero")).to_be_visible()
    assert "d=" not in page.url


def test_the_calendar_and_the_shortlist_during_indexing(new_page, serve_here, tmp_path):
    folder = make_library(tmp_path / "library")
    gate = threading.Event()
    Collection.open(folder).close()
    put(folder / "new.jpg")
    library = Collection.open(folder, progress=lambda now: gate.wait(99), wait=False)
    page = opened(new_page, serve_here(library))
    click(page, "When and where")
    for end in ("First day", "Last day"):
        page.get_by_label(end).fill("2019-07-04")
    click(page, "Apply")
    assert shown(page) == ["paris/louvre.jpg", "paris/tower.jpg"]
    click(page, "Shortlist")
    expect(page.locator("#content")).to_contain_text("Starred pictures appear here")
    expect(page.locator(".empty")).to_have_count(0)
    gate.set()
    expect(page.locator("#content")).to_contain_text("Nothing is starred yet")


def test_not_this_on_one_frame_of_a_spread_stack_leaves_the_others(new_page, serve_here, folder):
    for number in range(3):
        frame = fakes.scene(fakes.COLOURS["green"], seed=7, size=(64 + number, 64))
        frame.save(folder / f"frame-{number}.png")
    page = opened(new_page, serve_here(Collection.open(folder)))
    say(page, "green")
    click(page, "+2 alike")
    first, *others = [name for name in shown(page) if name.startswith("frame")]
    click(page, f"Not this: {first}")
    assert {name for name in shown(page) if name.startswith("frame")} == set(others)
