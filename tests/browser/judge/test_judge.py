"""The judging page on a bad connection, on a phone, and at the end of the practice study."""

import signal

import pytest
from playwright.sync_api import expect

from cirplant_core import Study
from tests.support.pages import answer, consent, overflows
from tests.support.servers import until

pytestmark = pytest.mark.browser


@pytest.fixture
def study(cirr):
    return Study.create("pilot", dataset=cirr, pairs=6, judges=9, checks=0)


@pytest.fixture
def address(study, serve_study):
    return serve_study("pilot")


@pytest.fixture
def page(address, new_page):
    page = new_page()
    begin(page, address)
    return page


def begin(page, address):
    page.goto(address)
    consent(page)
    page.wait_for_selector("[data-ready]")


def positions(study):
    return [row.candidates.index(row.choice) + 1 for row in study.ledger.answers()]


def test_a_choice_outlasts_a_frozen_server_a_lost_connection_and_a_reload(study, serve, new_page):
    server = serve("study", "serve", "pilot")
    page = new_page()
    page.clock.install()
    begin(page, server.url)
    notice = page.locator("#connection")
    server.process.send_signal(signal.SIGSTOP)
    answer(page, 1, 2)
    page.clock.fast_forward(3000)
    expect(notice).to_contain_text("slow to answer. Your choice is kept")
    page.clock.fast_forward(7000)
    expect(notice).to_contain_text("not answering. Your choice is kept")
    server.process.send_signal(signal.SIGCONT)

    expect(page.locator("#count")).to_have_text("2 of 6")
    page.context.set_offline(True)
    answer(page, 2, 3)
    expect(notice).to_contain_text("You are offline. Your choice is kept")
    page.keyboard.press("1")
    page.context.set_offline(False)

    expect(page.locator("#count")).to_have_text("3 of 6")
    attempts = []
    page.route("**/api/judge/answer*", lambda route: attempts.append(route.abort()))
    page.check("#flag")
    answer(page, 3, 4)
    while len(attempts) < 7:  # It never gives up.
        with page.expect_event("requestfailed"):
            page.evaluate("setTimeout(() => dispatchEvent(new Event('online')), 100)")
    page.reload()
    expect(notice).to_contain_text("Your choice is kept")
    page.unroute("**/api/judge/answer*")
    expect(page.locator("#count")).to_have_text("4 of 6")
    expect(notice).to_be_hidden()
    assert positions(study) == [2, 3, 4]
    assert [row.flagged for row in study.ledger.answers()] == [0, 0, 1]


def test_a_participant_answers_from_the_enlarged_view(study, page):
    position = page.locator(".viewer .position")
    page.get_by_role("button", name="Enlarge: The reference").click()
    expect(position).to_have_text("Reference")
    expect(page.get_by_role("button", name="Choose picture")).to_have_count(0)
    for _ in range(2):
        page.keyboard.press("ArrowRight")
    expect(page.locator(".pane .name")).to_have_text("Picture 2")
    expect(position).to_have_text("2 of 5")
    page.get_by_role("button", name="Choose picture 2").click()
    expect(page.locator("#count")).to_have_text("2 of 6")
    expect(page.locator("dialog")).to_have_count(0)
    assert positions(study) == [2]


def test_the_clock_runs_on_through_a_reload(study, address, new_page):
    page = new_page()
    page.clock.set_fixed_time(1_800_000_000)
    begin(page, address)
    page.clock.set_fixed_time(1_800_000_007)
    page.reload()
    answer(page, 1)
    answer(page, 2)
    expect(page.locator("#count")).to_have_text("3 of 6")
    assert [row.seconds for row in study.ledger.answers()] == [7, 0]


def test_an_answer_after_closing_is_not_called_saved(study, page):
    answer(page, 1)
    expect(page.locator("#count")).to_have_text("2 of 6")
    study.close()
    answer(page, 2)
    expect(page.locator("#unsaved")).to_contain_text("Your last choice was not saved")
    expect(page.locator(".sheet")).to_contain_text("The study has closed. Your 1 answer is saved.")


