"""What an Apple Photos library's database says of its originals.

Hidden and deleted photos lie among all the others. An edit leaves its original as it was, and is
rendered to a file elsewhere in the library.
"""

import os
import posixpath
import re
import shutil
import sqlite3
import tempfile
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

SUFFIXES = (".photoslibrary", ".photolibrary", ".aplibrary")
ORIGINALS = ("originals", "masters")
LOCK_WAIT_SECONDS = 1.0  # If Photos holds its database for longer, a copy of it is read.
# Where, in lower case, a change may alter which photos are shown and how they look.
_RECORDS = ("database/", "resources/renders/", "resources/media/version/", "previews/")
# Newest first: a library that was upgraded keeps an older, empty database beside its own.
_DATABASES = ("database/Photos.sqlite", "database/photos.db", "Database/apdb/Library.apdb")
_ASSET_TABLES = ("ZASSET", "ZGENERICASSET")  # Since macOS 10.15.
_EDITED_COLUMNS = ("ZADJUSTMENTSSTATE", "ZHASADJUSTMENTS")
_RENDER_MARK = "_1_201_a."  # Between the photo's UUID and the suffix.
# Up to macOS 10.14, the row of the picture that a version's present edit was rendered to.
_EDIT_RESOURCES = """
    SELECT RKVersion.uuid, resource.modelId FROM RKVersion JOIN RKModelResource AS resource
    ON attachedModelId = RKVersion.modelId AND resourceTag = adjustmentUuid
    WHERE attachedModelType = 2 AND resourceType = 4 ORDER BY resource.modelId
"""
_UUID = re.compile(r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}")


class Library(NamedTuple):
    """A shot is one photo with its RAW file and video, named as `shot_of_original` does."""

    private: frozenset[str]  # The shots that are hidden or deleted.
    edited: Mapping[str, Path | None]  # By shot, the edited picture. None if that is not here.
    originals: frozenset[str]  # Paths below the library, whether their files are here or not.


class _Asset(NamedTuple):
    """One photo's row in the database."""

    path: str  # Of its original, below the library.
    is_private: bool
    is_edited: bool | None  # None if the database does not say.
    is_own: bool  # Not one of a shared album, which is never among the originals.
    render: Path | None = None  # For the layouts in which only the database leads to it.


def library_of(path: str | Path) -> Path | None:
    """The library that this path is, or lies in."""
    # A walk asks this of every folder, and comparing text is far quicker than making paths.
    if not any(suffix in os.fspath(path).lower() for suffix in SUFFIXES):
        return None
    for folder in (Path(path), *Path(path).parents):
        if folder.suffix.lower() in SUFFIXES:
            return folder
    return None


def shot_of_original(path_in_library: str) -> str:
    """What a photo's path has in common with those of its RAW file and video."""
    _folder_of_originals, _, path = path_in_library.partition("/")
    return _shot_of(path)


def _shot_of(path: str) -> str:
    """The UUID that begins a file's name. In older libraries, its path without the suffix."""
    folder, _, name = path.lower().rpartition("/")
    uuid = _UUID.match(name)
    return uuid[0] if uuid else f"{folder}/{os.path.splitext(name)[0]}"


def affects_records(path_in_library: str) -> bool:
    """Whether a path, in lower case, is in or above the library's database or edits."""
    path = f"{path_in_library}/"
    return any(path.startswith(records) or records.startswith(path) for records in _RECORDS)


def state_of(path: Path) -> Hashable:
    """A value that changes whenever the library would show other pictures."""
    library = read_library(path)
    if library is None:
        return None
    edits = frozenset((shot, file and _modified(file)) for shot, file in library.edited.items())
    return hash((library.private, library.originals, edits))


def read_library(library: Path) -> Library | None:
    """None if the database is unreadable, so that any photo may be hidden."""
    try:
        assets = _assets(library)
        renders = _renders(library)
    except (OSError, sqlite3.Error):
        return None
    private = set()
    originals = set()
    edited: dict[str, Path | None] = dict(renders)
    for asset in assets:
        shot = shot_of_original(asset.path)
        if asset.is_private:
            private.add(shot)
        elif asset.is_own:
            originals.add(asset.path)
        if asset.is_edited:
            edited[shot] = asset.render or renders.get(shot)
        elif asset.is_edited is not None and shot in renders:  # The edit was taken back.
            edited.pop(shot, None)
    return Library(frozenset(private), edited, frozenset(originals))


def originals_by_folder(library: Path, originals: frozenset[str]) -> dict[Path, list[str]]:
    """By folder, the paths of originals below it.

    Each is listed under the nearest folder that exists, since its own may not.
    """
    names_in = defaultdict(list)
    for path in originals:
        folder, _, name = path.rpartition("/")
        names_in[folder].append(name)
    found: dict[Path, list[str]] = defaultdict(list)
    for folder, names in names_in.items():
        nearest = folder
        while nearest and not os.path.isdir(library / nearest):
            nearest = posixpath.dirname(nearest)
        missing_part = folder.removeprefix(nearest).lstrip("/")
        found[library / nearest] += [posixpath.join(missing_part, name) for name in names]
    return dict(found)


