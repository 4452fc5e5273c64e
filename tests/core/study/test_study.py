import csv
import json
import secrets
import shutil
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cirplant_core import CirplantError, Study
from cirplant_core.study import export_answers
from cirplant_core.study.design import Item
from cirplant_core.study.report import (
    alpha,
    majority_accuracy,
    position_bias,
    recall_interval,
    recall_subset_at_1,
)
from tests.support.fakes import make_cirr


@pytest.fixture
def make(cirr, either_database):
    def create(name="pilot", **options):
        return Study.create(name, **{"dataset": cirr, "pairs": 6, "checks": 0} | options)

    return create


@pytest.fixture
def later(monkeypatch):
    return lambda minutes, now=time.time: monkeypatch.setattr(
        time, "time", lambda: now() + 60 * minutes
    )


def judge(study, person, *, right=True, seconds=3.0, obey=True):
    targets = {item.id: item.target for item in study.design.items}
    seen = []
    while trial := study.next_trial(person):
        if trial.is_check:
            wanted = trial.candidates[int(trial.sentence[-2]) - 1]
            correct = obey
        else:
            wanted = targets[trial.pair_id]
            correct = right
        choice = wanted if correct else min(set(trial.candidates) - {wanted})
        study.record(person, trial.pair_id, choice, seconds=seconds)
        seen.append(trial)
    return seen


def test_three_people_fill_it_and_a_fourth_finds_nothing(make):
    study = make()
    assert [len(judge(study, p, right=p != "c")) for p in "abcd"] == [6, 6, 6, 0]
    report = Study.open("pilot").report()
    assert (report.judgments, report.coverage, report.majority_accuracy) == (18, [0, 0, 0, 6], 100)
    assert report.recall_subset_at_1 == pytest.approx(200 / 3)


def test_the_choice_of_pairs_is_seeded_and_the_study_has_its_own_images(make, cirr):
    one, same, other = make("one"), make("same"), make("other", seed=1)
    assert one.design.items == same.design.items != other.design.items
    shutil.rmtree(cirr)
    assert one.image(one.next_trial("p").reference).read_bytes().startswith(b"\xff\xd8")
    judge(one, "p")
    assert one.report(composers=["blend"]).composers["blend"] >= 50


def test_order_differs_between_people_and_stays_for_each(make):
    study = make(pairs=1, judges=40)
    trials = [study.next_trial(f"p{n}") for n in range(40)]
    assert len({tuple(trial.candidates) for trial in trials}) > 20
    assert Study.open("pilot").next_trial("p3") == trials[3]


@pytest.mark.slow
@settings(max_examples=15)
@given(
    judges=st.integers(1, 3), most=st.integers(1, 8), turns=st.lists(st.integers(0, 6), max_size=60)
)
def test_the_rules_of_assignment_hold_in_any_order(make, judges, most, turns):
    study = make(secrets.token_hex(8), pairs=12, judges=judges, per_participant=most)
    subset = {item.id: item.subset for item in study.design.items}
    load, had = Counter(dict.fromkeys(subset, 0)), {person: [] for person in turns}
    for person in turns:
        free = [p for p in subset if subset[p] not in had[person] and load[p] < judges]
        trial = study.next_trial(str(person))
        assert bool(trial) == bool(free and len(had[person]) < most)
        if trial:
            assert trial.pair_id in free
            assert load[trial.pair_id] == min(load[pair] for pair in free)
            study.record(str(person), trial.pair_id, trial.candidates[0])
            load[trial.pair_id] += 1
            had[person].append(subset[trial.pair_id])


@pytest.mark.slow
def test_concurrent_participants_do_not_overfill(make):
    make(pairs=18)
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda n: judge(Study.open("pilot"), f"p{n}"), range(24)))
    report = Study.open("pilot").report()
    assert (report.coverage, report.surplus) == ([0, 0, 0, 18], 0)


def test_an_abandoned_pair_returns_and_a_late_answer_is_surplus(make, later):
    study = make(pairs=1, judges=1)
    slow = study.next_trial("slow")
    assert study.next_trial("quick") is None
    later(11)
    quick = study.next_trial("quick")
    study.record("slow", slow.pair_id, slow.candidates[0])
    study.record("quick", quick.pair_id, study.design.items[0].target)
    report = study.report()
    assert (report.judgments, report.surplus, report.recall_subset_at_1) == (1, 1, 100)


def test_a_late_answer_counts_if_nobody_took_its_place(make, later):
    study = make(pairs=1, judges=1)
    trial = study.next_trial("slow")
    later(60)
    study.record("slow", trial.pair_id, trial.candidates[0])
    assert study.report().judgments == 1


def test_sending_pictures_ahead_keeps_nobody_waiting(make):
    study = make(pairs=2, judges=1)
    first = study.next_trial("a")
    _, ahead = study.trial_with(study.position_of("a").upcoming_token)
    with pytest.raises(CirplantError, match="not given"):
        study.record("a", ahead.pair_id, ahead.candidates[0])
    assert study.next_trial("b").pair_id == ahead.pair_id
    study.record("a", first.pair_id, first.candidates[0])
    assert study.next_trial("a") is None


def test_a_repeat_records_once_and_what_was_not_offered_is_refused(make):
    study = make()
    trial = study.next_trial("p")
    for who, choice, seconds in [
        ("p", trial.reference, 1),
        ("q", trial.candidates[0], 1),
        ("p", trial.candidates[0], -1),
    ]:
        with pytest.raises(CirplantError):
            study.record(who, trial.pair_id, choice, seconds)
    for choice in trial.candidates:
        study.record("p", trial.pair_id, choice)
    assert [
        json.loads(line)["choice"] for line in export_answers(study, "jsonl").splitlines()
    ] == trial.candidates[:1]


