import pytest
from playwright.sync_api import expect

from cirplant_core import Collection
from tests.support.labelled import MARTA, label, make_labelled
from tests.support.pages import NASTY, click, in_both_browsers, opened, say, settle, shown

pytestmark = pytest.mark.browser


@pytest.fixture
def photos(tmp_path):
    label(make_labelled(tmp_path / "p") / "Work/IMG_4021.jpg", keywords=(NASTY,), rating=2)
    with Collection.open(tmp_path / "p") as collection:
        yield collection


@in_both_browsers
def test_a_name_is_completed_shown_as_a_chip_and_removed(new_page, serve_here, photos):
    page = opened(new_page, serve_here(photos))
    page.locator("#sentence").press_sequentially("night, kow")
    expect(page.get_by_role("option")).to_contain_text(["Marta Kowalska"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator('#goal [data-kind="label"]')).to_have_text("Marta Kowalska")
    expect(page.locator("#completions")).to_be_hidden()
    assert set(shown(page)[:4]) == MARTA
    expect(page.locator(".cutoff + * .badge")).to_have_text("5")
    click(page, "Drop “Marta Kowalska”")
    assert set(shown(page)[:4]) != MARTA
    click(page, "Undo")
    page.reload()
    settle(page)
    assert set(shown(page)[:4]) == MARTA


def test_the_enlarged_view_lists_labels_to_search_by(new_page, serve_here, photos):
    page = opened(new_page, serve_here(photos))
    assert say(page, "IMG_4021")[0] == "Work/IMG_4021.jpg"
    click(page, "Enlarge: Work/IMG_4021.jpg")
    expect(page.locator(".own-labels button")).to_have_text(["Work", NASTY, "2 stars"])
    click(page, "Search by: 2 stars")
    expect(page.locator('#goal [data-kind="label"]')).to_have_text("2 stars or more")
    assert set(shown(page)) == {"2019/a.jpg", "2019/b.jpg", "Work/IMG_4021.jpg"}
    expect(page.locator(".viewer")).to_have_count(0)
