"""The judging and results routes, in this process."""

import pytest
from fastapi.testclient import TestClient

from cirplant_core import CirplantError, Study
from cirplant_core.study import Mirror, StudyRegistry
from demo.web.app import pages
from demo.web.studies import Studies
from tests.core.study.test_study import judge
from tests.support.postgres import on_both_databases


@pytest.fixture
def study(cirr):
    return Study.create("pilot", dataset=cirr, pairs=3, checks=0)


@pytest.fixture
def studies():
    return Studies(StudyRegistry(), default="pilot", secret="s")


@pytest.fixture
def client(studies):
    return TestClient(pages(None, studies), headers={"x-secret": "s"})


def arrive(client, study="pilot"):
    arrival = {"participant": "p", "consent": True}
    return client.post(f"/api/judge/state?study={study}", json=arrival).json()


@on_both_databases
def test_after_closing_only_an_answer_that_was_not_recorded_is_called_unsaved(study, client):
    first = {"token": arrive(client)["token"], "position": 1}
    second = first | {"token": client.post("/api/judge/answer", json=first).json()["token"]}
    study.close()
    repeat, late = (client.post("/api/judge/answer", json=each).json() for each in (first, second))
    assert "unsaved" not in repeat
    assert (late["done"], "not recorded" in late["unsaved"]) == (1, True)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        *((f"max_failed_checks={bad}", "a whole number, 0") for bad in ("-1", "1.5", "x", "1e999")),
        *((f"min_seconds={bad}", "a number of seconds, 0") for bad in ("-1", "nan", "inf", "1,5")),
        *((f"composer={bad}", "not on offer") for bad in ("-1", "9", "os:system")),
    ],
)
def test_a_bad_number_gets_a_plain_message(study, client, setting, message):
    response = client.get(f"/api/results?{setting}")
    assert (response.status_code, message in response.json()["error"]) == (422, True)


def test_a_bad_number_is_refused_in_python_too(study):
    with pytest.raises(CirplantError, match="seconds"):
        study.report(min_seconds=float("nan"))


@on_both_databases
def test_close_needs_the_secret_and_reaches_the_store(study, studies, client, tmp_path):
    studies.mirror = Mirror(study, str(tmp_path / "bucket"))
    for method, route in (("POST", "close"), ("GET", "progress")):
        refused = client.request(method, f"/api/results/{route}", headers={"x-secret": "guess"})
        assert (refused.status_code, study.closed) == (403, False)
    assert "Mount the bucket" in client.post("/api/results/close").json()["warning"]
    (tmp_path / "bucket").mkdir()
    assert client.post("/api/results/close").json() == {}
    assert '"closed":true' in next(tmp_path.glob("bucket/pilot/progress-*")).read_text()


@on_both_databases
def test_a_real_study_never_shows_a_participant_how_they_did(study, client):
    judge(study, "p", right=False)
    state = arrive(client)
    assert (state["stage"], "review" in state) == ("finished", False)
    refused = client.post("/api/judge/composer", json={"participant": "p"})
    assert "Only the practice study" in refused.json()["error"]


@pytest.mark.slow
@on_both_databases
def test_the_practice_study_keeps_quiet_about_pairs_that_an_open_study_asks(studies, client):
    judge(studies.get("practice"), "p", right=False)
    assert len(arrive(client, "practice")["review"]["misses"]) == 6
    Study.create("default", dataset="sample", pairs=12)
    assert arrive(client, "practice")["review"]["scored"] == 6
    Study.create("real", dataset="sample", split="train", pairs=12)
    first = client.post("/api/judge/state?study=practice", json={"participant": "new"}).json()
    assert (first["stage"], first["unscored"], first["pairs"]) == ("consent", 12, 12)
    assert arrive(client, "practice")["review"] == {"scored": 0, "misses": [], "withheld": 6}
