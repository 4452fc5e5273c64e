"""Stars, pins, references, rejections and written pairs all follow a picture, and only that one."""

import shutil
import sqlite3
from contextlib import closing
from functools import partial

import pytest
from PIL import ImageOps

from cirplant_core import Collection, Dialogue
from cirplant_core.dialogue.pictures import current_ids
from cirplant_core.dialogue.shortlist import Shortlist
from cirplant_core.dialogue.store import Visitor
from cirplant_core.dialogue.written_pairs import WrittenPairs
from tests.support.cameras import dng
from tests.support.pictures import CAMERA, brighter, edit, photo, photographed, rate, receipt, save
from tests.support.postgres import on_both_databases

OWNER = Visitor("")
TAKEN = "2019:07:04 10:15:07"


@pytest.fixture
def root(tmp_path):
    save(tmp_path / "photos/other.jpg", photo(2))
    return save(tmp_path / "photos/a.jpg", photo(1)).parent


def hold(photos, name, other="other.jpg"):
    """Store the picture in all five ways. Returns a function that says where they find it now."""
    Shortlist(photos, OWNER).add(name)
    WrittenPairs(photos, OWNER, lambda _: False).add([name, other], name, other, "that one")
    talk = Dialogue(photos, name)
    rejecting = Dialogue(photos, other)
    talk.pin([name])
    rejecting.reject(name)

    def where(photos):
        again = Dialogue.resume(photos, talk.id) if photos.key == talk.collection.key else talk
        pairs = WrittenPairs(photos, OWNER, lambda _: False).listing().pairs
        star, *others = [
            Shortlist(photos, OWNER).listing().ids,
            current_ids(photos, [again.history.goal.reference]),
            current_ids(photos, again.history.goal.pins),
            current_ids(photos, rejecting.history.goal.pictures("unlike")),
            [pair.reference for pair in pairs],
        ]
        assert others == [star] * 4
        return next(iter(star), None)

    return where


CHANGES = {
    "rated": rate,
    "brighter": partial(edit, change=brighter),
    "cropped": partial(edit, change=lambda picture: picture.crop((30, 10, 290, 225))),
    "turned": partial(edit, change=lambda picture: picture.rotate(90, expand=True)),
    "grey and smaller": partial(edit, change=lambda picture: picture.convert("L").reduce(2)),
}


@pytest.mark.parametrize("change", CHANGES)
def test_it_survives_a_change_in_place_and_then_a_rename(root, change):
    photos = Collection.open(root)
    where = hold(photos, "a.jpg")
    CHANGES[change](root / "a.jpg")
    photos.refresh()
    assert where(photos) == "a.jpg"
    (root / "a.jpg").rename(root / "b.jpg")
    save(root / "a.jpg", photo(3))
    photos.refresh()
    assert where(photos) == "b.jpg"


@on_both_databases
@pytest.mark.parametrize("change", ["rated", "cropped"])
def test_it_survives_a_change_that_no_catalogue_saw(root, change, tmp_path, home):
    where = hold(Collection.open(root), "a.jpg")
    CHANGES[change](root / "a.jpg")
    shutil.rmtree(home / "cache")
    moved = root.rename(tmp_path / "moved")
    more = save(tmp_path / "more/a.jpg", photo(3)).parent
    assert where(Collection.open([moved, more])) == "moved/a.jpg"
    assert where(Collection.open(moved)) == "a.jpg"


def test_edits_are_remembered_when_the_cache_is_deleted(root, home):
    photos = Collection.open(root)
    where = hold(photos, "a.jpg")
    for _ in range(4):  # Together they leave too little to recognise.
        edit(root / "a.jpg", lambda each: each.crop((0, 0, 0.8 * each.width, 0.8 * each.height)))
        photos.refresh()
    photos.close()
    shutil.rmtree(home / "cache")
    (root / "a.jpg").rename(root / "b.jpg")
    assert where(Collection.open(root)) == "b.jpg"


def test_it_survives_a_move_and_a_change_at_once(root, tmp_path):
    more = save(tmp_path / "more/c.jpg", photo(3)).parent
    photos = Collection.open([root, more])
    where = hold(photos, "photos/a.jpg")
    rate(root / "a.jpg").rename(more / "b.jpg")
    photos.refresh()
    assert where(photos) == "more/b.jpg"
    edit(more / "b.jpg", brighter).rename(root / "b.jpg")
    photos.refresh()
    assert where(photos) == "photos/b.jpg"


def test_it_stays_with_the_edited_file_and_not_with_a_backup(root):
    shutil.copy(root / "a.jpg", root / "0 backup.jpg")
    photos = Collection.open(root)
    where = hold(photos, "a.jpg")
    edit(root / "a.jpg", brighter)
    photos.refresh()
    assert where(photos) == "a.jpg"


def test_an_edit_that_is_seen_half_written_is_followed(root):
    photos = Collection.open(root)
    where = hold(photos, "a.jpg")
    data = edit(root / "a.jpg", brighter).read_bytes()
    for content in (data[:700], data):
        (root / "a.jpg").write_bytes(content)
        photos.refresh()
    (root / "a.jpg").rename(root / "b.jpg")
    photos.refresh()
    assert where(photos) == "b.jpg"


@pytest.mark.parametrize(("taken", "expected"), [(TAKEN, "a.jpg"), ("2000:01:01 00:00:00", None)])
def test_the_camera_s_time_vouches_for_any_edit_unless_its_clock_was_unset(root, taken, expected):
    save(root / "a.jpg", photo(1), taken)
    photos = Collection.open(root)
    where = hold(photos, "a.jpg")
    edit(root / "a.jpg", lambda each: ImageOps.invert(each.crop((0, 0, 90, 90))), keep_exif=True)
    photos.refresh()
    assert where(photos) == expected


