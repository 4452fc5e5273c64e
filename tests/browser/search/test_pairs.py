"""Writing pairs in Compare, and the list of those saved."""

import pytest
from playwright.sync_api import expect

from cirplant_core import Collection, Study
from tests.support.pages import (
    click,
    opened,
    overflows,
    pick,
    reference,
    settle,
    shown,
    slow_double_click,
)
from tests.support.web import client_for

pytestmark = pytest.mark.browser
SIX = [f"dev-2-{rank}-img0" for rank in range(6)]


@pytest.fixture
def dataset(cirr):
    return Collection.open(cirr)


@pytest.fixture
def page(new_page, serve_here, dataset):
    return opened(new_page, serve_here(dataset))


def write(page, target, sentence):
    """Save a pair from the reference on show, and return the pictures that the list shows."""
    click(page, "Write a pair")
    page.get_by_title(f"Make {target} the target").click()
    page.get_by_label("The pair's sentence").fill(sentence)
    click(page, "Save the pair")
    row = page.locator(".saved").first
    expect(row).to_have_text(sentence)
    click(page, "Done")
    return [image.get_attribute("alt") for image in row.locator("img").all()]


def save(dataset, count):
    client = client_for(dataset)
    pair = {"members": SIX, "reference": SIX[0], "target": SIX[1]}
    for number in range(count):
        client.post("/api/pairs", json=pair | {"sentence": f"pair {number}"}).raise_for_status()


def test_the_pair_s_reference_follows_a_pick_and_a_loop_step(page):
    click(page, "Subsets")
    click(page, "Subset 2")
    click(page, "Step round the loop")  # The first step asks the reference's own sentence.
    references = [reference(page)]
    for move in (lambda: click(page, "Step round the loop"), lambda: pick(page, 2)):
        move()
        now, target = shown(page)[:2]
        assert now != references[-1]
        assert write(page, target, f"from {now}") == [now, target]
        references.append(now)


def test_the_reference_is_offered_beside_pictures_pinned_by_hand(page):
    pick(page)
    start = reference(page)
    target = shown(page)[3]
    click(page, f"Choose for pinning: {target}")
    click(page, "Pin these")
    assert write(page, target, "by hand") == [start, target]


def test_a_double_click_deletes_one_pair_and_undo_brings_it_back(page, dataset):
    save(dataset, 3)
    click(page, "Compare")
    rows = page.locator(".saved")
    undo = page.get_by_label("Undo deleting “pair 2”")
    slow_double_click(page, page.get_by_label("Delete the pair “pair 2”"), undo.wait_for)
    click(page, "Delete the pair “pair 0”")
    expect(page.locator(".deleted")).to_have_count(2)
    expect(rows).to_have_text(["pair 1"])
    undo.click()
    expect(rows).to_have_text(["pair 2", "pair 1"])
    page.reload()
    expect(rows).to_have_text(["pair 2", "pair 1"])


def test_every_pair_can_be_reached_with_nothing_pinned(page, dataset):
    save(dataset, 23)
    click(page, "Compare")
    expect(page.locator("#saved h2")).to_have_text("23 pairs saved")
    click(page, "Show older pairs")
    expect(page.locator(".saved")).to_have_count(23)
    click(page, "Delete the pair “pair 0”")
    expect(page.locator(".saved")).to_have_count(22)
    with page.expect_download() as exported:
        click(page, "Export in CIRR's format")
    assert exported.value.suggested_filename == "pairs.zip"


def test_a_pair_whose_picture_has_gone_names_it_and_can_be_deleted(page, dataset):
    save(dataset, 1)
    dataset.path(SIX[1]).unlink()
    dataset.refresh()
    click(page, "Compare")
    expect(page.locator(".saved")).to_contain_text(f"Missing: {SIX[1]}")
    click(page, "Delete the pair “pair 0”")
    expect(page.locator(".saved")).to_have_count(0)


def test_the_list_says_what_an_open_study_hides(page, dataset, cirr):
    save(dataset, 2)
    study = Study.create("pilot", dataset=cirr, pairs=54, checks=0)
    click(page, "Compare")
    expect(page.locator("#saved")).to_contain_text("An open study uses 2 more pairs")
    expect(page.locator(".saved")).to_have_count(0)
    study.close()
    page.reload()
    expect(page.locator(".saved")).to_have_count(2)


@pytest.mark.parametrize("size", [(390, 720), (740, 342)], ids=["upright", "sideways"])
def test_on_a_phone_the_form_stays_in_view_and_the_page_stays_put(new_page, url, size):
    page = opened(new_page, url, viewport={"width": size[0], "height": size[1]}, has_touch=True)
    pick(page)
    click(page, "Pin the reference's six look-alikes")
    click(page, "Write a pair")
    form = page.locator("#writing")
    expect(form).to_be_in_viewport(ratio=0.99)
    target = page.locator(".contender .pick").nth(2)
    target.evaluate("picture => picture.scrollIntoView({block: 'center'})")
    place = target.bounding_box()
    page.touchscreen.tap(place["x"] + place["width"] / 2, place["y"] + place["height"] / 3)
    expect(page.locator(".is-target")).to_have_count(1)
    page.keyboard.type("at sea")
    assert target.bounding_box() == place
    expect(form).to_be_in_viewport(ratio=0.99)
    assert not overflows(page)
    page.keyboard.press("Enter")
    expect(page.locator(".saved")).to_have_text("at sea")


@pytest.mark.parametrize("is_enlarged", [False, True], ids=["link", "enlarged"])
def test_after_use_as_reference_the_next_words_go_to_the_pair(new_page, url, is_enlarged):
    page = opened(new_page, url)
    click(page, "Pin its six look-alikes: red/sea-0.png")
    click(page, "Write a pair")
    other = shown(page)[1]
    if is_enlarged:
        click(page, f"Enlarge: {other}")
        click(page, "Use as reference", exact=True)
    else:
        click(page, f"Use as reference: {other}")
    page.keyboard.type("in the snow")
    settle(page)
    assert reference(page) == other
    expect(page.get_by_label("The pair's sentence")).to_have_value("in the snow")
    expect(page.locator("#sentence")).to_have_value("")


def test_the_open_list_follows_a_renamed_picture(new_page, serve_here, photos):
    page = opened(new_page, serve_here(photos))
    click(page, "Pin its six look-alikes: red/sea-0.png")
    target = shown(page)[1]
    write(page, target, "renamed later")
    photos.path(target).rename(photos.root / "new name.png")
    photos.refresh()
    expect(page.locator(".saved img").last).to_have_attribute("alt", "new name.png")
