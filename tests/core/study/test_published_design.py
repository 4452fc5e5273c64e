"""The study.json that goes to a Space or a store names no folder of the researcher's machine."""

import json
import os

import pytest

from cirplant_core import Study
from cirplant_core.study import Mirror, StudyRegistry, copy_design, pull_study
from tests.core.study.test_study import judge


@pytest.fixture
def study(cirr):
    return Study.create("pilot", dataset=cirr, pairs=2, checks=0)


def files_naming(path, folder):
    files = [file for file in folder.rglob("*") if file.is_file()]
    assert "study.json" in [file.name for file in files]
    spellings = (os.fsencode(path), json.dumps(str(path))[1:-1].encode())
    return [file for file in files if any(each in file.read_bytes() for each in spellings)]


def test_a_store_gets_no_local_path_and_the_study_at_home_keeps_them(study, cirr, bucket, tmp_path):
    judge(study, "ann")
    Mirror(study, str(bucket)).sync()
    assert not files_naming(tmp_path, bucket)
    pulled = pull_study("pilot", str(bucket)).study
    assert pulled.design.dataset == str(cirr.resolve())
    assert pulled.design.image_folder


def test_a_space_gets_no_local_path_and_can_score_a_composer(study, folder, tmp_path, cli):
    cli("space", folder, "--out", tmp_path / "space", "--study", "pilot", "--store", "/data")
    assert not files_naming(tmp_path, tmp_path / "space/studies")
    hosted = Study(tmp_path / "space/studies/pilot")
    judge(hosted, "ann")
    assert hosted.report(composers=["blend"]).composers["blend"] is not None


def test_a_study_of_the_sample_still_says_so(tmp_path):
    copy_design(Study.create("pilot", dataset="sample", pairs=1).folder, tmp_path / "published")
    assert Study(tmp_path / "published").design.taught_on == "sample"


@pytest.mark.parametrize("has_paths", [True, False])
def test_copies_with_and_without_the_paths_are_one_study(
    study, bucket, tmp_path, monkeypatch, has_paths
):
    """Spaces and stores that earlier versions wrote have the paths."""
    space = tmp_path / "space/pilot"
    copy_design(study.folder, space)
    hosted = Study(space)
    judge(hosted, "ann")
    Mirror(hosted, str(bucket)).sync()
    if has_paths:
        for published in (space, bucket / "pilot"):
            (published / "study.json").write_text(study.design.model_dump_json())

    assert StudyRegistry().take_in(str(space)).design == study.design
    assert pull_study("pilot", str(bucket)).study.report().judgments == 2
    monkeypatch.setenv("CIRPLANT_HOME", str(tmp_path / "elsewhere"))
    pulled = pull_study("pilot", str(bucket)).study
    assert pulled.report().judgments == 2
    assert pulled.design.without_local_paths() == study.design.without_local_paths()
