"""On the Search page nothing is lost, and nothing is acted on but what is shown."""

import pytest
from playwright.sync_api import expect

from tests.support.fakes import COLOURS, PLACES, scene
from tests.support.pages import (
    back,
    chips,
    click,
    in_both_browsers,
    late_reply,
    opened,
    pick,
    reference,
    say,
    settle,
    shown,
    slow_double_click,
    trail,
)

pytestmark = pytest.mark.browser
UNSAID = "What should differ?"


@pytest.fixture
def page(new_page, url):
    """A dialogue that has its first reference."""
    page = opened(new_page, url)
    pick(page)
    return page


def walk(page, *sentences):
    for number, sentence in enumerate(sentences):
        if number:
            pick(page)
        say(page, sentence)


def go(page, stop):
    stop.click()
    settle(page)


def second_tab(page):
    other = page.context.new_page()
    other.goto(page.url)
    settle(other)
    return other


@in_both_browsers
def test_going_back_deletes_nothing(page):
    walk(page, "red", "snow", "green")
    results = shown(page)
    go(page, page.locator("#turns button").first)
    assert trail(page) == ["red"]
    page.reload()
    expect(page.locator("#later li")).to_have_text(["snow", "green"])
    go(page, page.locator("#later button").last)
    assert (trail(page), shown(page)) == (["red", "snow", "green"], results)


def test_other_branches_are_all_the_real_ones_and_no_undone_pick(page):
    say(page, "red")
    pick(page)
    click(page, "Undo")
    expect(page.locator("#branch-list li, #later li")).to_have_count(0)
    for place in range(4):
        pick(page, place)
        go(page, page.locator("#turns button").first)
    expect(page.locator("#branch-list li, #later li")).to_have_count(4)


@in_both_browsers
def test_undo_takes_back_the_last_thing_done_and_redo_does_it_again(page):
    def seen():
        return trail(page), shown(page), chips(page)

    walk(page, "red", "snow")
    states = [seen()]
    for name in (f"Not this: {shown(page)[0]}", "Drop “red”", "Go on from"):
        pick(page) if name == "Go on from" else click(page, name)
        assert seen() != states[-1]
        states.append(seen())
    for earlier in states[-2::-1]:
        click(page, "Undo")
        assert seen() == earlier
    for later in states[1:]:
        click(page, "Redo")
        assert seen() == later
    expect(page.get_by_role("button", name="Redo")).to_be_disabled()


def test_a_chip_removed_on_one_branch_stays_on_the_others(page):
    chip = page.get_by_role("button", name="Drop “red”")
    walk(page, "red", "snow")
    go(page, page.locator("#turns button").first)
    pick(page, 1)
    click(page, "Drop “red”")
    expect(chip).to_have_count(0)
    page.get_by_text("Other branches (1)").click()
    go(page, page.locator("#branch-list button"))
    expect(chip).to_be_visible()


def test_a_double_click_picks_once(page):
    first = say(page, "red")[0]
    slow_double_click(page, page.locator(".pick").first, lambda: settle(page))
    settle(page)
    assert (reference(page), trail(page)) == (first, ["red", UNSAID])
    second = shown(page)[1]
    page.locator(".pick").nth(1).dblclick()
    settle(page)
    assert (reference(page), len(trail(page))) == (second, 3)


def test_a_second_tab_goes_on_from_what_it_shows(page):
    start = reference(page)
    other = second_tab(page)
    walk(page, "red", "snow")
    say(other, "green")
    assert (reference(other), trail(other)) == (start, ["green"])
    expect(other.locator("#branch-list")).to_have_text("red → snow")

    click(page, "Undo")
    expect(page.locator("#toast")).to_contain_text("Another window has changed this dialogue")
    expect(page.locator("#turns li")).to_have_text(["green"])


def test_a_sentence_typed_before_a_pick_arrives_is_asked_of_that_pick(page):
    first = say(page, "red")[0]
    with late_reply(page, "api/dialogues", page.locator(".pick").first.click):
        page.keyboard.type("snow")
        page.keyboard.press("Enter")
    settle(page)
    assert (reference(page), trail(page)) == (first, ["red", "snow"])


def test_a_reply_that_comes_after_start_over_is_dropped(page):
    page.fill("#sentence", "red")
    with late_reply(page, "api/dialogues", page.locator("#submit").click):
        click(page, "Start over")
    assert page.locator("#hero").is_visible()
    assert "?d=" not in page.url
    click(page, "Back to the last dialogue")
    assert trail(page) == ["red"]


def test_a_folder_s_late_page_does_not_replace_the_next_folder_s(page):
    click(page, "Start over")
    with late_reply(page, "browse?folder=red", page.locator('[data-key="folder red"]').click):
        page.locator('[data-key="folder green"]').click()
        expect(page.locator(".tile").first).to_have_attribute("data-id", "green/night-0.png")
    settle(page)
    assert {name.split("/")[0] for name in shown(page)} == {"green"}


def test_a_pick_that_fails_offline_keeps_the_sentence(page):
    results = say(page, "red")
    page.fill("#sentence", "red, half typed")
    page.context.set_offline(True)
    pick(page)
    expect(page.locator("#toast")).to_contain_text("cannot be reached")
    expect(page.locator("#sentence")).to_have_value("red, half typed")
    page.context.set_offline(False)
    page.locator("#content .pick").first.press("Enter")  # So soon, a click would be a double tap.
    settle(page)
    assert reference(page) == results[0]


def test_an_upload_in_mid_dialogue_is_a_turn(page, tmp_path):
    results = say(page, "red")
    scene(COLOURS["yellow"], PLACES["sea"]).save(tmp_path / "mine.png")
    page.set_input_files("#upload", tmp_path / "mine.png")
    expect(page.locator("#turns li")).to_have_text(["red", UNSAID])
    assert reference(page) == "your upload"
    click(page, "Undo")
    assert (trail(page), shown(page)) == (["red"], results)


@in_both_browsers
def test_the_keyboard_keeps_its_place(page):
    def press(control):
        control.press("Enter")
        settle(page)
        return page.locator(":focus").get_attribute("data-key")

    walk(page, "red", "snow", "green")
    second = shown(page)[1]
    assert press(page.get_by_label(f"Not this: {second}")).startswith("close ")
    assert second not in shown(page)
    assert press(page.get_by_label("Drop “snow”")).startswith("chip ")
    assert press(page.get_by_role("button", name="More results")) == "more"
    press(page.locator("#turns button").first)
    expect(page.locator("#turns [aria-current]")).to_be_focused()


@in_both_browsers
def test_back_after_undo_goes_on_backward(page):
    for sentence in ("red", "snow", "green", "night"):
        say(page, sentence)
    click(page, "Undo")
    say(page, "go back")
    assert trail(page) == ["red", "snow"]
    page.reload()
    settle(page)
    back(page)
    expect(page.locator("#turns .words")).to_have_text(["red"])
    page.go_forward()
    expect(page.locator("#turns .words")).to_have_text(["red", "snow"])


def test_back_after_undoing_everything_leaves_the_dialogue(page):
    say(page, "red")
    click(page, "Undo")
    click(page, "Enlarge: ")
    click(page, "Close", exact=True)
    back(page)
    expect(page.locator("#hero")).to_be_visible()


def test_back_after_redo_takes_back_what_was_redone(page):
    for sentence in ("red", "snow", "green"):
        say(page, sentence)
    for name in ("Undo", "Undo", "Redo"):
        click(page, name)
    back(page)
    expect(page.locator("#turns .words")).to_have_text(["red"])
