"""Opening a SQLite file, bringing it to the newest version, and explaining its errors."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock
from sqlalchemy import NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from ...errors import CirplantError, StorageFailure
from ..files import make_folder, replacing
from .migrations import Migration
from .recovery import refuse_if_emptied


class SqliteFile:
    """A `durable` file cannot be rebuilt: each commit reaches the disk before it returns, and
    deleted rows are overwritten.
    """

    def __init__(self, path: Path, migrations: Sequence[Migration], *, durable: bool) -> None:
        self.path, self._durable = path, durable
        make_folder(path.parent)
        # Switching a file to WAL ignores the busy timeout, hence the lock.
        with self.explaining_errors(), FileLock(path.with_suffix(".lock")):
            if durable:
                refuse_if_emptied(path, lambda blank: SqliteFile(blank, migrations, durable=False))
            if not path.exists():
                # Made under another name, so a kill leaves no empty file that looks like a loss.
                with replacing(path) as draft, closing(sqlite3.connect(draft)) as new:
                    new.execute("PRAGMA journal_mode = WAL")
            self._migrate(migrations)

    def connect(self) -> sqlite3.Connection:
        """A connection that commits each statement, unless it is told to BEGIN."""
        connection = sqlite3.connect(
            self.path, timeout=60, isolation_level=None, check_same_thread=False
        )
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute(f"PRAGMA synchronous = {'FULL' if self._durable else 'NORMAL'}")
        connection.execute(f"PRAGMA secure_delete = {int(self._durable)}")
        connection.execute("PRAGMA foreign_keys = ON")
        return connection

    def _migrate(self, migrations: Sequence[Migration]) -> None:
        with closing(self.connect()) as plain:
            (version,) = plain.execute("PRAGMA user_version").fetchone()
        if version > len(migrations):
            raise CirplantError(f"{self.path} was written by a newer cirplant. Upgrade to open it.")
        for number, migration in enumerate(migrations[version:], version + 1):
            engine = create_engine("sqlite://", creator=self.connect, poolclass=NullPool)
            with engine.begin() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                migration(connection)
                connection.exec_driver_sql(f"PRAGMA user_version = {number}")

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        """Trouble with the file becomes a CirplantError. A fault in our SQL stays as it is."""
        try:
            yield
        except (sqlite3.DatabaseError, DBAPIError, OSError) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            if isinstance(cause, sqlite3.IntegrityError | sqlite3.ProgrammingError):
                raise
            remedy = "restore it from a backup" if self._durable else "delete its folder"
            raise StorageFailure(
                f"Cannot use {self.path}: {getattr(cause, 'strerror', None) or cause}. Check that "
                "the disk has space and is writable, or set CIRPLANT_HOME to a folder that is. If "
                f"the file is damaged, {remedy}."
            ) from error
