"""Scores that could mislead are put right, or come with a warning."""

import json

import numpy as np
import pytest
from scipy.stats import binomtest

from cirplant_core import Dialogue
from cirplant_core.evaluation.statistics import Clusters, Figure
from tests.support.fakes import write_json
from tests.support.library import put

TOWERS = """
import numpy as np
from cirplant_core import Composer

class Top(Composer):
    tower, row = "top", 0

    def encode_images(self, images):
        return np.array([np.asarray(i.resize((4, 4)))[self.row].ravel() - 127.5 for i in images])

    def compose(self, references, sentences):
        return references

class Bottom(Top):
    tower, row = "bottom", 3
"""


def test_a_subset_column_groups_rows_whatever_their_candidates(photos, cli):
    ids, table = photos.ids, photos.root / "pairs.csv"
    rows = [
        f"{ids[n]},blue,{ids[n + 1]},{ids[n + 2]},{n // 16},{'Kk'[n % 2]}ind{n // 16},note {n},"
        + ("val" if n else "train")
        for n in range(32)
    ]
    table.write_text(
        "\n".join(["reference,sentence,target,candidates,subset,kind,note,split", *rows])
    )
    ran = cli("evaluate", table, "--split", "val", "--composer", "blend", "--json")
    found = json.loads(ran.out)
    assert (found["subsets"], list(found["breakdown"]["kind"])) == (2, ["Kind0", "Kind1"])
    assert "No breakdown by note" in ran.err
    assert "both in val and in another split" in ran.err


def test_the_order_of_composers_changes_no_figure(cirr, cli, tmp_path):
    (file := tmp_path / "towers.py").write_text(TOWERS)
    top, bottom = f"{file}:Top", f"{file}:Bottom"

    def figures(*names):
        flags = [part for name in names for part in ("--composer", name)]
        found = json.loads(cli("evaluate", cirr, *flags, "--turns", 2, "--json").out)[top]
        rest = found["needs_both"]["recall_subset@1"]["rest"]
        return rest["pairs"], rest["recall_subset@1"], found["dialogues"]["memory_on"]

    assert figures(top, bottom) == figures(bottom, top)


def test_an_export_that_cannot_be_ranked_as_it_was_says_why(library, cli, tmp_path):
    talk = Dialogue(library, "rome.jpg")
    talk.pick(picked := talk.say("blue in 2019")[0].id)
    talk.pin(library.ids[:6])
    put(library.path(picked), "green")
    warnings = cli("evaluate", write_json(tmp_path / "talk.json", talk.export())).err
    for cause in ("taken as words here", "without the pin", "has changed since the dialogue"):
        assert cause in warnings


def test_subsets_that_all_score_alike_still_leave_doubt():
    figure = Figure(np.tile([100.0, 0.0], 10), np.ones(20))
    (interval,) = Clusters(np.arange(20) // 2).intervals([figure])
    unseen = binomtest(0, 10).proportion_ci().high  # Subsets that might be all wrong or all right.
    assert interval == pytest.approx([50 - 50 * unseen, 50 + 50 * unseen])