def test_it_survives_a_corrected_date(root):
    save(root / "a.jpg", photo(1), TAKEN)
    photos = Collection.open(root)
    where = hold(photos, "a.jpg")
    save(root / "a.jpg", photo(1), "2020:01:01 09:00:01")
    photos.refresh()
    assert where(photos) == "a.jpg"


@pytest.mark.parametrize("taken", [None, TAKEN])
def test_it_passes_from_a_raw_file_to_its_jpeg_and_back(root, taken):
    (root / "shot.dng").write_bytes(dng(photo(5), taken=taken, camera=CAMERA))
    photos = Collection.open(root)
    where = hold(photos, "shot.dng")
    save(root / "shot.JPG", brighter(photo(5)), taken)
    photos.refresh()
    assert where(photos) == "shot.JPG"
    Shortlist(photos, OWNER).add("shot.JPG")
    (root / "shot.JPG").unlink()
    photos.refresh()
    assert where(photos) == "shot.dng"
    Shortlist(photos, OWNER).remove("shot.dng")
    assert Shortlist(photos, OWNER).listing() == ([], {}, {})


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ((photo(1),), (photo(3),)),
        ((photo(1), TAKEN), (brighter(photo(1)), "2019:07:04 10:15:08")),
        ((receipt(1),), (receipt(2),)),
        ((photographed(receipt(1)),), (photographed(receipt(2)),)),
    ],
    ids=["another photo", "the next frame from a tripod", "another receipt", "and its photo"],
)
def test_it_does_not_pass_to_another_picture_of_the_same_name(root, first, second):
    original = save(root / "a.jpg", *first).read_bytes()
    photos = Collection.open(root)
    where = hold(photos, "a.jpg")
    save(root / "a.jpg", *second)
    photos.refresh()
    assert where(photos) is None
    assert list(Shortlist(photos, OWNER).listing().missing.values()) == ["a.jpg"]
    (root / "back.jpg").write_bytes(original)
    photos.refresh()
    assert where(photos) == "back.jpg"


def test_renumbering_a_burst_does_not_pass_it_to_the_next_frame(root):
    save(root / "1.jpg", photo(7), TAKEN)
    save(root / "2.jpg", brighter(photo(7)), TAKEN)
    photos = Collection.open(root)
    where = hold(photos, "1.jpg")
    (root / "1.jpg").rename(root / "0.jpg")
    (root / "2.jpg").rename(root / "1.jpg")
    photos.refresh()
    assert where(photos) == "0.jpg"
    (root / "1.jpg").replace(root / "0.jpg")
    photos.refresh()
    assert where(photos) is None


def test_it_goes_with_a_moved_file_even_if_a_new_look_alike_takes_its_name(root):
    photos = Collection.open(root)
    where = hold(photos, "a.jpg")
    (root / "a.jpg").rename(root / "b.jpg")
    save(root / "a.jpg", brighter(photo(1)))
    photos.refresh()
    assert where(photos) == "b.jpg"


def test_a_look_alike_beside_it_in_another_format_does_not_inherit_it(root):
    save(root / "a.png", brighter(photo(1)), "2019:07:04 10:15:08")
    save(root / "a.jpg", photo(1), TAKEN)
    photos = Collection.open(root)
    where = hold(photos, "a.jpg")
    (root / "a.jpg").unlink()
    photos.refresh()
    assert where(photos) is None


def test_reading_never_writes_even_in_the_midst_of_a_rename(root, home):
    photos = Collection.open(root)
    where = hold(photos, "a.jpg")
    seen = []
    with closing(sqlite3.connect(home / "dialogues.sqlite")) as watcher:
        before = watcher.execute("PRAGMA data_version").fetchone()
        (root / "a.jpg").rename(root / "b.jpg")
        photos.refresh(lambda _: seen.append(where(photos)))
        edit(root / "b.jpg", brighter)
        photos.refresh(lambda _: seen.append(where(photos)))
        assert watcher.execute("PRAGMA data_version").fetchone() == before
    assert (set(seen), where(photos)) == ({"a.jpg", "b.jpg"}, "b.jpg")


def test_another_collection_s_stars_and_pairs_are_neither_shown_nor_forgotten(root, tmp_path):
    photos = Collection.open(root)
    where = hold(photos, "a.jpg")
    other = Collection.open(save(tmp_path / "more/a.jpg", photo(3)).parent)
    assert Shortlist(other, OWNER).listing() == ([], {}, {})
    assert WrittenPairs(other, OWNER, lambda _: False).listing() == ([], 0)
    Shortlist(other, OWNER).forget_missing()
    assert where(photos) == "a.jpg"


def test_a_raw_file_that_looks_like_a_document_still_passes_to_its_jpeg(root):
    (root / "shot.dng").write_bytes(dng(receipt(1)))
    photos = Collection.open(root)
    where = hold(photos, "shot.dng")
    save(root / "shot.jpg", brighter(receipt(1)))
    photos.refresh()
    assert where(photos) == "shot.jpg"


def test_a_dialogue_whose_reference_has_gone_is_known_by_its_pins_after_a_move(root, tmp_path):
    talk = Dialogue(Collection.open(root), "a.jpg")
    talk.pin(["other.jpg"])
    (root / "a.jpg").unlink()
    moved = Collection.open(root.rename(tmp_path / "moved"))
    assert Dialogue.resume(moved, talk.id).pinned == ["other.jpg"]
