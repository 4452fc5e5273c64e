"""A study's files: those of an earlier release, and those that a hard stop leaves behind."""

import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import asdict

import pytest

from cirplant_core import CirplantError, Study
from cirplant_core.storage.database import checkpoint_all
from cirplant_core.study import Mirror, export_answers, pull_study
from tests.core.study.test_study import judge
from tests.support.postgres import on_both_databases
from tests.support.servers import ROOT


@pytest.fixture
def expected(tmp_path):
    """Unpacks the home and the bucket that release 044fb5d wrote."""
    with zipfile.ZipFile(ROOT / "tests/fixtures/home-v1.zip") as archive:
        archive.extractall(tmp_path)
    return json.loads((tmp_path / "answers.json").read_text())["study"]


def assert_whole(study, expected):
    # That release gave two subsets without a right answer the interval 0 to 0.
    interval = [0, pytest.approx(84.19, abs=0.01)]
    today = {"interval": interval, "interval_after_exclusions": interval}
    today["alpha"] = pytest.approx(expected["report"]["alpha"])
    found = json.loads(json.dumps(asdict(study.report()), default=dict))
    assert found == expected["report"] | today
    assert export_answers(study, "csv").decode() == expected["csv"]
    assert asdict(study.next_trial("midway")) == expected["held"]
    with pytest.raises(CirplantError, match="withdrawn"):
        study.next_trial("gone")


def test_an_earlier_release_s_study_opens_whole(expected):
    assert_whole(Study.open("pilot"), expected)


@on_both_databases
def test_an_earlier_release_s_snapshots_merge_and_are_what_we_would_write(expected, home, tmp_path):
    shutil.rmtree(home)
    study = pull_study("pilot", str(tmp_path / "bucket")).study
    (stored,) = tmp_path.glob("bucket/pilot/progress-*")
    assert [each.model_dump_json() for each in study.ledger.snapshots()] == [stored.read_text()]
    Mirror(study, str(tmp_path / "bucket")).sync()
    assert_whole(study, expected)


@pytest.fixture
def study(cirr):
    return Study.create("pilot", dataset=cirr, pairs=6, judges=30, checks=0)


def emptied_copy(study):
    """The files as a kill leaves them, but with nothing in the main one."""
    folder = shutil.copytree(study.folder, study.folder.with_name("copy"))
    (folder / "progress.sqlite").write_bytes(b"")
    return folder


@pytest.mark.parametrize("people", [1, pytest.param(8, marks=pytest.mark.slow)])
def test_an_emptied_file_is_refused_and_its_log_kept_and_recovered(study, cli, people):
    for person in range(people):
        judge(study, f"p{person}")
    folder = emptied_copy(study)
    log = (folder / "progress.sqlite-wal").read_bytes()
    assert "progress.recovered.sqlite" in cli("study", "report", "copy", code=1).err
    assert (folder / "progress.sqlite-wal").read_bytes() == log
    (folder / "progress.sqlite-wal").unlink()
    (folder / "progress.recovered.sqlite").replace(folder / "progress.sqlite")
    assert Study.open("copy").report() == study.report()
    assert study.report().judgments == 6 * people


@pytest.mark.slow
def test_a_log_that_is_not_enough_is_kept_and_not_called_a_recovery(study):
    for person in range(8):
        judge(study, f"p{person}")
    checkpoint_all()
    study.next_trial("last")
    folder = emptied_copy(study)
    with pytest.raises(CirplantError, match="was kept"):
        Study.open("copy")
    assert (folder / "progress.sqlite-wal").stat().st_size
    assert not (folder / "progress.recovered.sqlite").exists()


def test_after_a_checkpoint_a_backup_of_the_main_file_holds_every_answer(study, tmp_path):
    def answers_in_backup(name):
        backup = shutil.copyfile(study.folder / "progress.sqlite", tmp_path / name)
        with closing(sqlite3.connect(backup)) as connection:
            return connection.execute("SELECT count(answered) FROM trials").fetchone()[0]

    judge(study, "p")
    assert answers_in_backup("before") == 0
    checkpoint_all()
    assert answers_in_backup("after") == 6
