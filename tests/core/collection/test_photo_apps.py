"""Edited and absent photos of Apple Photos, and the bin of a Google Takeout."""

import sqlite3
from contextlib import closing

import pytest

from cirplant_core import Collection, Dialogue
from tests.support.library import put
from tests.support.servers import until

PLAIN, EDITED, OTHER = (f"{n}A0B1C2D-0000-4000-8000-00000000000{n}" for n in range(3))
TAKEN = "2019:07:04 10:15:07"


class ApplePhotos:
    """A library as macOS 10.15 and later lay it out."""

    def __init__(self, folder, edited_column="ZADJUSTMENTSSTATE"):
        self.path = folder / "Photos Library.photoslibrary"
        self._edited_column = edited_column
        (self.path / "database").mkdir(parents=True)
        self.run(
            "CREATE TABLE ZASSET (ZDIRECTORY, ZFILENAME, ZHIDDEN DEFAULT 0, "
            f"ZTRASHEDSTATE DEFAULT 0, ZCLOUDBATCHPUBLISHDATE, {edited_column} DEFAULT 0)"
        )

    def run(self, sql, *values):
        with closing(sqlite3.connect(self.path / "database/Photos.sqlite")) as database, database:
            database.execute(sql, values)

    def add(self, uuid, suffix="jpeg", *, is_here=True, taken=None, **columns):
        row = {"ZDIRECTORY": uuid[0], "ZFILENAME": f"{uuid}.{suffix}"} | columns
        marks = ", ".join("?" * len(row))
        self.run(f"INSERT INTO ZASSET ({', '.join(row)}) VALUES ({marks})", *row.values())
        original = self.path / f"originals/{uuid[0]}/{uuid}.{suffix}"
        return put(original, taken=taken) if is_here else None

    def edit(self, uuid, colour="blue", taken=None):
        render = self.path / f"resources/renders/{uuid[0]}/{uuid}_1_201_a.jpeg"
        put(render, colour, taken=taken)
        self.mark_edited(uuid, 2)
        return render

    def mark_edited(self, uuid, state):
        query = f"UPDATE ZASSET SET {self._edited_column} = ? WHERE ZFILENAME LIKE ?"
        self.run(query, state, f"{uuid}%")


def contents(photos):
    """What would be served, by the name of each id."""
    return {name.rpartition("/")[2]: photos.unchanged_bytes(name) for name in photos.ids}


@pytest.mark.parametrize("column", ["ZADJUSTMENTSSTATE", "ZHASADJUSTMENTS", "ZRENAMEDBYAPPLE"])
@pytest.mark.parametrize("below", ["..", ".", "originals", "link", "link to originals"])
def test_only_the_edited_picture_is_shown(tmp_path, column, below):
    library = ApplePhotos(tmp_path / "p", column)
    plain = library.add(PLAIN)
    original = library.add(EDITED, "png")
    put(original.with_name(f"{EDITED}_4.jpeg"))
    render = library.edit(EDITED)
    folder = library.path / below
    if below.startswith("link"):
        folder = tmp_path / "links"
        folder.mkdir()
        (folder / "mine").symlink_to(library.path / ("originals" if " " in below else ""))
    for _ in range(2):
        photos = Collection.open(folder)
        expected = {plain.name: plain.read_bytes(), original.name: render.read_bytes()}
        assert (contents(photos), photos.left_out) == (expected, {})
        assert photos.path(photos.ids[1]).samefile(render)
        assert photos.file_name(photos.ids[1]).endswith(f"{EDITED}.jpeg")


def test_a_dialogue_follows_a_photo_through_an_edit_and_its_undoing(tmp_path):
    library = ApplePhotos(tmp_path / "p")
    library.add(PLAIN)
    original = library.add(EDITED, taken=TAKEN)
    photos = Collection.open(library.path)
    name = photos.ids[1]
    before = photos.hash_of(name), name, photos.fingerprint(name)
    thumbnail = photos.thumbnail(name)
    talk = Dialogue(photos, name)
    render = library.edit(EDITED, taken=TAKEN)
    photos.refresh()
    assert photos.unchanged_bytes(name) == render.read_bytes()
    assert photos.thumbnail(name) != thumbnail
    assert photos.follow(*before) == name
    assert [hit.id for hit in talk.say("red")] == photos.ids[:1]
    library.mark_edited(EDITED, 0)
    photos.refresh()
    assert photos.unchanged_bytes(name) == original.read_bytes()


def test_an_original_is_not_shown_in_place_of_an_edit_that_is_absent(tmp_path):
    library = ApplePhotos(tmp_path / "p")
    plain = library.add(PLAIN)
    library.add(EDITED)
    library.edit(EDITED).unlink()
    library.add(OTHER, ZHIDDEN=1)
    library.edit(OTHER)
    photos = Collection.open(library.path)
    assert list(contents(photos)) == [plain.name]
    assert photos.left_out == {"cloud-only": 1, "deleted or hidden": 1}