def _renders(library: Path) -> dict[str, Path]:
    """The edited pictures, by shot. Of a photo's renders in two formats, the later counts."""
    files = library.glob(f"resources/renders/*/[!.]*{_RENDER_MARK}*")
    return {_shot_of(file.name): file for file in sorted(files, key=_modified)}


def _modified(file: Path) -> float:
    try:
        return file.stat().st_mtime
    except OSError:
        return 0


def _assets(library: Path) -> list[_Asset]:
    for name in _DATABASES:
        with suppress(FileNotFoundError):
            (library / name).stat()
            return _read_database(library, library / name)
    return []


def _read_database(library: Path, database: Path) -> list[_Asset]:
    """Read the database and its write-ahead log, without writing inside the library."""
    log = Path(f"{database}-wal")
    if not (log.exists() and log.stat().st_size):
        return _query_assets(library, f"{database.as_uri()}?immutable=1")
    with suppress(sqlite3.OperationalError):  # Photos may hold it locked.
        if Path(f"{database}-shm").exists():
            return _query_assets(library, f"{database.as_uri()}?mode=ro&readonly_shm=1")
    with tempfile.TemporaryDirectory() as folder:
        for file in (database, log):
            shutil.copyfile(file, Path(folder, file.name))
        return _query_assets(library, Path(folder, database.name).as_uri())


def _query_assets(library: Path, address: str) -> list[_Asset]:
    with closing(sqlite3.connect(address, uri=True, timeout=LOCK_WAIT_SECONDS)) as connection:
        for table in _ASSET_TABLES:
            if _columns(connection, table):
                return list(_newer_assets(connection, table))
        if _columns(connection, "RKVersion"):
            return list(_older_assets(connection, library))
        raise sqlite3.DatabaseError("a layout that we do not know")


def _columns(connection: sqlite3.Connection, table: str) -> set[str]:
    """Empty if there is no such table."""
    rows = connection.execute("SELECT name FROM pragma_table_info(?)", [table])
    return {name for (name,) in rows}


def _newer_assets(connection: sqlite3.Connection, table: str) -> Iterator[_Asset]:
    """The assets of Photos since macOS 10.15."""
    columns = _columns(connection, table)

    def first_of(*names: str) -> str:
        """Columns come and go with the versions of macOS."""
        return next((name for name in names if name in columns), "NULL")

    query = f"""
        SELECT ZDIRECTORY, ZFILENAME, ZHIDDEN OR ZTRASHEDSTATE, {first_of(*_EDITED_COLUMNS)},
        {first_of("ZCLOUDBATCHPUBLISHDATE")} NOT NULL OR {first_of("ZVISIBILITYSTATE")}
        FROM {table} WHERE ZDIRECTORY NOT NULL AND ZFILENAME NOT NULL
    """
    for folder, name, is_private, edit_state, is_shared in connection.execute(query):
        path = f"{folder}/{name}"
        yield _Asset(
            path=f"originals/{path}",
            is_private=bool(is_private),
            is_edited=None if edit_state is None else bool(edit_state),
            is_own=not is_shared and _stays_inside(path),
        )


def _stays_inside(path: str) -> bool:
    """A library may only refer to a photo that lies elsewhere, by its whole path."""
    return not path.startswith("/") and ".." not in path.split("/")


def _older_assets(connection: sqlite3.Connection, library: Path) -> Iterator[_Asset]:
    """The assets of iPhoto, Aperture, and Photos up to macOS 10.14."""
    edited_column = "NULL"
    if "hasAdjustments" in _columns(connection, "RKVersion"):
        edited_column = "CASE WHEN RKVersion.hasAdjustments THEN RKVersion.uuid END"
    volume_column = "NULL"
    if "volumeId" in _columns(connection, "RKMaster"):
        volume_column = "RKMaster.volumeId"
    query = f"""
        SELECT imagePath, RKVersion.isHidden OR RKVersion.isInTrash OR RKMaster.isInTrash,
        {edited_column}, {volume_column}
        FROM RKMaster JOIN RKVersion ON masterUuid = RKMaster.uuid WHERE imagePath NOT NULL
    """
    outputs = _full_size_outputs(connection, library)
    for path, is_private, edited_version, volume in connection.execute(query).fetchall():
        render = None
        if edited_version:
            render = outputs.get(edited_version) or _preview(library, path, edited_version)
        yield _Asset(
            path=f"Masters/{path}",
            is_private=bool(is_private),
            is_edited=bool(edited_version),
            is_own=not volume and _stays_inside(path),
            render=render,
        )


def _full_size_outputs(connection: sqlite3.Connection, library: Path) -> dict[str, Path]:
    """The edited pictures, by version. They are named by their row's number, in hexadecimal."""
    if "resourceTag" not in _columns(connection, "RKModelResource"):
        return {}
    files = {file.stem: file for file in library.glob("resources/media/version/*/*/*")}
    rows = connection.execute(_EDIT_RESOURCES)
    names = {version: f"fullsizeoutput_{number:x}" for version, number in rows}
    return {version: files[name] for version, name in names.items() if name in files}


def _preview(library: Path, original: str, version: str) -> Path | None:
    """iPhoto and Aperture keep an edited picture as its version's preview."""
    folder = f"{posixpath.dirname(original)}/{version}".lstrip("/")
    if not _stays_inside(folder):
        return None
    return min((library / "Previews" / folder).glob("[!.]*"), default=None)
