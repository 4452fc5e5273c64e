"""`evaluate` in Python, leaving terms out, and what the command prints."""

import csv
import json

import numpy as np
import pytest

from cirplant_core import CirplantError, Collection, Composer, Study, evaluate
from cirplant_core.composers import open_composer
from cirplant_core.evaluation import rank
from cirplant_core.ranking import Ranker, Request, Scope, Turn
from cirplant_core.ranking.terms import TERMS
from tests.support.fakes import make_cirr


class Mix(Composer):
    def __init__(self, share):
        self.share = share

    def compose(self, references, sentences):
        return (1 - self.share) * references + self.share * self.encode_texts(sentences)


def judge_six_pairs(dataset):
    study = Study.create("pilot", dataset=dataset, pairs=6, checks=0)
    while trial := study.next_trial("p"):
        study.record("p", trial.pair_id, trial.candidates[0])


def test_it_returns_what_the_command_prints_and_writes_and_prints_nothing(
    cirr, cli, tmp_path, capsys
):
    judge_six_pairs(cirr)
    result = evaluate(cirr, ["blend", "random"], weight=0.5)
    assert capsys.readouterr().out == ""
    flags = ("--composer", "blend", "--composer", "random", "--weight", 0.5)
    ran = cli("evaluate", cirr, *flags, "--json", "--ranks", tmp_path / "ranks.csv")
    assert result == json.loads(ran.out)
    assert result["blend"]["people"]["pairs"] == 6
    with (tmp_path / "ranks.csv").open(encoding="utf-8-sig", newline="") as file:
        written = list(csv.DictReader(file))
    assert [list(row) for row in result.ranks] == [list(row) for row in written]
    assert [row["rank"] for row in result.ranks] == [int(row["rank"]) for row in written]
    assert result.warnings == ["With only 6 independent subsets, the intervals are rough."]
    assert result.warnings[0] in ran.err


def test_composers_may_be_instances_and_may_be_named(cirr):
    one = evaluate(cirr, Mix(0), only=[100, 101, 102])
    assert (one["pairs"], [row["pair"] for row in one.ranks]) == (3, [100, 101, 102])
    assert list(evaluate(cirr, [Mix(0), Mix(1)])) == [Mix(0).name, f"{Mix(0).name} 2"]
    named = evaluate(cirr, {"mine": Mix(1), "theirs": "text-only"})
    assert named["mine"]["map@10"] == named["theirs"]["map@10"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"dataset": 3}, "dataset is 3"),
        ({"dataset": None}, "no dataset"),
        ({"composers": []}, "no composer to evaluate"),
        ({"composers": Mix}, "an instance"),
        ({"turns": 0}, "from 1 to 10"),
        ({"only": []}, "lists no pairs"),
        ({"only": ["a"]}, "only, entry 1"),
        ({"without": "hubb"}, ", ".join(term.name for term in TERMS)),
        ({"ablate": ["hub"], "turns": 2}, "cannot be left out of dialogues"),
        ({"without": "hub", "turns": 2}, "cannot be left out of dialogues"),
        ({"without": "hub", "ablate": "hub"}, "both name 'hub'"),
        ({"composers": "blend", "without": "query"}, "no term left"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, dict) else "",
)
def test_a_mistake_gets_a_clear_error(cirr, arguments, message):
    with pytest.raises(CirplantError, match=message):
        evaluate(**{"dataset": cirr} | arguments)


def test_terms_are_left_out_of_the_ranks_and_of_a_submission(cirr, cli, tmp_path):
    without = ["blend", "caption"]
    flags = ("--without", "blend", "--without", "caption", "--submission", tmp_path)
    printed = json.loads(cli("evaluate", cirr, *flags, "--json").out)
    assert printed["without"] == without
    assert printed["recall@1"] < evaluate(cirr)["recall@1"]

    photos = Collection.open(cirr)
    composer = open_composer()
    sent = json.loads((tmp_path / "recall.json").read_text())
    for pair in photos.dataset.pairs[:9]:
        request = Request(Turn(pair.reference, pair.sentence))
        ranker = Ranker(composer, composer.features_of(photos), request, without)
        assert sent[str(pair.id)][0] == ranker.rank(Scope(photos.ids), 1).hits[0].id


def test_each_ablation_is_compared_with_the_whole_and_an_idle_term_is_told(cirr):
    result = evaluate(cirr, ablate=["blend", "trail"])
    whole, ablated, idle = result.values()
    assert [each["b"] for each in whole["comparisons"]] == list(result)[1:]
    assert "without" not in whole
    assert ablated["without"] == ["blend"]
    (comparison,) = ablated["comparisons"]
    assert comparison["figures"]["map@5"]["value"] == pytest.approx(
        whole["map@5"] - ablated["map@5"]
    )
    assert idle["map@5"] == whole["map@5"] != ablated["map@5"]
    told = [warning for warning in result.warnings if "would not have counted" in warning]
    assert [warning.split(":")[0] for warning in told] == ["relative without trail"]


def test_a_miss_s_terms_add_up_to_the_ranking_s_own_log_odds(cirr):
    photos = Collection.open(cirr)
    composer = open_composer()
    features = composer.features_of(photos)
    explained = set()
    for ranking in rank(photos.dataset, features, composer, without=["blend"], explain_misses=True):
        pair = ranking.pair
        assert (ranking.misses is None) == (ranking.place == ranking.subset_place == 1)
        ranker = Ranker(composer, features, Request(Turn(pair.reference, pair.sentence)), ["blend"])
        for scope, within in (("gallery", photos.ids), ("subset", pair.candidates)):
            miss = getattr(ranking.misses, scope, None)
            if miss is None:
                continue
            explained.add(scope)
            own = ranker.rank(Scope(within), 1)
            log_odds = dict(zip(own.rows, own.log_odds, strict=True))
            expected = [log_odds[row] for row in features.index.rows([pair.target, miss.winner])]
            gains = np.array([[each.target, each.winner] for each in miss.terms])
            assert gains.sum(axis=0) == pytest.approx(expected, abs=1e-4)
            assert miss.winner == own.hits[0].id
            assert (np.diff(np.abs(gains[:, 0] - gains[:, 1])) <= 0).all()
    assert explained == {"gallery", "subset"}


def test_the_terminal_s_output_fits_one_screen(tmp_path, cli):
    cirr = make_cirr(tmp_path / "cirr", subsets=2)
    judge_six_pairs(cirr)
    file = tmp_path / ("a long name " * 8) / "mine.py"
    file.parent.mkdir()
    file.write_text("from cirplant_core.composers.blend import Blend\nclass Mine(Blend): ...")
    ran = cli("evaluate", cirr, "--composer", "random", "--composer", f"{file}:Mine", "--turns", 2)
    lines = ran.out.splitlines()
    assert len(lines) < 24
    assert max(map(len, lines)) <= 80
    assert lines[1].endswith("mine.py:Mine")
    assert "people" in ran.out
    assert "--report" in lines[-1]
    assert "intervals are rough" in ran.err
