"""The goal is shown as chips, and a person can add to it, correct it and reword it."""

import pytest
from playwright.sync_api import expect

from cirplant_core.encoders.base import WeakMatch
from tests.support import pages
from tests.support.pages import (
    NASTY,
    PHONE,
    click,
    focused,
    in_both_browsers,
    late_reply,
    open_settings,
    opened,
    overflows,
    pick,
    reword,
    say,
    settle,
    shown,
    slow_double_click,
    trail,
)

pytestmark = pytest.mark.browser
SPELT_OUT = "keep: sea; change: green; remove: ball"
THREE = ["keep sea", "green", "no ball"]


@pytest.fixture
def page(new_page, url):
    page = opened(new_page, url)
    pick(page)
    say(page, SPELT_OUT)
    return page


def chips(page):
    return pages.chips(page, "want", "avoid")


def correct(page, chip, role=None, text=None):
    click(page, f"Correct “{chip}”")
    if role:
        page.get_by_role("radio", name=role).check()
    if text is not None:
        page.get_by_label("Its words").fill(text)
    click(page, "Apply")


@in_both_browsers
def test_a_correction_changes_the_results_and_can_be_undone(page):
    results = reword(page, "green")
    assert (chips(page), results[0].split("/")[0]) == (["green"], "green")
    correct(page, "green", role="Leave out")
    assert chips(page) == ["no green"]
    assert not shown(page)[0].startswith("green/")
    expect(page.locator("#sentence")).to_have_value("")
    correct(page, "no green", role="Want", text="yellow")
    assert shown(page)[0].startswith("yellow/")
    for _ in range(2):
        click(page, "Undo")
    assert (chips(page), shown(page)) == (["green"], results)


@in_both_browsers
def test_a_conversation_with_no_click(new_page, url):
    page = opened(new_page, url)
    box = page.locator("#sentence")
    sentences = ["a mug in the snow", "a blue one", "no, I meant red"]
    for sentence in sentences:
        results = say(page, sentence)
        expect(box).to_have_value("")
    assert (chips(page), trail(page)) == (["a red mug", "in the snow"], sentences)
    assert results[0].startswith("red/snow")
    assert page.locator("#results span.badge").all_text_contents()[:3] == ["1", "2", "3"]

    say(page, "like 3 but at night")
    assert pages.reference(page) == results[2]
    assert say(page, "go back") == results
    say(page, "like 99")
    expect(page.locator("#toast")).to_contain_text("There is no result 99")
    expect(box).to_have_value("like 99")


@in_both_browsers
def test_the_last_sentence_is_reworded_by_the_up_key_or_from_the_trail(new_page, url):
    page = opened(new_page, url)
    box = page.locator("#sentence")
    say(page, "a mug")
    say(page, "in the snow")
    box.press("ArrowUp")
    page.reload()
    expect(box).to_have_value("in the snow")
    expect(page.locator("#rewording")).to_be_visible()
    say(page, "at night")
    assert trail(page) == chips(page) == ["a mug", "at night"]
    expect(page.locator("#rewording")).to_be_hidden()

    click(page, "Reword the last sentence")
    expect(box).to_be_focused()
    box.press("Escape")
    expect(box).to_have_value("")
    say(page, "blue")
    assert trail(page) == ["a mug", "at night", "blue"]

    # Once the dialogue has moved on, the words in the box replace nothing.
    box.press("ArrowUp")
    click(page, "Undo")
    expect(page.locator("#rewording")).to_be_hidden()
    say(page, "red")
    assert trail(page) == ["a mug", "at night", "red"]


def test_earlier_wishes_and_other_pictures_stand_in_the_same_row(page):
    reword(page, "green")
    pick(page)
    assert chips(page) == ["green"]
    say(page, "snow")
    click(page, f"Not this: {shown(page)[0]}")
    liked = shown(page)[5]
    click(page, f"Like this too: {liked}")
    expect(page.locator('#goal [data-kind="like"] img')).to_have_attribute("alt", liked)
    everything = ["green", "snow", "like this", "not this"]
    assert pages.chips(page, "want", "like", "unlike") == everything
    open_settings(page)
    page.select_option("#composer", label="Blend")
    settle(page)
    assert pages.chips(page, "want", "like", "unlike") == everything


