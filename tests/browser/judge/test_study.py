import csv
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from cirplant_core import Study
from tests.support.pages import answer, consent, in_both_browsers, overflows
from tests.support.servers import SECRET

pytestmark = pytest.mark.browser


@in_both_browsers
def test_from_the_link_to_the_code_and_on_to_the_results(new_page, serve, cirr, engine):
    ending = {"completion_code": "C0DE", "return_url": "https://example.org/done"}
    Study.create("pilot", dataset=cirr, pairs=3, judges=2, checks=1, consent="<b>Sure?", **ending)
    server = serve("study", "serve", "pilot")
    page = new_page()
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(f"{server.url}/judge?PROLIFIC_PID=ann&STUDY_ID=s1&SESSION_ID=s2")
    expect(page.get_by_text("<b>Sure?")).to_be_visible()
    consent(page)
    page.get_by_role("button", name="Enlarge: Picture 2").click()
    page.get_by_role("button", name="Side by side").click()
    expect(page.locator(".pane")).to_contain_text(["The reference", "Picture 2"])
    page.keyboard.press("3")
    page.keyboard.press("Escape")
    assert len({url for url in fetched if "/picture/" in url}) == 12
    page.check("#flag")
    page.wait_for_selector("[data-ready]")
    page.locator(".choice").nth(1).dblclick()
    answer(page, 2)
    expect(page.locator("#count")).to_have_text("3 of 4")
    offered = page.locator(".choice img").first.get_attribute("src")
    server.kill()
    server.start()
    page.reload()
    expect(page.locator(".choice img").first).to_have_attribute("src", offered)
    assert "img0" not in page.content()
    answer(page, 3)
    answer(page, 4)
    expect(page.locator("#code")).to_have_text("C0DE")
    expect(page.get_by_role("link")).to_have_attribute("href", ending["return_url"])

    phone = new_page(viewport={"width": 375, "height": 700})
    phone.goto(server.url)
    consent(phone)
    for number in range(1, 5):
        answer(phone, number, 5)
        assert not overflows(phone)
    expect(phone.locator("#code")).to_have_text("C0DE")

    late = new_page()
    late.goto(f"{server.url}/judge?participant=late")
    consent(late)
    expect(late.locator("#page")).to_contain_text("This study is full")
    assert "C0DE" not in late.content()
    late.goto(f"{server.url}/results#guess")
    expect(late.locator("#page")).to_contain_text("not the researcher's secret")

    page.goto(f"{server.url}/results#{quote(SECRET)}")
    expect(page.get_by_text("3 participants")).to_be_visible()
    expect(page.get_by_text("Most flagged pairs")).to_be_visible()
    page.wait_for_function("document.querySelector('.pair img').naturalWidth > 0")
    page.get_by_label("A composer to set beside").select_option(label="Relative")
    expect(page.locator(".bars").first).to_contain_text("Relative")
    if engine == "chromium":  # Firefox saves a blob without telling Playwright.
        with page.expect_download() as exported:
            page.get_by_role("button", name="CSV").click()
        first, *rest = csv.DictReader(exported.value.path().read_text("utf-8-sig").splitlines())
        columns = ("participant", "study_id", "session_id", "position", "flagged")
        assert [first[name] for name in columns] == ["ann", "s1", "s2", "2", "True"]
        assert len(rest) == 7
    page.on("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Withdraw").first.click()
    expect(page.get_by_text("2 participants")).to_be_visible()
