import os
import shutil
import threading
from pathlib import Path

import pytest

from cirplant_core import CirplantError, Study
from cirplant_core.study import Mirror, copy_design
from cirplant_core.study.stores import FolderStore
from tests.core.study.test_study import judge
from tests.support.postgres import on_both_databases
from tests.support.servers import until


@pytest.fixture
def study(cirr):
    return Study.create("pilot", dataset=cirr, pairs=6, judges=2, checks=0)


@pytest.fixture
def after_a_wipe(study, tmp_path_factory):
    def start():
        copy_design(study.folder, folder := tmp_path_factory.mktemp("disk") / "pilot")
        return Study(folder)

    return start


def held(bucket):
    return {path.name: path.read_bytes() for path in bucket.glob("pilot/*")}


@on_both_databases
def test_answers_and_places_survive_a_wipe(study, bucket, after_a_wipe):
    judge(study, "done")
    midway = study.next_trial("midway")
    Mirror(study, str(bucket)).sync()
    before = held(bucket)
    fresh = after_a_wipe()
    Mirror(fresh, str(bucket)).sync()
    assert sorted(held(bucket).values()) == sorted(before.values())
    assert fresh.report() == study.report()
    assert fresh.next_trial("midway") == midway


def test_a_mount_is_asked_only_to_create_read_and_delete(study, bucket, monkeypatch):
    opened = []

    def watch(path, mode="r", *rest, real=Path.open, **options):
        opened.append((mode, path.exists()))
        return real(path, mode, *rest, **options)

    mirror = Mirror(study, str(bucket))
    monkeypatch.setattr(Path, "open", watch)
    for name in ("rename", "replace", "link", "truncate"):
        monkeypatch.setattr(os, name, None)
    for person in "ab":
        judge(study, person)
        mirror.sync()
    assert set(opened) == {("wb", False), ("rb", True)}
    assert len(held(bucket)) == 2


def test_a_failed_restore_overwrites_nothing_and_both_sides_merge_later(
    study, bucket, after_a_wipe, monkeypatch
):
    judge(study, "a")
    judge(study, "b")
    Mirror(study, str(bucket)).sync()
    before = held(bucket)
    fresh = after_a_wipe()
    mirror = Mirror(fresh, str(bucket))
    judge(fresh, "meanwhile")
    with monkeypatch.context() as patch:
        patch.setattr(FolderStore, "read", lambda *_: (bucket / "absent").read_bytes())
        mirror.start()
        mirror.stop()
    assert "has not been restored" in mirror.warning
    assert held(bucket) == before
    mirror.sync()
    assert (fresh.report().judgments, fresh.report().surplus) == (12, 6)


@pytest.mark.parametrize("stopped_before", [False, True])
def test_stopping_copies_the_last_answers_and_leaves_no_thread(
    study, bucket, after_a_wipe, stopped_before
):
    threads_before = set(threading.enumerate())
    mirror = Mirror(study, str(bucket))
    mirror.start()
    if stopped_before:
        mirror.stop()
    judge(study, "last")
    mirror.stop()
    until(lambda: set(threading.enumerate()) <= threads_before)
    restored = after_a_wipe()
    Mirror(restored, str(bucket)).sync()
    assert restored.report().judgments == 6


def test_a_file_cut_short_by_a_hard_stop_loses_only_itself(study, bucket, after_a_wipe):
    judge(study, "a")
    Mirror(study, str(bucket)).sync()
    (bucket / "pilot/progress-9-cut.json").write_text('{"format":1,"ui')
    mirror = Mirror(after_a_wipe(), str(bucket))
    mirror.sync()
    assert mirror.study.report().judgments == 6
    assert "cut short" in mirror.warning


def test_a_withdrawal_at_home_reaches_a_running_copy_and_survives_a_restore(
    study, bucket, after_a_wipe, cli
):
    hosted = after_a_wipe()
    mirror = Mirror(hosted, str(bucket))
    judge(hosted, "remorseful")
    judge(hosted, "other")
    mirror.sync()
    stale = held(bucket)
    cli("study", "withdraw", "pilot", "remorseful", "--store", bucket)
    for name, content in stale.items():
        (bucket / "pilot" / name).write_bytes(content)
    mirror.sync()
    assert not any(b"remorseful" in content for content in held(bucket).values())
    assert [each.id for each in hosted.report().participants] == ["other"]


def test_another_study_s_copy_and_an_unmounted_bucket_are_refused(study, bucket, cirr):
    Mirror(study, str(bucket)).sync()
    before = held(bucket)
    shutil.rmtree(study.folder)
    namesake = Study.create("pilot", dataset=cirr, pairs=2)
    with pytest.raises(CirplantError, match="another study"):
        Mirror(namesake, str(bucket)).sync()
    assert held(bucket) == before
    with pytest.raises(CirplantError, match="Mount"):
        Mirror(namesake, str(bucket / "not-mounted")).sync()


@pytest.mark.slow
def test_on_the_hub_a_withdrawal_erases_the_history_and_pull_brings_the_rest(
    study, hub, cli, tmp_path, monkeypatch
):
    judge(study, "remorseful")
    judge(study, "other")
    cli("study", "close", "pilot", "--store", "me/answers")
    copy = hub.repositories["datasets/me/answers"]
    assert copy.private
    assert "remorseful" in repr(copy.history)
    withdraw = ("study", "withdraw", "pilot", "remorseful", "--store", "me/answers")
    hub.failing = 403
    assert "run this again" in cli(*withdraw, code=1).err
    hub.failing = None
    cli(*withdraw)
    assert "remorseful" not in repr(copy.history)
    monkeypatch.setenv("CIRPLANT_HOME", str(tmp_path / "elsewhere"))
    assert "6 judgments" in cli("study", "pull", "pilot", "--store", "me/answers").out
    copy.private = False
    assert "is public" in cli("study", "pull", "pilot", code=1).err
