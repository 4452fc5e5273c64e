"""The Search page keeps up with the server, and says what decided its results."""

import os
import shutil
import threading

import pytest
from playwright.sync_api import expect

from cirplant_core import Collection
from tests.support import fakes
from tests.support.library import put
from tests.support.pages import click, late_reply, opened, pick, reference, say, shown, tile

pytestmark = pytest.mark.browser


def more_button(page):
    return page.get_by_role("button", name="More results")


def test_partial_results_say_so_and_catch_up(new_page, serve_here, folder):
    for path in (folder / "yellow").iterdir():
        os.utime(path, (1e9, 1e9))  # The oldest are indexed last.
    gates = [threading.Event(), threading.Event()]
    photos = Collection.open(folder, progress=lambda now: gates[now.done > 0].wait(99), wait=False)
    page = new_page()
    page.goto(serve_here(photos))
    expect(page.locator("#content")).to_contain_text("as soon as they are indexed")
    assert say(page, "yellow") == []
    page.reload()
    expect(page.locator("#content")).to_contain_text("Nothing to show yet")
    gates[0].set()
    expect(page.locator("#hints")).to_contain_text("partial: they are from the 16 pictures")
    assert not shown(page)[0].startswith("yellow/")
    page.fill("#sentence", "half typed")
    gates[1].set()
    expect(page.locator("#hints .banner")).to_have_count(0)
    assert shown(page)[0].startswith("yellow/")
    expect(page.locator("#sentence")).to_have_value("half typed")


def test_the_page_follows_what_another_process_indexes(new_page, serve_here, photos, folder):
    page = opened(new_page, serve_here(photos))
    pick(page)
    best = say(page, "red")[0]
    (folder / best).rename(folder / "renamed.png")
    shutil.rmtree(folder / "green")
    Collection.open(folder)
    page.reload()
    expect(page.locator("#results .tile").first).to_have_attribute("data-id", "renamed.png")
    expect(more_button(page)).to_be_visible()


def test_start_over_stops_an_example(new_page, serve_here):
    page = new_page()
    page.clock.install()
    page.goto(serve_here(Collection.open("sample")))
    page.wait_for_selector(".example")
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 60"))
    page.locator(".example").first.click()
    expect(page.locator("#results")).to_have_attribute("data-sentence", "make it blue")
    click(page, "Start over")
    page.clock.run_for(5000)
    expect(page.locator("#hero")).to_be_visible()
    assert page.locator("#frame").get_attribute("aria-busy") == "false"
    assert page.locator("#toast").inner_text() == ""

    page.clock.resume()
    with late_reply(page, "api/dialogues/", page.locator(".example").first.click):
        click(page, "Start over")
    assert page.locator("#hero").is_visible()
    assert page.locator("#toast").inner_text() == page.input_value("#sentence") == ""


def test_a_browsed_folder_is_a_chip_that_can_be_removed(new_page, url):
    page = opened(new_page, url)
    click(page, "red", exact=True)
    expect(page.locator(".tile")).to_have_count(9)
    pick(page)
    assert {name.split("/")[0] for name in say(page, "green")} == {"red"}
    expect(more_button(page)).to_have_count(0)
    click(page, "Drop “only in red”")
    assert shown(page)[0].startswith("green/")
    expect(more_button(page)).to_be_visible()


def test_open_results_stay_open_and_more_goes_at_the_end(new_page, serve_here, tmp_path):
    photos = Collection.open(fakes.make_photos(tmp_path / "many", copies=4))
    page = opened(new_page, serve_here(photos))
    pick(page)
    say(page, "red")
    for _ in range(2):
        click(page, "More results")
    results = shown(page)
    assert len(results) == 36
    click(page, f"Not this: {results[30]}")
    assert len(shown(page)) == 36
    click(page, "Undo")
    assert shown(page) == results
    click(page, "More results")
    assert len(shown(page)) == len(photos) - 1
    expect(more_button(page)).to_have_count(0)


def test_copies_go_with_a_rejected_or_picked_picture(new_page, serve_here, folder):
    for original in list(folder.glob("red/*.png")):
        shutil.copy(original, original.with_suffix(".copy.png"))
    page = opened(new_page, serve_here(Collection.open(folder)))

    def stems():
        return [name.split(".")[0] for name in shown(page)]

    best = say(page, "red")[0]
    gone = stems()[0]
    click(page, f"Not this: {best}")
    assert gone not in stems()
    pick(page)
    assert reference(page).split(".")[0] not in stems()


def test_the_reveal_judges_the_composer_alone_and_shows_the_target(new_page, serve_here, cirr):
    page = opened(new_page, serve_here(Collection.open(cirr)))
    page.locator('[data-id="dev-0-3-img0"] .pick').click()
    page.get_by_text("Written for this picture").click()
    click(page, "make it white")  # A word that the stand-in encoder does not know.
    click(page, "Reveal the target")
    verdict = page.locator("#verdict strong")
    target = "dev-0-4-img0"
    expect(verdict).to_contain_text("Missed: the target is number")
    missed = verdict.inner_text()
    while (first := shown(page)[0]) != target:
        click(page, f"Not this: {first}")
    expect(verdict).to_have_text(missed)
    expect(page.locator("#verdict")).to_contain_text("That is by the composer alone")
    click(page, f"Not this: {target}")
    expect(page.get_by_alt_text(f"Target: {target}")).to_be_visible()


def rename(photos, old_name, new_name):
    photos.path(old_name).rename(photos.root / new_name)
    photos.refresh()


def test_open_views_follow_a_renamed_file(new_page, serve_here, photos):
    page = opened(new_page, serve_here(photos))
    pick(page)
    start = reference(page)
    best = say(page, "red")[0]
    click(page, f"Choose for pinning: {best}")
    click(page, f"Enlarge: {best}")
    click(page, "Side by side")
    photos.path(start).rename(photos.root / "start.png")
    rename(photos, best, "best.png")
    names = page.locator(".pane .name")
    expect(names).to_have_text(["Reference: start.png", "best.png"])
    expect(tile(page, "best.png")).to_contain_class("chosen")
    page.reload()
    expect(names).to_have_text(["best.png"])


def test_a_retagged_and_renamed_photo_shows_once_in_the_shortlist(new_page, serve_here, library):
    page = opened(new_page, serve_here(library))
    for name in ("rome.jpg", "nice.jpg"):
        click(page, f"Star: {name}")
    click(page, "Shortlist")
    click(page, "Star: nice.jpg")
    put(library.path("rome.jpg"), "blue", "night", taken="2020:02:28 09:00:00")
    rename(library, "rome.jpg", "roma.jpg")
    expect(tile(page, "roma.jpg")).to_be_visible()
    assert sorted(shown(page)) == ["nice.jpg", "roma.jpg"]
