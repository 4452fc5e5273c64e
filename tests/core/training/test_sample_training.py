"""The sample's CIRPLANT when time runs out, on the fake encoder and a tiny BERT."""

from dataclasses import replace

import pytest

from cirplant_core import Collection
from cirplant_core.composers import open_composer
from cirplant_core.datasets import open_dataset
from cirplant_core.training import adaptation
from cirplant_core.training.adaptation import sample
from cirplant_core.training.recipes import RECIPES

pytestmark = pytest.mark.slow


@pytest.fixture
def photos(bert, monkeypatch):
    def few_pairs(*arguments, **options):
        whole = open_dataset(*arguments, **options)
        return replace(whole, pairs=whole.pairs[:300])

    recipe = replace(RECIPES["tuned"], bert=str(bert), batch=16)
    monkeypatch.setitem(RECIPES, "tuned", recipe)
    monkeypatch.setattr(sample, "open_dataset", few_pairs)
    return Collection.open("sample", split="val")


def test_a_run_that_is_cut_short_says_so_and_carries_on(photos, monkeypatch, caplog, cli):
    monkeypatch.setattr(sample, "_MINUTES", 0)
    reports = []
    assert "cut short after 1 of 4" in sample.sample_composer(photos, reports.append).description
    assert "`cirplant learn sample` carries on" in caplog.text
    assert not adaptation.is_learnt(photos)
    assert reports[-1][0::3] == ("Training until the time limit", 0)

    ran = cli("learn", "sample")
    assert "Carrying on after epoch 1" in ran.err
    assert "It is ready" in ran.out
    assert adaptation.is_learnt(photos)
    assert "cut short" not in open_composer("cirplant").description
