"""Where a collection's CIRPLANT is kept, and what else it serves for."""

import json
import shutil

import pytest

from cirplant_core import Collection, Study
from cirplant_core.study import copy_design
from cirplant_core.training import teaching

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("short_course")]


def test_it_outlives_the_cache(photos, home):
    teaching.teach(photos)
    photos.close()
    shutil.rmtree(home / "cache")
    assert teaching.is_trained(Collection.open(photos.location))


@pytest.mark.parametrize("table_is", ["beside", "below", "naming it", "elsewhere"])
def test_it_serves_for_pairs_and_studies_of_its_folder(photos, folder, tmp_path, cli, table_is):
    table = {"beside": folder, "below": folder / "red"}.get(table_is, tmp_path) / "pairs.csv"
    start = "" if table_is == "below" else "red/"
    named = folder if table_is == "naming it" else ""
    rows = [f"{start}sea-{n}.png,at night,{start}night-{n}.png,{named}" for n in range(2)]
    table.write_text("\n".join(["reference,sentence,target,folder", *rows]))
    images = ["--images", folder] if table_is == "elsewhere" else []
    evaluate = ["evaluate", table, *images, "--composer", "cirplant", "--json"]
    assert "must be trained first" in cli(*evaluate, code=1).err
    teaching.teach(photos)
    assert json.loads(cli(*evaluate).out)["pairs"] == 2
    if not images:
        searched = cli("search", table, "--text", "red", "--composer", "cirplant")
        assert "trained on these pictures first" not in searched.err
    cli("study", "create", "pilot", "--dataset", table, *images, "--checks", 0)
    table.unlink()
    study = Study.open("pilot")
    trial = study.next_trial("ann")
    study.record("ann", trial.pair_id, trial.candidates[0])
    report = json.loads(cli("study", "report", "pilot", "--composer", "cirplant", "--json").out)
    assert list(report["composers"].values()) in ([0], [100])
    copy_design(study.folder, tmp_path / "published")
    assert Study(tmp_path / "published").design.image_folder is None
