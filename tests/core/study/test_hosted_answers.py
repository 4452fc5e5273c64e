"""A hosted study takes answers only while it keeps them, and gives its code only once it has."""

import pytest
from fastapi.testclient import TestClient

from cirplant_core import Study
from cirplant_core.study import Mirror, StudyRegistry, remember_space
from cirplant_core.study.stores import FolderStore
from demo.web.app import pages
from demo.web.studies import Studies
from tests.core.study.test_replicas import running_space
from tests.core.study.test_study import judge
from tests.support.servers import until


@pytest.fixture
def study(cirr):
    return Study.create("pilot", dataset=cirr, pairs=3, judges=1, checks=0, completion_code="C0DE")


@pytest.fixture
def studies(study):
    studies = Studies(StudyRegistry(), default="pilot", secret="s", disk_is_wiped=True)
    yield studies
    if studies.mirror:
        studies.mirror.stop()


@pytest.fixture
def client(studies):
    return TestClient(pages(None, studies), headers={"x-secret": "s"})


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr(FolderStore, "usual_seconds", 0.1)
    monkeypatch.setattr(FolderStore, "least_seconds", 0.05)


def arrive(client, participant="ann"):
    arrival = {"participant": participant, "consent": True}
    return client.post("/api/judge/state", json=arrival).json()


def answer(client, state):
    return client.post("/api/judge/answer", json={"token": state["token"], "position": 1})


def test_a_space_with_no_store_gives_no_trial_and_takes_no_answer(study, client):
    assert (arrive(client)["stage"], study.ledger.participants()) == ("paused", [])
    assert answer(client, {"token": study.next_trial("bo").token}).status_code == 503
    assert not study.ledger.answers()
    assert "must set CIRPLANT_STORE" in client.get("/api/results").json()["warning"]


@pytest.mark.parametrize("disk_is_wiped", [True, False])
def test_no_trial_goes_out_until_the_store_has_taken_a_copy(
    study, studies, client, bucket, monkeypatch, quick_retries, disk_is_wiped
):
    def read_only(*arguments):
        raise PermissionError

    Mirror(study, str(bucket)).sync()  # So the store is up to date, and can be read.
    studies.mirror = Mirror(study, str(bucket))
    studies.disk_is_wiped = disk_is_wiped
    with monkeypatch.context() as patch:
        patch.setattr(FolderStore, "replace", read_only)
        studies.mirror.start()
        assert (arrive(client)["stage"], study.ledger.participants()) == ("paused", [])
    until(lambda: arrive(client)["stage"] == "trial")


def test_a_space_pauses_while_its_store_is_away(study, studies, client, bucket, quick_retries):
    studies.mirror = Mirror(study, str(bucket))
    studies.mirror.start()
    state = arrive(client)
    away = bucket.rename(bucket.with_name("away"))
    studies.mirror.hurry()
    until(lambda: arrive(client)["stage"] == "paused")
    assert (answer(client, state).status_code, study.ledger.answers()) == (503, [])
    away.rename(bucket)
    until(lambda: answer(client, state).status_code == 200)
    assert len(study.ledger.answers()) == 1


def test_the_code_waits_for_the_last_answer_to_be_copied(study, studies, client, bucket):
    studies.mirror = Mirror(study, str(bucket))
    for _ in range(3):
        studies.mirror.sync()
        state = answer(client, arrive(client)).json()
    assert (state["stage"], "C0DE" in repr([state, arrive(client)])) == ("saving", False)
    studies.mirror.sync()
    assert arrive(client)["code"] == "C0DE"


@pytest.mark.slow
def test_a_kill_just_after_the_code_loses_nothing(study, hub, serve, cli, tmp_path):
    space = hub.env | {"SPACE_ID": "me/app", "CIRPLANT_HOME": str(tmp_path / "disk")}
    space |= {"CIRPLANT_STUDY": str(study.folder), "CIRPLANT_STORE": "me/answers"}
    hub.failing = 401  # The token was forgotten.
    server = serve("serve", study.folder / "images", env=space)
    assert arrive(server.http)["stage"] == "paused"
    hub.failing = None
    until(lambda: arrive(server.http)["stage"] == "trial")
    for _ in range(3):
        answer(server.http, arrive(server.http))
    until(lambda: "code" in arrive(server.http))
    server.kill()
    assert "3 judgments" in cli("study", "pull", "pilot", "--store", "me/answers").out


def test_nobody_gets_the_code_for_no_answers(study, studies, client):
    studies.disk_is_wiped = False
    judge(study, "first")
    full = arrive(client)
    study.close()
    assert (full["stage"], arrive(client)["stage"]) == ("full", "closed")
    assert "C0DE" not in repr([full, arrive(client)])


def test_pull_knows_the_store_of_a_built_space(study, bucket, cli):
    remember_space(study, bucket.parent / "o", str(bucket))
    running_space(study, bucket)
    assert "3 judgments" in cli("study", "pull", "pilot").out


def test_a_store_named_by_a_relative_path_is_found_from_elsewhere(study, bucket, cli, monkeypatch):
    running_space(study, bucket)
    monkeypatch.chdir(bucket.parent)
    cli("study", "pull", "pilot", "--store", "./bucket")
    monkeypatch.chdir(study.folder)
    assert str(bucket) in cli("study", "close", "pilot").out


def test_a_pulled_study_says_where_its_images_can_be_had(study, bucket, cli, monkeypatch):
    running_space(study, bucket)
    monkeypatch.setenv("CIRPLANT_HOME", str(bucket.parent / "elsewhere"))
    cli("study", "pull", "pilot", "--store", bucket)
    said = cli("study", "report", "pilot", "--composer", "blend", code=1).err
    assert ("Copy that folder" in said, "--images" in said) == (True, False)
