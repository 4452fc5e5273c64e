"""A real library on the page: time, filters, the shortlist, and files that come and go."""

import zipfile

import pytest
from playwright.sync_api import expect

from cirplant_core import Collection
from tests.support.library import make_library, put
from tests.support.pages import (
    PHONE,
    click,
    in_both_browsers,
    opened,
    overflows,
    pick,
    say,
    shown,
    tile,
)

pytestmark = pytest.mark.browser
PARIS = {"paris/tower.jpg", "paris/louvre.jpg", "paris/again.jpg"}


@pytest.fixture
def page(new_page, serve_here, library):
    return opened(new_page, serve_here(library))


def press(page, name, tool):
    tile(page, name).hover()
    tile(page, name).get_by_role("button", name=f"{tool}: ").click()


def test_the_start_page_is_newest_first_and_the_large_view_says_when_and_where(page):
    assert shown(page)[:3] == ["orange.jpg", "paris/again.jpg", "nice.jpg"]
    assert page.locator(".month").all_inner_texts() == [
        *("May 2021", "July 2020", "March 2020", "February 2020", "July 2019", "December 2018"),
        "No date",
    ]
    press(page, "rome.jpg", "Enlarge")
    expect(page.locator(".facts")).to_contain_text("29 February 2020, 09:00 · Rome, Lazio, Italy")


@in_both_browsers
def test_a_sentence_s_filters_are_chips_that_can_be_removed(page):
    assert say(page, "blue in Paris in 2019") == ["paris/louvre.jpg", "paris/tower.jpg"]
    expect(page.locator('#goal [data-kind="filter"]')).to_have_text(["2019", "Paris"])
    expect(page.locator("#tally")).to_contain_text("leaves 2 of 9")
    click(page, "Drop “2019”")
    assert set(shown(page)) == PARIS
    click(page, "Correct “blue”")
    page.get_by_label("Its words").fill("green")
    click(page, "Apply")
    assert (shown(page)[0], set(shown(page))) == ("paris/again.jpg", PARIS)
    click(page, "Drop “Paris”")
    assert len(shown(page)) == 9
    click(page, "Undo")
    page.reload()
    expect(page.locator('#goal [data-kind="filter"]')).to_have_text(["Paris"])


def test_removing_a_filter_that_was_the_whole_sentence_asks_for_words(page):
    say(page, "in Paris")
    click(page, "Drop “Paris”")
    expect(page.locator(".empty")).to_have_text("Say what you are looking for.")
    assert set(say(page, "in Paris")) == PARIS


def test_the_controls_filter_the_start_page_and_then_the_dialogue(page):
    click(page, "When and where")
    page.get_by_label("First day").fill("2020-01-01")
    page.get_by_label("Place").select_option("France")
    click(page, "Apply")
    expect(page.locator("#content .tile")).to_have_count(3)
    page.reload()
    expect(page.locator("#content .tile")).to_have_count(3)
    assert say(page, "yellow")[0] == "nice.jpg"
    expect(page.locator('#goal [data-kind="filter"]')).to_have_text(["from 2020", "France"])
    pick(page)
    assert say(page, "in Italy") == ["rome.jpg"]
    click(page, "When and where")
    page.get_by_label("Place").select_option("")
    click(page, "Apply")
    assert set(shown(page)) == {"rome.jpg", "orange.jpg", "paris/again.jpg"}


def test_pictures_starred_on_any_turn_are_taken_away_together(new_page, serve_here, library):
    page = opened(new_page, serve_here(library), permissions=["clipboard-read", "clipboard-write"])
    press(page, "rome.jpg", "Star")
    say(page, "red")
    press(page, "paris/tower.jpg", "Enlarge")
    page.locator(".viewer .star").dblclick()
    expect(page.locator(".viewer .star")).to_have_attribute("aria-pressed", "true")
    click(page, "Close", exact=True)
    expect(page.locator("#star-count")).to_have_text("2")
    page.goto(serve_here(Collection.open(library.root)) + "/?tab=shortlist")
    expect(page.locator("#content .tile")).to_have_count(2)
    click(page, "Copy paths")
    paths = [str(library.path(name)) for name in ("rome.jpg", "paris/tower.jpg")]
    assert page.evaluate("navigator.clipboard.readText()").split("\n") == paths
    press(page, "rome.jpg", "Star")
    expect(page.locator("#star-count")).to_have_text("1")
    assert len(shown(page)) == 2  # So that the star can be put back.
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the originals").click()
    assert zipfile.ZipFile(download.value.path()).namelist() == ["paris/tower.jpg"]


@pytest.mark.parametrize("size", [(320, 640), (720, 375)])
def test_it_fits_a_phone(new_page, serve_here, library, size):
    viewport = dict(zip(("width", "height"), size, strict=True))
    page = opened(new_page, serve_here(library), **PHONE | {"viewport": viewport})
    tile(page, "orange.jpg").get_by_role("button", name="Star").tap()
    say(page, "the summer of 2019 in Ile-de-France")
    assert not overflows(page)
    click(page, "Shortlist")
    assert (shown(page), overflows(page)) == (["orange.jpg"], False)


def test_a_served_library_follows_its_folders(new_page, serve, tmp_path):
    new = make_library(tmp_path / "new")
    old = put(tmp_path / "old/x.jpg").parent
    (new / "clip.mov").write_bytes(b"film")
    page = opened(new_page, serve("serve", new, old).indexed().url)
    put(new / "today.jpg", taken="2024:01:01 10:00:00")
    expect(page.locator(".tile").first).to_have_attribute("data-id", "new/today.jpg")
    (new / "rome.jpg").rename(new / "roma.jpg")
    old.rename(tmp_path / "away")
    expect(tile(page, "old/x.jpg")).to_contain_text("Offline")
    press(page, "new/roma.jpg", "Enlarge")
    with page.expect_download() as download:
        page.get_by_role("button", name="Save").click()
    assert download.value.suggested_filename == "roma.jpg"
    click(page, "Close", exact=True)
    page.get_by_text("1 video file left out").click()
    expect(page.locator("#skipped li")).to_have_text("new/clip.mov: a video")
