"""The results page, for a researcher who does not wait."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from cirplant_core import Study
from cirplant_core.study import remember_space
from tests.core.study.test_study import judge
from tests.support.servers import SECRET

pytestmark = pytest.mark.browser


@pytest.fixture
def page(cirr, serve_study, new_page):
    """One person has judged two studies, and the first is shown."""
    for name in ("first", "second"):
        judge(Study.create(name, dataset=cirr, pairs=3, checks=0), "ann")
    page = new_page()
    page.goto(f"{serve_study('first')}/results?study=first#{quote(SECRET)}")
    expect(page.locator("h1")).to_have_text("first")
    return page


def hold(page, pattern):
    held = []
    page.route(pattern, lambda route: held.append(route))
    return held


def release(page, held):
    """Lets the replies through, and returns when the page has had its turn with them."""
    assert held
    while held:
        with page.expect_request_finished(lambda sent, url=held[0].request.url: sent.url == url):
            held.pop(0).continue_()
    page.evaluate("fetch('ui/common/icon.svg').then(() => new Promise(requestAnimationFrame))")


def accept_questions(page):
    asked = []
    page.on("dialog", lambda question: (asked.append(question.message), question.accept()))
    return asked


def participants():
    return [Study.open(name).ledger.participant_count() for name in ("first", "second")]


def test_a_late_score_is_dropped_and_withdraw_acts_on_the_study_shown(page):
    asked = accept_questions(page)
    held = hold(page, "**/results?study=first&composer=*")
    working = {"progress": {"stage": "Indexing", "done": 16, "total": 18}}
    page.route("**/results/progress?study=first", lambda route: route.fulfill(json=working))
    page.get_by_label("A composer to set beside").select_option(label="Blend")
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.locator(".scores")).to_contain_text("Indexing: 16 of 18")
    page.get_by_label("Study").select_option("second")
    expect(page.locator("h1")).to_have_text("second")
    expect(page.locator(".bars").first).to_contain_text("Blend")
    expect(page.get_by_role("progressbar")).to_have_count(0)
    release(page, held)
    assert page.locator("h1").inner_text() == "second"
    page.get_by_role("button", name="Withdraw").click()
    expect(page.get_by_text("0 participants")).to_be_visible()
    assert ("“second”" in asked[0], participants()) == (True, [1, 0])


def test_while_another_study_loads_withdraw_still_means_the_one_shown(page):
    asked = accept_questions(page)
    held = hold(page, "**/results?study=second*")
    page.get_by_label("Study").select_option("second")
    page.get_by_role("button", name="Withdraw").click()
    expect(page.locator("#toast")).to_have_text("Deleted ann's data from first.")
    assert ("“first”" in asked[0], participants()) == (True, [0, 1])
    page.get_by_label("Study").select_option("first")
    expect(page.get_by_text("0 participants")).to_be_visible()
    release(page, held)
    assert page.locator("h1").inner_text() == "first"


def test_settings_survive_a_reload_and_a_bad_number_is_explained(page):
    page.goto(page.url.partition("#")[0])
    page.get_by_label("The researcher's secret").fill(SECRET)
    page.keyboard.press("Enter")
    page.get_by_label("Study").select_option("second")
    expect(page.locator("h1")).to_have_text("second")
    page.get_by_label("A composer to set beside").select_option(label="Blend")
    for field, typed, message in [
        ("Least median seconds", "4", "too fast"),
        ("Failed checks allowed", "1.5", "must be a whole number, 0 or more"),
        ("Least median seconds", "", "must be a number of seconds, 0 or more"),
    ]:
        page.get_by_label(field).fill(typed)
        page.keyboard.press("Enter")
        expect(page.locator("#page")).to_contain_text(message)
    page.reload()
    expect(page.locator("h1")).to_have_text("second")
    expect(page.locator(".bars").first).to_contain_text("Blend")
    expect(page.get_by_label("Least median seconds")).to_have_value("4")
    page.goto(page.url.replace("min_seconds=4", "min_seconds=soon"))
    expect(page.locator("#page")).to_contain_text("must be a number of seconds")
    page.get_by_role("button", name="Reset the settings").click()
    expect(page.get_by_label("Least median seconds")).to_have_value("1")


def test_close_names_the_study_and_says_what_it_could_not_reach(page, tmp_path):
    remember_space(Study.open("first"), tmp_path / "space", None)
    asked = accept_questions(page)
    page.get_by_role("button", name="Close").click()
    expect(page.locator("#state")).to_have_text("closed")
    expect(page.locator("#undone")).to_contain_text("has no store")
    assert ("“first”" in asked[0], Study.open("second").closed) == (True, False)
