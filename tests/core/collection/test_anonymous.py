"""A collection under ids that say nothing is still the same collection."""

import inspect
import shutil

import numpy as np
import pytest

from cirplant_core import CirplantError, Collection, Dialogue, Searcher
from cirplant_core.collection.anonymous import AnonymousCollection, anonymous_view
from cirplant_core.composers import open_composer
from cirplant_core.dialogue.shortlist import Shortlist
from cirplant_core.dialogue.store import Visitor
from cirplant_core.dialogue.written_pairs import WrittenPairs
from cirplant_core.training.learning import learn
from tests.support.pictures import photo, save

START = "red/sea-0.png"


def assert_ranks_alike(photos, view, composer=None):
    named = Dialogue(photos, START, composer=composer, dates_and_places=False).say("blue")
    talk = Dialogue(view, photos.hash_of(START), composer=composer, dates_and_places=False)
    hits = talk.say("blue")
    assert [hit.id for hit in hits] == [photos.hash_of(hit.id) for hit in named]
    assert [hit.score for hit in hits] == pytest.approx([hit.score for hit in named], abs=1e-3)
    return talk


def test_ids_are_hashes_in_their_own_order_and_copies_count_once(folder):
    shutil.copy(folder / START, folder / "copy.png")
    photos = Collection.open(folder)
    view = anonymous_view(photos)
    assert view.ids == sorted({photos.hash_of(name) for name in photos.ids})
    assert (len(photos), len(view)) == (37, 36)
    assert view.unchanged_bytes(photos.hash_of(START)) == (folder / START).read_bytes()


def test_datasets_keep_their_ids(cirr):
    dataset = Collection.open(cirr)
    assert anonymous_view(dataset) is dataset


def test_a_real_name_is_answered_just_as_a_wrong_guess_is(photos):
    view = anonymous_view(photos)
    for name in (START, "red/nothing.png", "", "\ud800"):
        assert (name in view, view.resolve(name)) == (False, None)
        with pytest.raises(CirplantError, match="is not an image of Photos"):
            view.thumbnail(name)
    assert view.resolve_folder("red") == view.resolve_folder("mauve")


def test_it_ranks_as_the_real_one_does_whatever_the_features(photos, tmp_path):
    view = anonymous_view(photos)
    assert_ranks_alike(photos, view)
    assert_ranks_alike(photos, view, open_composer("blend", features="fake-other"))
    features = np.random.default_rng(0).random((len(photos), 9))
    np.savez(tmp_path / "f.npz", names=photos.ids, features=features)
    assert_ranks_alike(photos, view, open_composer("image-only", features=tmp_path / "f.npz"))


def test_it_has_the_closer_look_and_gives_it_to_new_pictures(photos):
    view = anonymous_view(photos)
    photos.closer_look.record()
    photos.closer_look.take(photos.ids[:30])
    assert "30 of 36 pictures" in assert_ranks_alike(photos, view).notices[0]
    learn(photos)
    assert assert_ranks_alike(photos, view).notices == []
    save(photos.root / "new.jpg", photo(1))
    photos.refresh()
    Searcher(view).features()
    assert "new.jpg" in photos.closer_look.index(photos.index)


def test_an_id_follows_its_picture_until_that_is_deleted(tmp_path):
    for number in range(3):
        save(tmp_path / f"p/{number}.jpg", photo(number))
    photos = Collection.open(tmp_path / "p")
    view = anonymous_view(photos)
    moved, edited, deleted = map(photos.hash_of, photos.ids)
    assert len(view) == 3
    (photos.root / "0.jpg").rename(photos.root / "moved.jpg")
    photo(1).save(photos.root / "1.jpg", quality=70)
    (photos.root / "2.jpg").unlink()
    photos.refresh()
    assert photos.hash_of("1.jpg") != edited
    assert view.ids == sorted([moved, photos.hash_of("1.jpg")])
    assert view.path(moved).name == "moved.jpg"
    assert view.entry(edited).id == photos.hash_of("1.jpg")
    assert view.resolve(deleted) is None


def test_a_copy_at_hand_stands_in_for_one_whose_drive_is_away(tmp_path):
    for name, number in (("a/both", 0), ("a/away", 1), ("b/both", 0)):
        save(tmp_path / f"{name}.jpg", photo(number))
    photos = Collection.open([tmp_path / "a", tmp_path / "b"])
    (tmp_path / "a").rename(tmp_path / "unplugged")
    photos.refresh()
    view = anonymous_view(photos)
    assert view.is_offline(photos.hash_of("a/away.jpg"))
    assert view.unchanged_bytes(photos.hash_of("a/both.jpg"))
    assert [folder.name for folder in view.offline] == ["A folder"]


@pytest.mark.parametrize("stored_anonymously", [False, True])
def test_what_was_stored_under_one_kind_of_id_opens_under_the_other(photos, stored_anonymously):
    named = photos, photos.ids[:6]
    hashed = anonymous_view(photos), list(map(photos.hash_of, photos.ids[:6]))
    (writer, then), (reader, now) = (hashed, named) if stored_anonymously else (named, hashed)
    owner = Visitor("")
    talk = Dialogue(writer, then[0], dates_and_places=False)
    talk.pin(then)
    Shortlist(writer, owner).add(then[1])
    WrittenPairs(writer, owner, lambda pair: False).add(then, then[0], then[2], "at night")

    resumed = Dialogue.resume(reader, talk.id)
    assert (resumed.reference, resumed.pinned) == (now[0], now)
    assert Shortlist(reader, owner).listing().ids == [now[1]]
    (pair,) = WrittenPairs(reader, owner, lambda pair: False).listing().pairs
    assert (pair.reference, pair.target, set(pair.members)) == (now[0], now[2], set(now))


def test_it_inherits_only_what_can_give_no_name_away():
    """A new member of Collection must be written again for it, or be listed here."""
    members = {name for name, _ in inspect.getmembers(Collection) if not name.startswith("_")}
    assert members - set(vars(AnonymousCollection)) == {
        *("open", "wait", "refresh", "catch_up", "progress", "failure", "newly_encoded"),
        *("ids", "left_out", "subset_around", "hash_of", "file_name"),
        *("wait_for_parts", "parts_progress"),
    }