def test_checks_never_count_but_failing_them_excludes(make):
    study = make(checks=2)
    assert [t.is_check for t in judge(study, "good")] == [False, False, True] * 2 + [False] * 2
    judge(study, "careless", right=False, obey=False)
    judge(study, "hasty", right=False, seconds=0.3)
    report = study.report()
    assert [each.excluded for each in report.participants] == [None, "failed checks", "too fast"]
    assert (report.judgments, report.recall_subset_at_1_after_exclusions) == (18, 100)
    assert report.recall_subset_at_1 == pytest.approx(100 / 3)
    assert len(report.disputed) == 6


def test_a_withdrawal_leaves_no_trace_on_disk_and_frees_the_pairs(make, cli):
    study = make(judges=1)
    judge(study, "remorseful-one")
    cli("study", "withdraw", "pilot", "remorseful-one")
    assert not any(b"remorseful" in path.read_bytes() for path in study.folder.glob("*.*"))
    assert len(judge(study, "next")) == 6
    with pytest.raises(CirplantError, match="withdrawn"):
        study.next_trial("remorseful-one")


def test_a_closed_study_gives_and_takes_nothing(make, cli):
    study = make()
    trial = study.next_trial("p")
    cli("study", "close", "pilot")
    assert study.next_trial("p") is None
    with pytest.raises(CirplantError, match="closed"):
        study.record("p", trial.pair_id, trial.candidates[0])


def test_without_targets_it_says_so_and_exports_votes(tmp_path, cli):
    test1 = make_cirr(tmp_path / "t", "test1", targets=False)
    ran = cli("study", "create", "blind", "--dataset", test1, "--pairs", 1, "--checks", 0)
    assert "accuracy will be unavailable" in ran.err
    study = Study.open("blind")
    (item,) = study.design.items
    for person, place in zip("abc", (4, 2, 4), strict=True):
        study.record(person, study.next_trial(person).pair_id, item.candidates[place])
    assert "n/a" in cli("study", "report", "blind").out
    assert json.loads(cli("study", "report", "blind", "--json").out)["recall_subset_at_1"] is None
    votes = json.loads(cli("study", "export", "blind", "--format", "server").out)
    assert votes["metric"] == "recall_subset"
    assert votes[str(item.id)][:2] == [item.candidates[4], item.candidates[2]]


def test_a_csv_without_candidates_is_filled_and_its_text_exports_as_text(folder):
    (folder / "p.csv").write_text("reference,sentence,target\nred/sea-0.png,=1+1,blue/sea-0.png\n")
    study = Study.create("own", dataset=folder / "p.csv", checks=0)
    (trial,) = judge(study, "@someone")
    assert len(set(trial.candidates) - {trial.reference}) == 5
    (row,) = csv.DictReader(export_answers(study, "csv").decode("utf-8-sig").splitlines())
    assert (row["participant"], row["sentence"], row["correct"]) == ("'@someone", "'=1+1", "True")
    assert json.loads(row["shown"]) == trial.candidates


@pytest.mark.parametrize(
    "options",
    [{"name": "../up"}, {"pairs": 999}, {"judges": 0}, {"return_url": "javascript:x"}, {"typo": 1}],
)
def test_bad_settings_are_refused_and_leave_nothing(make, home, options):
    with pytest.raises(CirplantError):
        make(**options)
    assert not list(home.glob("studies/*"))


def test_an_existing_study_is_never_overwritten(make):
    judge(make(), "p")
    with pytest.raises(CirplantError, match="already"):
        make()
    assert Study.open("pilot").report().judgments == 6


def items(count, subset=lambda number: number):
    fields = {"reference": "r", "sentence": "", "target": "1", "candidates": list("12345")}
    return [Item(id=number, subset=subset(number), **fields) for number in range(count)]


def test_the_score_is_a_mean_over_pairs_and_a_tied_vote_is_a_miss():
    votes = {0: list("112"), 1: ["1"], 2: list("12")}
    assert recall_subset_at_1(items(4), votes) == pytest.approx(100 * (2 / 3 + 1 + 1 / 2) / 3)
    assert majority_accuracy(items(4), votes) == pytest.approx(200 / 3)


def test_alpha_matches_krippendorff_s_worked_example():
    """From "Computing Krippendorff's Alpha-Reliability" (2011), part C: 0.743."""
    units = "111 2232 3333 3333 2222 1234 4444 1121 2222 555 11 3".split()
    assert alpha(items(12), dict(enumerate(map(list, units)))) == pytest.approx(0.743, abs=5e-4)


def test_the_interval_resamples_subsets_and_not_pairs():
    votes = {number: ["1" if number < 200 else "2"] for number in range(400)}
    # The normal approximation: 50 ± 1.96 * 50 / sqrt(n).
    assert recall_interval(items(400), votes) == pytest.approx((45.1, 54.9), abs=0.5)
    assert recall_interval(items(400, lambda n: n // 4), votes) == pytest.approx(
        (40.2, 59.8), abs=1.1
    )


@pytest.mark.slow
def test_position_bias_matches_the_chi_squared_table():
    assert position_bias([20] * 5) == 1
    assert position_bias([30, 10, 20, 20, 20]) == pytest.approx(0.0404, abs=1e-4)
