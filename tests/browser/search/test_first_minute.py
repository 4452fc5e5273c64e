"""The sample's way to the paper's model, and the line that names the composer."""

import re
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from cirplant_core import Collection
from cirplant_core.composers import CIRPLANT, cirplant_stored_name, open_composer
from demo.web import composer_registry
from tests.support.pages import PHONE, click, open_settings, opened, overflows, pick, settle

pytestmark = pytest.mark.browser


@pytest.fixture
def sample(monkeypatch):
    """With a stand-in for its trained CIRPLANT, which needs the real model's features."""
    sample = Collection.open("sample")
    stand_in = open_composer("image-only")
    stand_in.name = cirplant_stored_name(sample.location)
    stand_in.title = "CIRPLANT"
    config = SimpleNamespace(title="CIRPLANT", description="A stand-in.", starts_at_blend=False)

    def open_any(name, on=None):
        return stand_in if name == CIRPLANT else open_composer(name)

    monkeypatch.setattr(composer_registry, "checkpoint_config", lambda location, space: config)
    monkeypatch.setattr(composer_registry, "open_composer", open_any)
    return sample


def test_one_click_shows_cirplant_beside_the_default_with_the_target(new_page, serve_here, sample):
    page = opened(new_page, serve_here(sample))
    click(page, "See the paper's model at work")
    expect(page.locator(".contender")).to_have_count(6)
    target = page.locator(".contender.is-target")
    expect(target.locator(".standing strong")).to_have_text(["Relative", "CIRPLANT"])
    ranks = target.locator(".standing b").all_text_contents()
    places = ["first" if rank == "#1" else f"at number {rank[1:]}" for rank in ranks]
    assert page.locator("#verdict p").all_text_contents() == [
        f"Relative put the target {places[0]}.",
        f"CIRPLANT put the target {places[1]}.",
    ]


def test_a_dataset_s_page_names_the_composer_and_leads_onward(new_page, serve_here, cirr):
    page = opened(new_page, serve_here(Collection.open(cirr)), **PHONE)
    line = page.locator("#composer-line")
    expect(line).to_contain_text("Ranked by Relative")
    expect(line.locator("a")).to_have_attribute("href", "https://arxiv.org/abs/2108.04024")
    pick(page)
    line.locator("select").select_option("text-only")
    settle(page)
    assert page.locator("#composer").input_value() == "text-only"
    click(page, "Undo")
    assert line.locator("select").input_value() == "relative"

    click(page, "Use this in your own app")
    assert not overflows(page)
    code = page.locator(".own-app pre").text_content()
    defined = {}
    exec(code.replace("app.launch()", ""), defined)
    assert type(defined["search"]).__name__ == "DialogueSearch"


def test_an_owner_s_page_has_no_such_line_and_says_how_long_training_takes(new_page, url):
    page = opened(new_page, url)
    assert page.locator("#composer-line, .showcase").count() == 0
    pick(page)
    assert page.locator("#composer-line").count() == 0
    open_settings(page)
    words = re.compile(r"Training CIRPLANT takes about (a minute|\d+ minutes) here\.")
    expect(page.locator("#training-time")).to_have_text(words)
