"""The pages inside the frame of huggingface.co/spaces, and as recruiting sites link to them."""

from urllib.parse import quote, urlencode

import pytest
from playwright.sync_api import expect

from cirplant_core import Study
from tests.support.pages import PHONE, answer, consent, in_both_browsers, overflows
from tests.support.servers import ROOT, until

pytestmark = pytest.mark.browser
LAPTOP = {"viewport": {"width": 1280, "height": 600}}
PAGES = {
    "/": ".tile",
    "/judge?study=pilot": ".sheet",
    f"/results?study=pilot#{quote('open sesame')}": ".figure",
}


@pytest.fixture
def app(photos, serve_here):
    return serve_here(photos)


@pytest.fixture
def study(cirr, hub):
    ending = {"completion_code": "C0DE", "return_url": f"{hub.url}/startup-report"}
    return Study.create("pilot", dataset=cirr, pairs=1, checks=0, consent="Read.\n" * 60, **ending)


def framed(page, hub, address, ready, **script):
    page.goto(f"{hub.url}/space-page?{urlencode({'app': address, **script})}")
    page.frame_locator("iframe").locator(ready).first.wait_for()
    return page.frames[1]


def reaches_the_end(frame, gesture):
    """By a person's gesture: a script can scroll a frame that a person cannot."""
    left = "document.documentElement.scrollHeight - innerHeight - scrollY"
    assert frame.evaluate(left) > 50
    return until(lambda: gesture() or frame.evaluate(left) < 2, 30)


def wheel(page):
    page.mouse.move(5, 200)
    page.mouse.wheel(0, 2000)


def finger(page):
    touch = page.context.new_cdp_session(page)
    for kind, y in [("Start", 700), ("Move", 600), ("Move", 300), ("Move", 70), ("End", None)]:
        points = [{"x": 6, "y": y}] if y else []
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})


@in_both_browsers
def test_every_page_scrolls_by_the_wheel(app, study, hub, new_page):
    page = new_page(**LAPTOP)
    for path, ready in PAGES.items():
        assert reaches_the_end(framed(page, hub, app + path, ready), lambda: wheel(page))


def test_every_page_scrolls_under_a_finger(app, study, hub, new_page):
    page = new_page(**PHONE)
    for path, ready in PAGES.items():
        frame = framed(page, hub, app + path, ready)
        assert reaches_the_end(frame, lambda: finger(page))
        assert not overflows(frame)


def test_no_page_is_without_the_request_to_scroll():
    ui = ROOT / "demo/ui"
    pages = list(ui.rglob("*.html"))
    assert pages
    assert [page for page in pages if "/framed.js" not in page.read_text()] == []


@pytest.mark.parametrize("script", ["late", "quiet"])
def test_a_hub_that_starts_listening_late_is_asked_again(app, hub, new_page, script):
    page = new_page(**LAPTOP)
    framed(page, hub, app, ".tile", script=script)
    page.wait_for_selector("[data-listening]")
    if script == "quiet":
        page.mouse.move(300, 300, steps=3)
    expect(page.locator("iframe")).to_have_attribute("scrolling", "yes")


@pytest.mark.parametrize("in_the_frame", [True, False])
def test_a_participant_is_sent_back(app, study, hub, new_page, in_the_frame):
    page = shown = new_page(**PHONE)
    if in_the_frame:  # The Hub opens the front page.
        shown = framed(page, hub, f"{app}/?study=pilot&PROLIFIC_PID=ann", ".sheet")
    else:
        page.goto(f"{app}/judge?study=pilot&PROLIFIC_PID=ann")
    consent(shown)
    shown.wait_for_selector("[data-ready]")
    for choice in shown.locator(".choice").all():
        expect(choice).to_be_in_viewport(ratio=1)
    shown.locator(".choice").first.click()
    shown.get_by_role("link", name="Return and finish").click()
    back = study.design.settings.return_url
    until(lambda: page.wait_for_timeout(50) or page.context.pages[-1].url == back, 30)
    assert len(page.context.pages) == 1 + in_the_frame
    assert study.ledger.has_participant("ann")


def test_whoever_leaves_with_no_code_is_told_what_to_do(app, study, new_page):
    page = new_page()
    for link, advice in {
        "participant=ann": "You can close this page",
        "workerId=A1": "return the HIT",
        "PROLIFIC_PID=ann": "return your submission: go back to Prolific",
    }.items():
        page.goto(f"{app}/judge?study=pilot&{link}")
        page.get_by_role("button", name="I do not agree").click()
        expect(page.locator(".sheet")).to_contain_text(advice)
    page.get_by_role("button", name="Back to the consent form").click()
    expect(page.get_by_role("button", name="I agree")).to_be_visible()
    study.close()
    page.reload()
    expect(page.get_by_role("heading")).to_have_text("This study has closed")
    expect(page.locator(".sheet")).to_contain_text(advice)
    assert study.ledger.participant_count() == 0


def test_a_mechanical_turk_worker_previews_judges_and_can_submit(app, study, new_page):
    page = new_page()
    link = f"{app}/judge?study=pilot&hitId=H1"
    page.goto(f"{link}&assignmentId=ASSIGNMENT_ID_NOT_AVAILABLE")
    expect(page.get_by_role("heading")).to_have_text("Accept the HIT to begin")
    page.goto(f"{link}&workerId=${{workerId}}")
    expect(page.get_by_role("heading")).to_have_text("This link is not complete")
    link += "&assignmentId=S1&workerId=A1&turkSubmitTo="
    page.goto(f"{link}https://www.mturk.com/")
    consent(page)
    answer(page, 1)
    form = page.locator("form")
    expect(form).to_have_attribute("action", "https://www.mturk.com/mturk/externalSubmit")
    fields = form.evaluate("form => Object.fromEntries(new FormData(form))")
    assert fields == {"assignmentId": "S1", "code": "C0DE"}
    (worker,) = study.ledger.participants()
    assert (worker.id, worker.study_id, worker.session_id) == ("A1", "H1", "S1")
    page.goto(link + app)
    expect(page.locator("#code")).to_have_text("C0DE")
    expect(form).to_have_count(0)
