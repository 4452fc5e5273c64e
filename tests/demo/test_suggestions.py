"""Suggestions in the front ends: the page's handlers, the page, the API and MCP."""

import pytest
from playwright.sync_api import expect

from cirplant_core.composers import open_composer
from demo.mcp_server import Tools
from demo.web.api import Api
from tests.support import pages
from tests.support.assistant import answer_of
from tests.support.fakes import make_photos
from tests.support.pages import PHONE, click, opened, say, settle, shown, trail
from tests.support.web import act, begin, client_for


@pytest.fixture(scope="module")
def photos(open_shared):
    return open_shared(make_photos)


def texts(answer):
    return [each["text"] for each in answer["suggestions"]]


def test_one_server_takes_the_tap_that_another_offered_and_a_repeat_counts_once(photos):
    one = client_for(photos)
    other = client_for(photos)
    view = act(one, begin(one), "say", text="snow")
    *passed, last = texts(view)
    for client in (other, one):
        tapped = act(client, view, "choose", text=last, passed=passed)
        assert [turn["sentence"] for turn in tapped["trail"]] == ["snow", last]
        assert tapped["version"] == view["version"] + 1
    assert not set(texts(tapped)) & set(texts(view))
    assert texts(act(other, tapped, "undo")) == texts(view)
    assert "no suggestion" in act(one, view, "choose", text="<b>")["error"]


def test_none_of_these_brings_others_but_more_results_ranks_as_ever(photos):
    client = client_for(photos, results=30)
    view = act(client, begin(client), "say", text="snow")
    for _ in range(2):
        declined = act(client, view, "decline", passed=texts(view))
        assert (declined["count"], len(declined["declined"])) == (12, 12)
    assert not set(texts(declined)) & set(texts(view))
    assert act(client, view, "decline", passed=["dog"])["count"] == 30 - 24

    view = act(client, begin(client), "say", text="snow")
    talk = client.service.open(act(client, view, "more")["id"])
    assert talk.history.behaviour.declined_phrases == ()


def test_the_api_offers_and_chooses(photos):
    import gradio as gr

    api = Api()
    api.service = client_for(photos).service
    calls = {each.__name__: each for each in api.endpoints()}
    found = calls["search"]("snow", k=1)
    (green,) = (each for each in found["suggestions"] if "green" in each["text"])
    assert green["example"].startswith("green/")
    chosen = calls["choose"](found["dialogue"], green["text"], 2)
    assert [hit["id"][:10] for hit in chosen["hits"]] == ["green/snow"] * 2
    for wrong in (green["text"], "a cow in a hat", 7):
        with pytest.raises(gr.Error):
            calls["choose"](found["dialogue"], wrong)


def test_an_assistant_chooses_and_may_then_change_only_the_filter(library):
    tools = Tools(library, open_composer(None))
    found = answer_of(tools.search("sea", k=1))
    talk = found["dialogue"]
    text = texts(found)[-1]
    assert text not in texts(answer_of(tools.choose(talk, text, k=1)))
    narrowed = answer_of(tools.turn(talk, place="Paris"))["hits"]
    assert {hit["place"].split(",")[0] for hit in narrowed} == {"Paris"}
    assert [answer_of(tools.undo(talk))["text"] for _ in range(2)] == [text, "sea"]


@pytest.mark.browser
@pages.in_both_browsers
def test_a_tap_is_a_turn_that_undo_takes_back(new_page, serve_here, photos):
    page = opened(new_page, serve_here(photos))
    before, row = say(page, "snow"), page.locator("#suggestions button:has(img)")
    offered = row.all_inner_texts()
    pages.slow_double_click(page, row.last, page.locator("#turns li").nth(1).wait_for)
    settle(page)
    assert trail(page)[1].endswith(offered[-1])
    assert len(trail(page)) == 2
    assert pages.chips(page) == ["file: snow", "snow", offered[-1]]
    expect(page.locator("#sentence")).to_have_value("")
    assert shown(page) != before
    page.reload()
    expect(page.locator("#turns li")).to_have_count(2)
    expect(page.locator("#sentence")).to_have_value("")

    click(page, "Undo")
    assert trail(page) == ["snow"]
    assert (shown(page), row.all_inner_texts()) == (before, offered)
    page.fill("#sentence", "half a thou")
    row.first.press("Enter")
    settle(page)
    expect(page.locator("#sentence")).to_have_value("half a thou")


@pytest.mark.browser
def test_on_a_phone_they_stay_under_the_thumb(new_page, serve_here, photos):
    page = opened(new_page, serve_here(photos), **PHONE)
    before, row = say(page, "snow"), page.locator("#suggestions")
    for place in (0, 6):
        page.locator("#content .tile").nth(place).scroll_into_view_if_needed()
        expect(row).to_be_in_viewport(ratio=0.95)
    assert not pages.overflows(page)
    click(page, "None of these")
    after = shown(page)
    assert len(after) >= len(before)
    assert set(after).isdisjoint(before)
    click(page, "Show the 12 earlier results")
    assert shown(page) == before + after
    click(page, "Undo")
    assert shown(page) == before


def test_the_api_and_an_assistant_go_on_talking(photos):
    api = Api()
    api.service = client_for(photos, dates_and_places=False).service
    tools = Tools(photos, open_composer(None))
    front_ends = [
        (api, lambda answer: answer),
        (tools, answer_of),
    ]
    for front_end, read in front_ends:
        talk = read(front_end.search("a mug in the snow"))["dialogue"]

        def wishes(answer, read=read):
            return {c["text"]: c["key"] for c in read(answer)["chips"] if c["kind"] == "want"}

        assert list(wishes(front_end.turn(talk, "a blue one"))) == ["a blue mug", "in the snow"]
        reworded = wishes(front_end.turn(talk, "at night", reword=True))
        assert list(reworded) == ["a mug", "in the snow", "at night"]
        assert list(wishes(front_end.drop(talk, reworded["in the snow"]))) == ["a mug", "at night"]
        assert read(front_end.like(talk, "red/sea-0.png"))["chips"][-1]["kind"] == "like"


def test_an_assistant_can_undo_a_turn_that_another_composer_ranked(photos):
    talk = answer_of(Tools(photos, open_composer("blend")).search("snow"))["dialogue"]
    assert answer_of(Tools(photos, open_composer(None)).undo(talk))["text"] is None
