"""What the page holds by id follows a rename, even where the page cannot see it happen."""

import pytest
from playwright.sync_api import expect

from tests.support.library import put
from tests.support.pages import click, opened, tile

pytestmark = pytest.mark.browser


def rename(collection, old_name, new_name):
    collection.path(old_name).rename(collection.root / new_name)
    collection.refresh()


def test_the_enlarged_view_follows_a_retagged_and_renamed_file(new_page, serve_here, library):
    page = opened(new_page, serve_here(library))
    click(page, "Enlarge: rome.jpg")
    put(library.path("rome.jpg"), "blue", "night", taken="2020:02:28 09:00:00")
    rename(library, "rome.jpg", "roma.jpg")
    expect(page.locator(".pane .name")).to_have_text("roma.jpg")


def test_a_ticked_picture_that_is_not_on_the_page_follows_a_rename(new_page, serve_here, photos):
    page = opened(new_page, serve_here(photos))
    click(page, "Choose for pinning: red/sea-0.png")
    page.locator('[data-key="folder blue"]').click()
    expect(tile(page, "red/sea-0.png")).to_have_count(0)
    rename(photos, "red/sea-0.png", "red/new.png")
    page.locator('[data-key="folder "]').click()
    expect(tile(page, "red/new.png")).to_contain_class("chosen")
    expect(page.locator("#pin-bar")).to_contain_text("1 chosen")