@pytest.mark.parametrize("below", ["..", "originals"])
def test_photos_that_are_only_in_icloud_are_counted(tmp_path, below):
    library = ApplePhotos(tmp_path / "p")
    plain = library.add(PLAIN)
    library.add(EDITED, is_here=False)
    render = library.edit(EDITED)
    library.add(OTHER, is_here=False)  # Nor is its folder.
    library.add(PLAIN.replace("A", "B"), "heic", is_here=False)
    not_counted = [
        {"suffix": "mov"},
        {"ZHIDDEN": 1},
        {"ZCLOUDBATCHPUBLISHDATE": 5},
        {"ZDIRECTORY": "/Volumes/Elsewhere"},
    ]
    for number, about in enumerate(not_counted, 3):
        library.add(f"{number}{OTHER[1:]}", is_here=False, **about)
    photos = Collection.open(library.path / below)
    expected = {plain.name: plain.read_bytes(), f"{EDITED}.jpeg": render.read_bytes()}
    assert (contents(photos), photos.left_out) == (expected, {"cloud-only": 2})
    put(library.path / f"originals/2/{OTHER}.jpeg")
    photos.refresh()
    assert (len(photos), photos.left_out) == (3, {"cloud-only": 1})


@pytest.mark.parametrize(
    ("database", "edit"),
    [
        ("database/photos.db", "resources/media/version/00/00/fullsizeoutput_1a.jpeg"),
        ("Database/apdb/Library.apdb", "Previews/2011/version/IMG_1.jpg"),
    ],
)
def test_edits_are_found_in_older_libraries(tmp_path, database, edit):
    library = tmp_path / "a.photoslibrary"
    (library / database).parent.mkdir(parents=True)
    with closing(sqlite3.connect(library / database)) as connection:
        connection.executescript("""
            CREATE TABLE RKMaster (uuid, imagePath, isInTrash);
            CREATE TABLE RKVersion
                (uuid, modelId, masterUuid, isHidden, isInTrash, hasAdjustments, adjustmentUuid);
            CREATE TABLE RKModelResource
                (modelId, attachedModelId, attachedModelType, resourceType, resourceTag);
            INSERT INTO RKMaster VALUES (1, '2011/IMG_1.JPG', 0), (2, '2011/IMG_2.JPG', 0);
            INSERT INTO RKVersion VALUES
                ('version', 7, 1, 0, 0, 1, 'now'), ('other', 8, 2, 0, 0, 0, 'UNADJUSTED');
            INSERT INTO RKModelResource VALUES (26, 7, 2, 4, 'now'), (27, 7, 2, 4, 'earlier');
        """)
    put(library / "resources/media/version/00/00/fullsizeoutput_1b.jpeg")
    put(library / "Masters/2011/IMG_1.JPG")
    expected = {
        "IMG_1.JPG": put(library / edit),
        "IMG_2.JPG": put(library / "Masters/2011/IMG_2.JPG"),
    }
    shown = contents(Collection.open(library))
    assert shown == {name: file.read_bytes() for name, file in expected.items()}


@pytest.mark.slow
@pytest.mark.parametrize("below", ["..", "originals", "link"])
def test_an_edit_under_watch_is_taken_in(tmp_path, below):
    library = ApplePhotos(tmp_path / "p")
    original = library.add(EDITED)
    folder = library.path / below
    if below == "link":
        folder = tmp_path / "links"
        folder.mkdir()
        (folder / "mine").symlink_to(library.path)
    with Collection.open(folder) as photos:
        taken_in = []
        photos.updater.watch(lambda: taken_in.append(1))
        until(lambda: taken_in, 30)
        render = library.edit(EDITED)
        until(lambda: contents(photos) == {original.name: render.read_bytes()}, 30)
        put(render, "green")
        until(lambda: contents(photos) == {original.name: render.read_bytes()}, 30)


@pytest.mark.parametrize(
    "private",
    [
        "Takeout/Google Photos/Trash",
        "Takeout 2/Google Foto's/Prullenbak",
        "Google Fotos/Papierkorb",
        "Google フォト/ゴミ箱",
        "Google Photos/Locked Folder",
        "renamed/Bin",
    ],
)
def test_takeout_s_bin_stays_out_without_its_sidecars(tmp_path, private):
    hidden = put(tmp_path / "p" / private / "a.jpg")
    album = "Photos from 2019" if private.startswith("renamed") else "Holiday"
    put(hidden.parent.with_name(album) / "kept.jpg")
    for folder in (tmp_path / "p", hidden.parents[1]):
        photos = Collection.open(folder)
        assert (list(contents(photos)), photos.left_out) == (["kept.jpg"], {"deleted or hidden": 1})


def test_elsewhere_a_folder_of_that_name_is_kept(tmp_path):
    names = ["Bin/a.jpg", "Google Drive/Trash/b.jpg", "Takeout/Google Photos/Trash pickup/c.jpg"]
    for name in names:
        put(tmp_path / "p" / name)
    assert Collection.open(tmp_path / "p").ids == names