def test_a_guest_can_read_their_id_and_is_told_plainly_when_withdrawn(study, page):
    expect(page.locator("#who")).to_be_in_viewport(ratio=1)
    study.withdraw(page.locator("#who span").inner_text())
    answer(page, 1)
    expect(page.get_by_role("heading")).to_have_text("You have been withdrawn from this study")
    page.reload()
    expect(page.get_by_role("heading")).to_have_text("You have been withdrawn from this study")


def test_a_whole_trial_is_in_view_on_a_phone_held_either_way(page):
    for width, height in [(740, 342), (844, 390), (375, 667), (360, 560), (1366, 650)]:
        page.set_viewport_size({"width": width, "height": height})
        id_starts = page.locator("#who").bounding_box()["y"]
        for part in page.locator(".shot img, .sentence, .poor").all():
            box = part.bounding_box()
            assert 0 <= box["y"] < box["y"] + box["height"] <= id_starts, (width, height)
        assert page.locator(".choice").first.bounding_box()["height"] >= 110
        assert not overflows(page)


def test_practice_ends_on_both_scores_and_the_misses_and_can_be_done_again(serve_study, new_page):
    page = new_page()
    page.goto(serve_study("practice"))
    consent(page)
    study = Study.open("practice")
    first = page.locator("#who span").inner_text()
    targets = {item.id: item.target for item in study.design.items}
    missed = []
    for number in range(1, 8):
        expect(page.locator("#count")).to_have_text(f"{number} of 7")
        trial = study.next_trial(first)
        place = 0 if trial.is_check else trial.candidates.index(targets[trial.pair_id])
        if len(missed) < 2 and not trial.is_check:
            missed.append(trial)
            place = (place + 1) % 5
        answer(page, number, place + 1)
    expect(page.locator("#own-score b")).to_have_text("4 of 6")
    composer = round(study.report(composers=["relative"]).composers["relative"] * 6 / 100)
    expect(page.locator("#composer-score")).to_have_text(f"The composer: Relative{composer} of 6")
    shown = page.get_by_role("img", name="The target").evaluate_all("all => all.map(i => i.src)")
    assert [page.request.get(address).body() for address in shown] == [
        study.image(targets[trial.pair_id]).read_bytes() for trial in missed
    ]
    page.get_by_role("button", name="Go again").dblclick()
    answer(page, 1)
    expect(page.locator("#count")).to_have_text("2 of 7")
    page.reload()
    expect(page.locator("#count")).to_have_text("2 of 7")
    assert study.ledger.participant_count() == 2


@pytest.mark.parametrize("status", [503, 429])
def test_an_answer_waits_out_an_outage_and_counts_once(study, page, status):
    def stored_but_not_acknowledged(route):
        attempts.append(route.fetch().status)
        route.fulfill(status=status, json={"error": "Not now."})

    attempts = []
    page.route("**/api/judge/answer*", stored_but_not_acknowledged)
    answer(page, 1, 2)
    expect(page.locator("#connection")).to_contain_text("saving, please wait")
    page.keyboard.press("4")
    until(lambda: page.wait_for_timeout(50) or len(attempts) > 1)
    expect(page.locator("#count")).to_have_text("1 of 6")
    page.unroute_all(behavior="wait")
    expect(page.locator("#count")).to_have_text("2 of 6")
    expect(page.locator("#connection")).to_be_hidden()
    assert positions(study) == [2]


def test_an_answer_waits_for_the_database_to_come_back(database, postgres, study, page):
    postgres.stop()
    answer(page, 1, 2)
    expect(page.locator("#connection")).to_contain_text("saving, please wait. The study is briefly")
    postgres.start()
    expect(page.locator("#count")).to_have_text("2 of 6")
    assert positions(study) == [2]
