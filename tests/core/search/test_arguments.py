"""A subfolder however it is named, and a count of results that is no count."""

import numpy as np
import pytest

from cirplant_core import CirplantError, Collection, Dialogue, Searcher, Where
from cirplant_core.search import child_folders
from tests.support.library import put

pytestmark = pytest.mark.usefixtures("share_photos")

START = "blue/sea-0.png"


def folders_found(photos, folder):
    hits = Searcher(photos).search(None, "sea", k=99, where=Where(folder=folder))
    return {hit.id.rpartition("/")[0] for hit in hits}


@pytest.mark.parametrize(
    "typed", ["red", "./red", "/red/", "blue/../red", "{}/red", "~/photos/red", "photos/red"]
)
def test_a_subfolder_is_found_however_its_path_is_written(photos, folder, monkeypatch, typed):
    monkeypatch.setenv("HOME", str(folder.parent))
    monkeypatch.chdir(folder.parent)
    assert folders_found(photos, typed.format(folder)) == {"red"}


def test_the_collection_s_own_folder_admits_everything(photos, folder):
    assert [len(folders_found(photos, each)) for each in (folder, ".", "/", None)] == [4] * 4


@pytest.mark.parametrize("typed", ["rde", "Red", "./redd", "{}/rde"])
def test_a_slip_is_refused_with_the_likely_folder(photos, folder, typed):
    with pytest.raises(CirplantError, match="Did you mean 'red'"):
        folders_found(photos, typed.format(folder))


def test_a_folder_outside_the_collection_is_refused(photos, tmp_path):
    with pytest.raises(CirplantError, match="outside the collection"):
        folders_found(photos, tmp_path)


@pytest.mark.parametrize("typed", ["reds", "2019/summer"])
def test_an_empty_or_quite_unknown_folder_gives_nothing_and_says_so(photos, folder, caplog, typed):
    (folder / "reds").mkdir()
    assert folders_found(photos, typed) == set()
    assert "No picture is in a subfolder" in caplog.text


def test_with_several_folders_a_path_works_and_a_bare_name_is_completed(folder, tmp_path):
    (tmp_path / "more").mkdir()
    (folder / "blue").rename(tmp_path / "more/blue")
    photos = Collection.open([folder, tmp_path / "more"])
    assert folders_found(photos, tmp_path / "more") == {"more/blue"}
    assert folders_found(photos, folder / "red") == {"photos/red"}
    with pytest.raises(CirplantError, match="Did you mean 'photos/red'"):
        folders_found(photos, "red")


@pytest.mark.parametrize("k", ["5", 2.0, None, True, [3], 0])
def test_a_wrong_k_is_our_error_and_changes_nothing(photos, k):
    talk = Dialogue(photos, START)
    talk.say("red")
    before = talk.export()
    calls = [talk.more, talk.shown, talk.suggestions, talk.decline]
    calls += [lambda k: talk.say("green", k), lambda k: Searcher(photos).search(START, k=k)]
    for call in calls:
        with pytest.raises(CirplantError, match="k is"):
            call(k)
    assert Dialogue.resume(photos, talk.id).export() == before


def test_numpy_s_integers_are_counts(photos):
    k = np.int64(3)
    assert len(Searcher(photos).search(START, k=k)) == len(Dialogue(photos).say("red", k)) == 3


def test_every_subfolder_is_listed_however_many_there_are(tmp_path):
    jpeg = put(tmp_path / "one.jpg").read_bytes()
    names = [f"{number:03}" for number in range(210)]
    for name in names:
        (tmp_path / "many" / name).mkdir(parents=True)
        (tmp_path / "many" / name / "a.jpg").write_bytes(jpeg)
    with Collection.open(tmp_path / "many") as photos:
        assert child_folders(photos, "") == names
