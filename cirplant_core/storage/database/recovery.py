"""Saving what a write-ahead log holds when its main file has been emptied or lost."""

import shutil
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from ...errors import CirplantError
from ..files import replacing

_SMALLEST_DATABASE = 512  # One page of SQLite's least size.
MakeTables = Callable[[Path], object]


def refuse_if_emptied(path: Path, make_tables: MakeTables) -> None:
    """SQLite would take such a file for a new database, and delete the log beside it.

    `make_tables` makes a new database of this kind at the path that it is given. A log holds only
    the pages that changed, so it can seldom be read without one.
    """
    log = path.with_name(f"{path.name}-wal")
    has_log = _size(log) > 0
    # Only its size is looked at: closing the file would drop this process's locks on it.
    lost = _size(path) < _SMALLEST_DATABASE if path.exists() else has_log
    if not lost:
        return
    problem = f"{path} is {'empty' if path.exists() else 'missing'}, so it was not opened."
    recovered = path.with_suffix(".recovered.sqlite")
    if has_log and _rebuild(log, recovered, make_tables):
        raise CirplantError(
            f"{problem} What its log, {log.name}, held is now in {recovered.name}; changes older "
            f"than the log may be missing. Move the log away, and rename that file to {path.name}."
        )
    kept = f" Its log, {log.name}, may hold the latest changes, and was kept." if has_log else ""
    raise CirplantError(
        f"{problem}{kept} Restore it from a backup, or move {path.name}* away to start afresh."
    )


def _size(path: Path) -> int:
    """Another process deletes the log when it closes the database, which may be at any moment."""
    try:
        return path.stat().st_size
    except (FileNotFoundError, NotADirectoryError):
        return 0


def _rebuild(log: Path, target: Path, make_tables: MakeTables) -> bool:
    """Replay a copy of the log over a new database, and keep the result if it is sound."""
    failures = (sqlite3.DatabaseError, OSError, CirplantError)
    with tempfile.TemporaryDirectory() as folder, suppress(*failures):
        trial = Path(folder, "trial.sqlite")
        make_tables(trial)
        blank = trial.read_bytes()
        shutil.copyfile(log, f"{trial}-wal")
        with closing(sqlite3.connect(trial)) as connection:
            sound = connection.execute("PRAGMA integrity_check").fetchone() == ("ok",)
            orphan = connection.execute("PRAGMA foreign_key_check").fetchone()
            version, pages, page_size = (
                connection.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("user_version", "page_count", "page_size")
            )
        replayed = trial.read_bytes()
        # A longer file has pages of the log that nothing in the new database leads to.
        complete = len(replayed) == pages * page_size
        if sound and complete and version and not orphan and replayed != blank:
            with replacing(target) as draft:
                draft.write_bytes(replayed)
            return True
    return False
