"""The judging page while a real PostgreSQL stops and starts again."""

import pytest
from playwright.sync_api import expect

from cirplant_core import Collection, Study
from tests.browser.judge.test_judge import positions
from tests.support.pages import answer, consent

pytestmark = [pytest.mark.browser, pytest.mark.slow]


def test_a_choice_waits_for_the_database_and_is_saved_once(
    postgres, database, cirr, serve_here, new_page
):
    study = Study.create("pilot", dataset=cirr, pairs=6, checks=0)
    page = new_page()
    page.goto(f"{serve_here(Collection.open(cirr))}/judge?study=pilot")
    consent(page)
    answer(page, 1, 2)
    page.wait_for_selector("[data-ready]")
    expect(page.locator("#count")).to_have_text("2 of 6")
    postgres.stop()
    with page.expect_response(lambda reply: "answer" in reply.url and reply.status == 503):
        answer(page, 2, 4)
    expect(page.locator("#connection")).to_contain_text("saving, please wait", ignore_case=True)
    expect(page.locator("#count")).to_have_text("2 of 6")
    postgres.start()
    expect(page.locator("#count")).to_have_text("3 of 6")
    expect(page.locator("#connection")).to_be_empty()
    assert positions(study) == [2, 4]
