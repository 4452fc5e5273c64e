"""The judging page in two tabs, on a shared browser, on a small phone, and waiting for a store."""

import resource

import pytest
from playwright.sync_api import expect

from cirplant_core import Study
from cirplant_core.study import Mirror, StudyRegistry
from demo.web.app import pages
from demo.web.studies import Studies
from tests.browser.judge.test_judge import positions
from tests.core.study.test_study import judge
from tests.support.fakes import write_json
from tests.support.pages import answer, consent, overflows
from tests.support.servers import in_a_thread

pytestmark = pytest.mark.browser


@pytest.fixture
def study(cirr):
    return Study.create("pilot", dataset=cirr, pairs=3, judges=9, checks=0, completion_code="C0DE")


@pytest.fixture
def studies(study):
    return Studies(StudyRegistry(), default="pilot", secret="s")


@pytest.fixture
def app(studies):
    with in_a_thread(pages(None, studies)) as address:
        yield address


def another_tab(page, address):
    tab = page.context.new_page()
    tab.goto(address)
    return tab


@pytest.mark.parametrize("stale_trial", [1, 2])
def test_a_stale_tab_keeps_the_other_tab_s_unsent_choice(study, app, new_page, stale_trial):
    page = new_page()
    link = f"{app}/judge?participant=ann"
    page.goto(link)
    consent(page)
    for number in (1, 2):
        expect(page.locator("#count")).to_have_text(f"{number} of 3")
        if number == stale_trial:
            stale = another_tab(page, link)
            stale.wait_for_selector("[data-ready]")
        page.context.set_offline(number == 2)
        answer(page, number, number + 1)
    expect(page.locator("#connection")).to_contain_text("Your choice is kept")
    answer(stale, stale_trial, 5)
    expect(stale.locator("#connection")).to_contain_text("Your choice is kept")
    context = page.context
    for tab in (page, stale):
        tab.close()
    context.set_offline(False)
    later = context.new_page()
    later.goto(link)
    expect(later.locator("#count")).to_have_text("3 of 3")
    assert positions(study) == [2, 3]


def test_people_can_take_turns_at_one_browser(study, app, new_page):
    page = new_page()
    page.goto(app)
    consent(page)
    answer(page, 1)
    expect(page.locator("#count")).to_have_text("2 of 3")
    returning = another_tab(page, app)
    returning.get_by_role("button", name="Yes, carry on").click()
    for number in (2, 3):
        answer(returning, number)
    expect(returning.locator("#code")).to_have_text("C0DE")
    returning.reload()
    expect(returning.locator("#code")).to_have_text("C0DE")

    second = another_tab(page, app)
    consent(second)
    answer(second, 1)
    expect(second.locator("#count")).to_have_text("2 of 3")
    third = another_tab(page, app)
    third.get_by_role("button", name="No, I am someone else").click()
    consent(third)
    expect(third.locator("#count")).to_have_text("1 of 3")
    returning.get_by_role("button", name="Next person").click()
    expect(returning.get_by_role("button", name="I agree")).to_be_visible()
    assert [each.judgments for each in study.report().participants] == [3, 1, 0]


def test_the_page_waits_for_the_store_to_start_and_to_finish(
    study, studies, app, new_page, tmp_path
):
    studies.mirror = Mirror(study, str(tmp_path))
    page = new_page()
    page.clock.install()
    page.goto(app)
    expect(page.get_by_role("heading")).to_have_text("Please wait")
    studies.mirror.sync()
    page.clock.fast_forward(4000)  # Until the page asks again.
    consent(page)
    for number in (1, 2, 3):
        answer(page, number)
    expect(page.get_by_role("heading")).to_have_text("Saving your answers")
    studies.mirror.sync()
    expect(page.locator("#code")).to_have_text("C0DE")


@pytest.mark.parametrize("sentence", ["blue", "show a much bigger and fluffier dog, " * 4])
def test_all_five_candidates_are_in_view_on_the_smallest_phone(study, app, new_page, sentence):
    design = study.design.model_dump()
    design["items"] = [item | {"sentence": sentence} for item in design["items"]]
    write_json(study.folder / "study.json", design)
    page = new_page(viewport={"width": 320, "height": 568})
    page.goto(f"{app}/judge?participant={'W' * 24}")  # Such an id takes a second line.
    consent(page)
    page.wait_for_selector("[data-ready]")
    for height in (568, 454):  # The second is what the browser's own bars leave.
        page.set_viewport_size({"width": 320, "height": height})
        boxes = [each.bounding_box() for each in page.locator(".choice img").all()]
        assert (
            max(box["y"] + box["height"] for box in boxes)
            <= page.locator("#who").bounding_box()["y"]
        )
        assert len({round(box["height"]) for box in boxes}) == 1
        assert boxes[0]["height"] > 60
        assert not overflows(page)


def test_results_keep_a_typed_secret_and_enlarge_a_disputed_picture(study, app, new_page):
    judge(study, "right")
    judge(study, "wrong", right=False)
    page = new_page()
    page.goto(f"{app}/results#an-old-secret")
    page.get_by_label("The researcher's secret").fill("s")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("pilot")
    page.reload()
    target = page.locator(".pair .target img").first
    expect(target).not_to_have_js_property("naturalWidth", 0)
    expect(target).to_have_css("object-fit", "contain")
    target.click()
    expect(page.locator(".pane")).to_contain_text("1 vote · target")
    expect(page.locator(".pane img")).not_to_have_js_property("naturalWidth", 0)


def test_the_next_person_consents_even_if_the_last_one_answered_nothing(study, app, new_page):
    page = new_page()
    page.goto(app)
    consent(page)
    expect(page.locator("#count")).to_have_text("1 of 3")
    page.reload()
    expect(page.locator("#count")).to_have_text("1 of 3")
    second = another_tab(page, app)
    second.get_by_role("button", name="No, I am someone else").click()
    consent(second)
    expect(second.locator("#count")).to_have_text("1 of 3")
    assert len(study.report().participants) == 2


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="It limits another process.")
def test_the_page_waits_while_the_disk_takes_nothing(study, serve, new_page):
    server = serve("study", "serve", "pilot")

    def limit_files(size):
        limits = size, resource.RLIM_INFINITY
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)

    page = new_page()
    page.goto(f"{server.url}/judge?participant=ann")
    consent(page)
    expect(page.locator("#count")).to_have_text("1 of 3")
    limit_files(2000)
    answer(page, 1, 4)
    expect(page.locator("#connection")).to_contain_text("briefly unavailable. Your choice is kept")
    expect(page.locator("body")).not_to_contain_text("CIRPLANT_HOME")
    limit_files(resource.RLIM_INFINITY)
    expect(page.locator("#count")).to_have_text("2 of 3")
    assert positions(study) == [4]
    assert server.log.read_text().count("Participants are kept waiting") == 1
