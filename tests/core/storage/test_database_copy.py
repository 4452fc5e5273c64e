"""cirplant database copy, in and out."""

import json
import shutil
import sqlite3
import zipfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from cirplant_core import CirplantError, Collection, Dialogue, Study
from cirplant_core.dialogue.shortlist import Shortlist
from cirplant_core.dialogue.store import Visitor, dialogue_store
from cirplant_core.errors import DatabaseUnavailable
from cirplant_core.storage.database import Database
from cirplant_core.study import remember_space
from demo.web.secret import researcher_secret
from tests.core.study.test_storage import assert_whole
from tests.core.study.test_study import judge
from tests.support.servers import ROOT

pytestmark = pytest.mark.slow
START = "red/sea-0.png"
OWNER = Visitor("")


@pytest.fixture
def at_home(database, monkeypatch):
    """Outside it, the database is in use."""

    @contextmanager
    def without_the_database():
        with monkeypatch.context() as patch:
            patch.delenv("CIRPLANT_DATABASE_URL")
            yield

    return without_the_database


def sentences(photos, id):
    return [turn["sentence"] for turn in Dialogue.resume(photos, id).export()["turns"]]


def test_an_earlier_release_s_home_goes_in_and_comes_out_whole(at_home, cli, tmp_path, monkeypatch):
    zipfile.ZipFile(ROOT / "tests/fixtures/home-v1.zip").extractall(tmp_path)
    then = json.loads((tmp_path / "answers.json").read_text())
    photos = Collection.open("sample", split="val")

    def kept():
        study = Study.open("pilot")
        assert_whole(study, then["study"])
        for before in then["dialogues"].values():
            assert Dialogue.resume(photos, before["id"]).export() == before["export"]
        uploaded = Dialogue.resume(photos, then["dialogues"]["uploaded"]["id"])
        return (
            uploaded.upload(uploaded.history.steps[0].reference.hash),
            [study.image(name).read_bytes() for name in study.design.images],
            [pair.text for pair in dialogue_store().pairs(OWNER)],
            Shortlist(photos, OWNER).listing().ids,
            researcher_secret(),
        )

    with at_home():
        for name in (photos.ids[5], photos.ids[2]):
            Shortlist(photos, OWNER).add(name)
        original = kept()
    with pytest.raises(CirplantError, match="cirplant database copy in"):
        Study.open("pilot")
    counts = [line.split()[-1] for line in cli("database", "copy", "in").out.splitlines()[1:]]
    assert counts[:4] == ["3", "2", "2", "1"]
    assert "Nothing new" in cli("database", "copy", "in").out

    monkeypatch.setenv("CIRPLANT_HOME", str(tmp_path / "empty"))
    assert kept() == original
    assert [
        line.split()[-1] for line in cli("database", "copy", "out").out.splitlines()[1:]
    ] == counts
    assert "Nothing new" in cli("database", "copy", "out").out
    with at_home():
        assert kept() == original


def test_what_each_side_did_meanwhile_is_kept(at_home, cli, photos, cirr):
    with at_home():
        grows = Dialogue(photos, START).id
        forks = Dialogue(photos, START).id
        own = Study.create("pilot", dataset=cirr, pairs=3, judges=2, checks=0)
        judge(own, "remorseful")
    cli("database", "copy", "in")
    with at_home():
        Dialogue.resume(photos, forks).say("green")
        judge(own, "at home")
    for id in (grows, forks):
        Dialogue.resume(photos, id).say("blue")
    shared = Study.open("pilot")
    shared.withdraw("remorseful")
    judge(shared, "hosted")
    shared.close()

    branch = cli("database", "copy", "in").err.partition("See also ")[2].partition(".")[0]
    assert [sentences(photos, id) for id in (grows, forks, branch)] == [["blue"]] * 2 + [["green"]]
    assert "Nothing new" in cli("database", "copy", "in").out
    cli("database", "copy", "out")
    with at_home():
        assert [sentences(photos, id) for id in (grows, forks)] == [["blue"], ["green"]]
    assert [each.id for each in own.report().participants] == ["at home", "hosted"]
    assert (own.report(), own.closed) == (shared.report(), True)


def test_what_cannot_be_copied_is_named_and_stops_nothing_else(at_home, cli, photos, cirr, home):
    with at_home():
        broken = Dialogue(photos, START).id
        sound = Dialogue(photos, START).id
        for name in ("namesake", "sound"):
            judge(Study.create(name, dataset=cirr, pairs=2), "p")
    shutil.copytree(home / "studies/sound", home / "studies/damaged")
    (home / "studies/damaged/study.json").write_text("{")
    with closing(sqlite3.connect(home / "dialogues.sqlite")) as file, file:
        file.execute("UPDATE entries SET entry = x'ff00' WHERE dialogue = ?", [broken])
    other = Study.create("namesake", dataset=cirr, pairs=1)
    said = cli("database", "copy", "in", code=1).err
    assert all(name in said for name in (broken, "'namesake'", "'damaged'"))
    assert (other.report().judgments, Study.open("sound").report().judgments) == (0, 2)
    assert Dialogue.resume(photos, sound).say("blue")


def test_a_copy_that_is_cut_short_leaves_no_half_study_and_goes_on(
    at_home, postgres, cli, cirr, monkeypatch
):
    with at_home():
        own = Study.create("pilot", dataset=cirr, pairs=6)
    real_rows = Database.rows

    def stop_once_some_files_are_stored(self, query):
        rows = real_rows(self, query)
        if rows and "FROM files" in str(query):
            postgres.stop()
        return rows

    with monkeypatch.context() as patch:
        patch.setattr(Database, "rows", stop_once_some_files_are_stored)
        assert "not answering" in cli("database", "copy", "in", code=1).err
    with pytest.raises(DatabaseUnavailable):
        Study.open("pilot")
    postgres.start()
    with pytest.raises(CirplantError, match="not in the database"):
        Study.open("pilot")
    cli("database", "copy", "in")
    for name in own.design.images:
        assert Study.open("pilot").image(name).read_bytes() == own.image(name).read_bytes()


def test_a_space_with_no_store_is_out_of_reach_until_built_for_the_database(at_home, cli, cirr):
    with at_home():
        remember_space(Study.create("pilot", dataset=cirr, pairs=1), Path("space"), None)
    cli("database", "copy", "in")
    assert "has no store" in cli("study", "close", "pilot", code=1).err
    remember_space(Study.open("pilot"), Path("space"), None)
    assert cli("study", "close", "pilot").out == "Closed pilot in the database.\n"


def test_it_asks_for_a_database_and_a_home(at_home, cli):
    assert "Set CIRPLANT_HOME" in cli("database", "copy", "in", code=1).err
    with at_home():
        assert "Set CIRPLANT_DATABASE_URL" in cli("database", "copy", "out", code=1).err
