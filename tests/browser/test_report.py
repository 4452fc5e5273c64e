import csv
import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from cirplant_core import Study
from cirplant_core.datasets import open_dataset
from tests.support.fakes import write_json
from tests.support.pages import NASTY, PHONE, overflows

pytestmark = pytest.mark.browser
SENTENCE = f"</script><!-- {{{{script}}}} {NASTY}"


@pytest.fixture
def open_report(browser, cli, tmp_path):
    """From the disk and offline. A script error, or a request for anything, fails the test."""
    contexts, faults, file = [], [], tmp_path / "report.html"

    def make(*arguments, **options):
        cli("evaluate", *arguments, "--report", file, "--ranks", tmp_path / "ranks.csv")
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda message: faults.append(message.text))
        own = (file.as_uri(), "data:")
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.goto(file.as_uri())
        with (tmp_path / "ranks.csv").open(encoding="utf-8-sig", newline="") as ranks:
            return page, list(csv.DictReader(ranks))

    yield make
    for context in contexts:
        context.close()
    assert not faults


def listed(page):
    """The ids on every page."""
    ids, onward = [], page.get_by_role("button", name="Next").first
    while True:
        ids += page.locator(".pair").evaluate_all("all => all.map((each) => each.dataset.id)")
        if not (onward.is_visible() and onward.is_enabled()):
            return ids
        onward.click()


def choose(page, menu, label):
    page.get_by_label(menu, exact=True).select_option(label=label)


def test_the_report_filters_pairs_shows_people_and_keeps_sentences_as_text(cirr, open_report):
    captions = cirr / "captions/cap.rc2.val.json"
    entries = json.loads(captions.read_text())
    entries[0]["caption"], entries[1]["caption"] = SENTENCE, "no green"
    write_json(captions, entries)
    study = Study.create("pilot", dataset=cirr, pairs=6, checks=0)
    targets = {item.id: item.target for item in study.design.items}
    while trial := study.next_trial("p"):
        study.record("p", trial.pair_id, targets[trial.pair_id])
    page, _ = open_report(cirr, "--composer", "blend")
    expect(page.locator(".banner", has_text="still open")).to_be_visible()
    expect(page.locator("#curves polyline")).to_have_count(2)
    expect(page.locator(".pair")).to_have_count(0)
    study.close()
    page, rows = open_report(cirr, "--composer", "blend", "--composer", "random", "--turns", 2)
    blend, random = rows[::2], rows[1::2]

    expect(page.locator(".sentence").first).to_have_text(SENTENCE)
    expect(page.locator("#scores tr", has_text="people")).to_contain_text("100.0")
    recall = 100 * np.mean([row["rank"] == "1" for row in blend])
    expect(page.locator("#scores td b").first).to_have_text(f"{recall:.1f}")
    expect(page.locator("#dialogues polyline")).to_have_count(12)
    pictures = page.locator(".pair").first.locator(":is(.ends, .five) img")
    expect(pictures).to_have_count(12)
    expect(pictures.last).to_have_js_property("naturalWidth", 64)

    choose(page, "Show", "People right, random wrong")
    missed = [row["pair"] for row in random if row["people"] and row["subset_rank"] != "1"]
    assert listed(page) == missed != []
    choose(page, "Right means", "Top 5 in gallery")
    choose(page, "Show", "Missed by random")
    assert listed(page) == [row["pair"] for row in random if int(row["rank"]) > 5]
    choose(page, "Show", "blend right, random wrong")
    both = zip(blend, random, strict=True)
    assert listed(page) == [a["pair"] for a, b in both if int(a["rank"]) <= 5 < int(b["rank"])]
    choose(page, "Show", "All pairs")
    choose(page, "Label", "removes")
    assert "101" in listed(page)
    assert listed(page) == [row["pair"] for row in blend if "removes" in row["the sentence"]]


def test_the_report_needs_no_pictures_and_fits_a_phone(cirr, tmp_path, open_report):
    names, features = sorted(open_dataset(cirr).images), tmp_path / "f.npz"
    np.savez(features, names=names, features=np.random.default_rng(0).normal(size=(36, 8)))
    (cirr / "img_raw").rename(tmp_path / "away")
    page, rows = open_report(cirr, "--features", features, "--composer", "image-only", **PHONE)
    expect(page.locator(".pair .five .blank").first).to_have_text(rows[0]["top_1"])
    expect(page.locator("#count")).to_have_text("54 of 54 pairs")
    assert not overflows(page)
    choose(page, "Order", "Worst first for image-only")
    worst = max(int(row["rank"]) for row in rows)
    expect(page.locator(".answer .chip").first).to_have_text(f"rank {worst}")


def test_the_report_opens_on_the_terminal_s_verdicts_with_the_clear_ones_first(
    cirr, cli, open_report
):
    flags = ("--composer", "image-only", "--composer", "random", "--composer", "blend")
    printed = re.findall(r"\S+ is better|not clear", cli("evaluate", cirr, *flags).out)
    page, _ = open_report(cirr, *flags)
    shown = page.locator("#tests .chip").all_inner_texts()
    clear = [verdict for verdict in printed if verdict != "not clear"]
    assert 0 < len(clear) < len(printed)
    assert shown == clear + ["No clear difference"] * (len(printed) - len(clear))


def test_a_miss_shows_the_reading_and_the_terms_beside_the_winner_s(cirr, open_report):
    captions = cirr / "captions/cap.rc2.val.json"
    entries = json.loads(captions.read_text())
    entries[0]["caption"] = "keep: flag; change: <b>night</b>; remove: green"
    entries[0]["target_hard"] = entries[0]["img_set"]["members"][3]
    entries[0]["target_soft"] = {entries[0]["target_hard"]: 1.0}
    write_json(captions, entries)
    page, rows = open_report(cirr, "--without", "hub", **PHONE)
    expect(page.locator(".intro")).to_contain_text("Terms left out: hub.")
    choose(page, "Right means", "First in gallery")
    first_page = rows[:20]
    expect(page.locator(".why[open]")).to_have_count(sum(row["rank"] != "1" for row in first_page))

    why = page.locator(".pair").first.locator(".why")
    expect(why.locator("[data-role=keep]")).to_contain_text("flag")
    expect(why.locator("[data-role=change] bdi")).to_have_text("<b>night</b>")
    expect(why.locator("[data-role=remove] bdi")).to_have_text("green")
    for scope in ("gallery", "subset"):
        table = why.locator(f"[data-scope={scope}]")
        terms = table.locator("tbody th").all_inner_texts()
        assert "blend" in terms and "hub" not in terms
        expect(table.locator("tfoot td").last).to_contain_text("−")
    expect(why.locator("[data-scope=gallery] img").last).to_have_attribute("alt", rows[0]["top_1"])
    assert not overflows(page)
