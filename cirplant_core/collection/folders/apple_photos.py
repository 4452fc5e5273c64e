"""Which originals of an Apple Photos library are Hidden or Recently Deleted.

They lie among all the others, and only the library's database marks them.
"""

import os
import re
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

SUFFIXES = (".photoslibrary", ".photolibrary", ".aplibrary")
ORIGINALS = ("originals", "masters")
# Newest first: a library that was upgraded keeps an older, empty database beside its own.
_DATABASES = ("database/Photos.sqlite", "database/photos.db", "Database/apdb/Library.apdb")
_ASSETS = "SELECT ZDIRECTORY || '/' || ZFILENAME FROM {} WHERE ZHIDDEN OR ZTRASHEDSTATE"
_QUERIES = {  # By the table that each needs.
    "ZASSET": _ASSETS.format("ZASSET"),
    "ZGENERICASSET": _ASSETS.format("ZGENERICASSET"),
    "RKVersion": "SELECT imagePath FROM RKMaster JOIN RKVersion ON masterUuid = RKMaster.uuid "
    "WHERE RKVersion.isHidden OR RKVersion.isInTrash OR RKMaster.isInTrash",
}
_UUID = re.compile(r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}")


def library_of(path: str | Path) -> Path | None:
    """The library that this path is, or lies in."""
    if not any(suffix in os.fspath(path).lower() for suffix in SUFFIXES):
        return None
    return next(
        (p for p in (Path(path), *Path(path).parents) if p.suffix.lower() in SUFFIXES), None
    )


def shot_of(path: str) -> str:
    """From a path below the originals. A photo's RAW file and its video share its UUID."""
    folder, _, name = path.lower().rpartition("/")
    return found[0] if (found := _UUID.match(name)) else f"{folder}/{os.path.splitext(name)[0]}"


def private_shots(library: Path) -> frozenset[str] | None:
    """None if there is a database that cannot be read, so that any photo may be private."""
    try:
        for database in (library / name for name in _DATABASES):
            with suppress(FileNotFoundError):
                database.stat()
                return _read(database)
    except (OSError, sqlite3.Error):
        return None
    return frozenset()


def _read(database: Path) -> frozenset[str]:
    """Without writing in the library, and with the latest changes, which are only in its log."""
    log = Path(f"{database}-wal")
    if not (log.exists() and log.stat().st_size):
        return frozenset(_query(f"{database.as_uri()}?immutable=1"))
    with suppress(sqlite3.OperationalError):  # Photos may hold it locked.
        if Path(f"{database}-shm").exists():
            return frozenset(_query(f"{database.as_uri()}?mode=ro&readonly_shm=1"))
    with tempfile.TemporaryDirectory() as folder:
        for file in (database, log):
            shutil.copyfile(file, Path(folder, file.name))
        return frozenset(_query(Path(folder, database.name).as_uri()))


def _query(address: str) -> Iterator[str]:
    with closing(sqlite3.connect(address, uri=True, timeout=1)) as connection:
        tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
        if not (query := next((q for table, q in _QUERIES.items() if table in tables), None)):
            raise sqlite3.DatabaseError("a layout that we do not know")
        yield from (shot_of(path) for (path,) in connection.execute(query) if path)
