import shutil
import unicodedata

import pytest

from cirplant_core import CirplantError, Collection, Dialogue, Searcher, Where
from cirplant_core.composers import COMPOSERS
from cirplant_core.encoders.base import WeakMatch
from tests.core.dialogue.test_dialogue import START, ids, kinds
from tests.support.fakes import COLOURS, PLACES, scene

pytestmark = pytest.mark.usefixtures("share_photos")


@pytest.mark.parametrize("composer", COMPOSERS)
def test_a_first_turn_is_the_searcher_s_ranking(photos, composer):
    found = Searcher(photos, composer).search(START, "blue, no snow", k=20)
    assert found == Dialogue(photos, START, composer=composer).say("blue, no snow", k=20)


def test_it_takes_any_reference_and_stores_nothing(photos, folder, home, cli):
    searcher = Searcher(photos)
    assert kinds(searcher.search(None, "green snow", k=3)) == {"green/snow"}
    assert searcher.search(folder / START, "blue") == searcher.search(START, "blue")
    upload = scene(COLOURS["yellow"], PLACES["night"])
    assert kinds(searcher.search(upload, k=3)) == {"yellow/night"}
    assert kinds(searcher.search(START, "blue", k=2, weight=0)) == {"red/sea"}
    cli("search", folder, "--text", "blue")
    assert [path.name for path in home.iterdir()] == ["cache"]


def test_within_and_where_keep_to_their_pictures(photos):
    search, some = Searcher(photos).search, [START, "green/sea-0.png", "blue/snow-0.png"]
    assert ids(search(START, "blue", within=iter(some * 2))) == some[:0:-1]
    assert search(START, "blue", within=[]) == []
    green = Where(folder="green/")
    assert {name[:6] for name in ids(search(START, "blue", k=99, where=green))} == {"green/"}
    assert ids(search(START, "blue", within=some, where=green)) == some[1:2]


@pytest.mark.parametrize(
    "mistake",
    [{"reference": "nothing.png"}, {"within": ["nothing.png"]}, {"k": 0}, {"weight": -1}, {}],
)
def test_a_mistake_is_our_error(photos, mistake):
    with pytest.raises(CirplantError):
        Searcher(photos).search(**mistake)


def test_copies_go_with_the_reference_and_the_rejected_unless_pinned(folder):
    shutil.copy(folder / START, folder / "start copy.png")
    shutil.copy(folder / "blue/sea-0.png", folder / "blue copy.png")
    talk = Dialogue(Collection.open(folder), START, memory=False)
    talk.reject("blue/sea-0.png")
    assert set(talk.collection.ids) - set(ids(talk.say("", k=99))) == {
        *(START, "start copy.png", "blue/sea-0.png", "blue copy.png")
    }
    talk.pin([START, "start copy.png"])
    assert ids(talk.say("")) == ["start copy.png"]


@pytest.mark.parametrize(("stored", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_an_accented_name_is_found_however_it_is_typed(folder, stored, typed):
    on_disk, asked = (unicodedata.normalize(form, "été/café.png") for form in (stored, typed))
    (folder / on_disk).parent.mkdir()
    (folder / START).rename(folder / on_disk)
    photos = Collection.open(folder)
    assert asked in photos
    assert photos.path(asked) == folder / on_disk
    assert Dialogue(photos, asked).reference == photos.subset_around(asked)[0] == on_disk
    for scope in ({"within": [asked]}, {"where": Where(folder=asked.partition("/")[0])}):
        assert ids(Searcher(photos).search(None, "red", **scope)) == [on_disk]


@pytest.mark.usefixtures("folder")
def test_words_that_nothing_matches_get_a_notice(photos):
    photos.encoder.weak_match = WeakMatch(0.45, 0.45)
    talk = Dialogue(photos, START)
    for sentence, expected in (("a submarine", 1), ("blue", 0), ("no submarine", 0), ("", 0)):
        assert len(talk.say(sentence)) == 12
        assert sum("matches “a submarine” well" in each for each in talk.notices) == expected


def test_zeroed_vectors_are_noticed_and_made_again(folder, photos, home, caplog):
    before = Searcher(photos).search(START, "blue", k=99)
    (path,) = home.glob("cache/collections/*/*.f16")
    with path.open("r+b") as file:
        file.seek(1000)
        file.write(bytes(400))
    with pytest.raises(CirplantError, match="zeros"):
        Searcher(photos).search(START, "blue", k=99)
    mended = Collection.open(folder)
    assert 4 <= mended.newly_encoded < 10
    assert "damaged" in caplog.text
    assert Searcher(mended).search(START, "blue", k=99) == before
    assert Collection.open(folder).newly_encoded == 0


def test_a_vector_file_that_was_cut_short_or_deleted_is_made_again(folder, photos, home):
    (path,) = home.glob("cache/collections/*/*.f16")
    path.unlink()
    assert Collection.open(folder).newly_encoded == 36
