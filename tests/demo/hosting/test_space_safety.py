"""Building, pushing and withdrawing destroy nothing that cirplant did not make."""

import sys

import pytest
from huggingface_hub import HfApi

from cirplant_core import Study
from cirplant_core.study import StudyRegistry
from tests.core.study.test_study import judge
from tests.demo.hosting.test_space import settings_of
from tests.demo.hosting.test_space_push import ever_held, on_the_hub, push, study  # noqa: F401
from tests.support.hub import Repository

pytestmark = pytest.mark.slow
# ruff: noqa: F811


def upload_own_work(repository, kind, name):
    HfApi().create_repo(
        repository,
        repo_type=kind,
        private=True,
        exist_ok=True,
        **({"space_sdk": "gradio", "space_hardware": "zero-a10g"} if kind == "space" else {}),
    )
    HfApi().upload_file(
        path_or_fileobj=b"mine", path_in_repo=name, repo_id=repository, repo_type=kind
    )


@pytest.mark.parametrize(
    ("flags", "message"), [([], "Add --store"), (["--store", "./answers"], "on this machine")]
)
def test_a_study_is_not_pushed_without_a_place_for_its_answers(push, hub, study, flags, message):
    assert message in push("--study", "pilot", "--yes", *flags, code=1).err
    assert not hub.repositories


def test_a_relative_store_stays_outside_the_build(cli, folder, study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = ("space", folder, "--out", "o", "--study", "pilot", "--store")
    cli(*command, "./answers")
    assert settings_of(tmp_path / "o")["CIRPLANT_STORE"] == str(tmp_path / "answers")
    assert "--store is inside" in cli(*command, "./o/answers", code=1).err


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("answers/pilot/progress-1-000.json", "holds a study's answers"),
        ("studies/pilot/progress.sqlite", "holds a study's answers"),
        ("pilot.csv", "no build made: pilot.csv"),
    ],
)
def test_building_again_deletes_no_answers(cli, folder, tmp_path, name, message):
    cli("space", folder, "--out", out := tmp_path / "o")
    (out / name).parent.mkdir(parents=True, exist_ok=True)
    (out / name).write_text("answers")
    assert message in cli("space", folder, "--out", out, code=1).err
    assert (out / name).read_text() == "answers"


def test_a_closed_study_stays_closed_on_its_space(cli, folder, study, tmp_path, monkeypatch):
    study.close()
    cli("space", folder, "--out", tmp_path / "o", "--study", "pilot", "--store", "/data")
    monkeypatch.setenv("CIRPLANT_HOME", str(tmp_path / "disk"))
    assert StudyRegistry().take_in(settings_of(tmp_path / "o")["CIRPLANT_STUDY"]).closed


@pytest.mark.parametrize("pushed_before", [False, True])
def test_other_work_in_a_space_is_replaced_only_with_a_yes(push, hub, pushed_before):
    if pushed_before:
        push()
    upload_own_work("me/app", "space", "thesis.tex")
    space = hub.repositories["spaces/me/app"]
    before = repr(space)
    assert "add --yes" in push(code=1).err
    assert repr(space) == before
    push("--yes")
    assert "thesis.tex" not in ever_held(space)
    push()


def test_a_terminal_is_asked_and_told_what_is_at_stake(push, hub, monkeypatch):
    template = hub.repositories["spaces/me/app"] = Repository(True, [{"app.py": b"a template"}])
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(sys.stdin, "readline", lambda *_: "n\n", raising=False)
    assert "holds work that cirplant did not upload" in push(code=1).err
    assert template.history == [{"app.py": b"a template"}]


def test_other_work_in_the_private_dataset_is_replaced_only_with_a_yes(push, hub):
    upload_own_work("me/data", "dataset", "collection/mine.jpg")
    assert "collection/ in the dataset" in push("--private-data", "me/data", code=1).err
    assert set(hub.repositories["datasets/me/data"].files) == {"collection/mine.jpg"}


def test_a_withdrawal_erases_a_shared_history_only_when_told_to(cli, hub, study):
    judge(study, "remorseful")
    upload_own_work("me/answers", "dataset", "thesis.tex")
    cli("study", "close", "pilot", "--store", "me/answers")
    store = hub.repositories["datasets/me/answers"]
    command = ("study", "withdraw", "pilot", "remorseful", "--store", "me/answers")
    assert "--erase-history" in cli(*command, code=1).err
    assert "remorseful" not in repr(store.files)
    assert store.history[1] == {"thesis.tex": b"mine"}
    cli(*command, "--erase-history")
    assert "remorseful" not in repr(store.history)
    assert store.files["thesis.tex"] == b"mine"
    assert not Study.open("pilot").ledger.answers()
