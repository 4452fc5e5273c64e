"""Closing and withdrawing say so when a Space built with the study may be going on."""

import pytest

from cirplant_core import Study
from cirplant_core.study import Mirror, copy_design, remember_space
from tests.core.study.test_study import judge


@pytest.fixture
def study(cirr):
    return Study.create("pilot", dataset=cirr, pairs=2, checks=0)


def running_space(study, bucket):
    copy_design(study.folder, bucket.parent / "disk/pilot")
    mirror = Mirror(Study(bucket.parent / "disk/pilot"), str(bucket))
    judge(mirror.study, "visitor")
    mirror.sync()
    return mirror


@pytest.mark.slow
def test_a_space_that_was_only_built_is_reached(study, folder, bucket, tmp_path, cli):
    cli("space", folder, "--out", tmp_path / "o", "--study", "pilot", "--store", bucket)
    space = running_space(study, bucket)
    assert str(bucket) in cli("study", "withdraw", "pilot", "visitor").out
    assert str(bucket) in cli("study", "close", "pilot").out
    space.sync()
    assert (space.study.closed, space.study.report().participants) == (True, [])


@pytest.mark.slow
def test_a_hub_store_is_reached_without_a_push(study, folder, tmp_path, cli, hub):
    cli("space", folder, "--out", tmp_path / "o", "--study", "pilot", "--store", "me/answers")
    hub.failing = 403
    assert "may still be taking people" in cli("study", "close", "pilot", code=1).err
    hub.failing = None
    cli("study", "close", "pilot")
    assert '"closed":true' in repr(hub.repositories["datasets/me/answers"].files)


@pytest.mark.parametrize(
    ("store", "cause"),
    [(None, "has no store"), ("absent", "holds no copy"), ("bucket", "holds no copy")],
)
def test_no_success_is_claimed_for_a_space_out_of_reach(study, bucket, cli, store, cause):
    remember_space(study, bucket.parent / "o", store and str(bucket.parent / store))
    judge(study, "local")
    for command, outcome in [
        (("withdraw", "pilot", "visitor"), "Nothing was deleted"),
        (("withdraw", "pilot", "local"), "Deleted here, but not"),
        (("close", "pilot"), "Closed here, but"),
    ]:
        ran = cli("study", *command, code=1)
        assert not ran.out
        assert all(part in ran.err for part in (outcome, cause, "Results page"))
    assert (study.closed, study.report().participants) == (True, [])
    assert not list(bucket.iterdir())


def test_a_downloaded_bucket_does_not_stand_for_the_space_s(study, bucket, cli):
    remember_space(study, bucket.parent / "o", str(bucket.parent / "mounted-on-the-space"))
    running_space(study, bucket)
    cli("study", "pull", "pilot", "--store", bucket)
    assert "mounted-on-the-space" in cli("study", "close", "pilot", code=1).err


def test_building_again_with_a_store_replaces_the_space_without_one(study, bucket, cli):
    for store in (None, str(bucket)):
        remember_space(study, bucket.parent / "o", store)
    running_space(study, bucket)
    assert "Closed" in cli("study", "close", "pilot").out