def test_a_chip_s_text_stays_text_and_stays_one_part(page):
    correct(page, "green", text="red; remove: sea")
    assert chips(page) == ["keep sea", "red; remove: sea", "no ball"]
    correct(page, "no ball", text=NASTY)
    assert "<img src=x" in chips(page)[2]
    expect(page.locator("#goal img")).to_have_count(0)
    correct(page, "keep sea", text=" ")
    assert len(chips(page)) == 2


@in_both_browsers
def test_the_keyboard_corrects_and_keeps_its_place(page):
    page.get_by_label("Correct “green”").press("Enter")
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_have_count(0)
    assert (chips(page), focused(page)) == (THREE, "chip 1")
    page.keyboard.press("Enter")
    page.keyboard.type("blue")
    for key in ("Shift+Tab", "ArrowRight", "ArrowRight", "Tab", "Enter"):
        page.keyboard.press(key)
    settle(page)
    assert (chips(page)[1], focused(page)) == ("no blue", "chip 1")
    for left in (2, 1, 0):
        page.get_by_label("Drop “").last.press("Enter")
        settle(page)
        assert len(chips(page)) == left
        assert focused(page) != "BODY"
    expect(page.locator("#hints")).to_contain_text("These look like the reference.")


def test_a_double_click_drops_one_chip_and_leaves_the_editor_open(page):
    slow_double_click(page, page.get_by_label("Drop “keep sea”"), lambda: settle(page))
    settle(page)
    assert chips(page) == THREE[1:]
    page.get_by_label("Correct “green”").dblclick()
    expect(page.get_by_label("Its words")).to_be_focused()
    page.mouse.click(5, 5)
    expect(page.locator("dialog")).to_have_count(0)


def test_two_quick_corrections_both_hold_and_a_draft_survives(page):
    page.fill("#sentence", "half typed")
    with late_reply(page, "api/dialogues", page.get_by_label("Drop “keep sea”").click):
        page.get_by_label("Drop “no ball”").click()
    settle(page)
    assert chips(page) == ["green"]
    expect(page.locator("#sentence")).to_have_value("half typed")


def test_with_words_alone_the_last_chip_can_go_too(new_page, url):
    page = opened(new_page, url)
    say(page, "a mug")
    click(page, "Drop “a mug”")
    expect(page.locator(".empty")).to_have_text("Say what you are looking for.")


def test_compare_is_corrected_too(page):
    click(page, "Pin its six look-alikes", exact=True)
    reword(page, "green")
    correct(page, "green", text="blue")
    expect(page.locator("#hints h2")).to_have_text("Ranked for “blue”")


def test_on_a_phone_they_take_one_line(new_page, url):
    page = opened(new_page, url, **PHONE)
    pick(page)
    say(page, "red")
    pick(page)
    say(page, SPELT_OUT + "; change: " + "very " * 20 + "snowy")
    assert page.locator(".pick").first.bounding_box()["y"] < 280
    assert not overflows(page)
    page.get_by_label("Correct “no ball”").tap()
    expect(page.locator("dialog")).to_be_in_viewport(ratio=1)
    page.get_by_role("radio", name="Keep").tap()
    page.get_by_role("button", name="Apply").tap()
    settle(page)
    assert "keep ball" in chips(page)


def test_a_sentence_that_nothing_matches_says_so(page, shared_photos, monkeypatch):
    monkeypatch.setattr(shared_photos.encoder, "weak_match", WeakMatch(0.55, 0.55))
    reword(page, "zebra")
    expect(page.locator("#hints .banner")).to_contain_text("Nothing here matches “zebra” well")
    assert chips(page) == ["zebra"]
    correct(page, "zebra", text="green snow")
    expect(page.locator("#hints .banner")).to_have_count(0)


@pytest.mark.parametrize("size", [(390, 720), (740, 342)], ids=["upright", "sideways"])
def test_on_a_phone_the_tools_stay_in_view_however_many_chips_there_are(new_page, url, size):
    page = opened(new_page, url, **PHONE | {"viewport": {"width": size[0], "height": size[1]}})
    pick(page)
    say(page, SPELT_OUT + "; change: a very snowy mountain; remove: all the yellow umbrellas")
    say(page, "at night")
    for part in (page.get_by_label("Point at a part"), page.get_by_label("Drop “at night”")):
        expect(part).to_be_in_viewport(ratio=0.99)
