"""A database of what cannot be rebuilt, in SQLite or PostgreSQL, used through SQLAlchemy Core."""

import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import Connection, CursorResult, Executable, QueuePool, create_engine, text

from ...errors import CirplantError, DatabaseUnavailable, log
from .migrations import Migration
from .sqlite import SqliteFile

if TYPE_CHECKING:
    from .postgres import PostgresBackend

_open_databases: "weakref.WeakSet[Database]" = weakref.WeakSet()


class Schema(NamedTuple):
    """Where in PostgreSQL a database's tables are. `name` is ours, and never a user's text."""

    url: str
    name: str

    def __repr__(self) -> str:
        return self.name  # The URL may hold a password.


class _SqliteBackend:
    """A durable SQLite file, with the same members as PostgresBackend."""

    begin_statement = text("BEGIN IMMEDIATE")
    lock_timeout = -1.0  # With a local file, a writer waits for this process's others without end.

    def __init__(self, path: Path, migrations: Sequence[Migration]) -> None:
        self._file = SqliteFile(path, migrations, durable=True)
        self.engine = create_engine(
            "sqlite://", creator=self._file.connect, poolclass=QueuePool, max_overflow=-1
        )
        # Closing the last connection moves the write-ahead log into the main file.
        weakref.finalize(self, self.engine.dispose)

    def translate_errors(self) -> AbstractContextManager[None]:
        return self._file.translate_errors()

    def execute_first(self, connection: Connection, statement: Executable) -> CursorResult[Any]:
        return connection.execute(statement)

    def checkpoint(self) -> None:
        with self.translate_errors(), self.engine.begin() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()


def _open_backend(
    place: Path | Schema, migrations: Sequence[Migration]
) -> "_SqliteBackend | PostgresBackend":
    if not isinstance(place, Schema):
        return _SqliteBackend(place, migrations)
    from .postgres import PostgresBackend  # Those who use SQLite never load it.

    return PostgresBackend(place.url, place.name, migrations)


class _ThreadState(threading.local):
    connection: Connection | None = None  # That of the thread's open transaction.


class Database:
    """The tables in a SQLite file or a PostgreSQL schema, migrated to the newest version.

    A statement joins its thread's `transaction` if there is one, and otherwise commits alone.
    """

    def __init__(self, place: Path | Schema, migrations: Sequence[Migration]) -> None:
        self._backend = _open_backend(place, migrations)
        self._thread = _ThreadState()
        # A waiting writer polls in SQLite, and takes up a connection in PostgreSQL. Our own
        # threads queue here instead.
        self._write_lock = threading.Lock()
        _open_databases.add(self)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Hold the write lock of every thread, process and server, then commit all or nothing.

        A transaction inside another is part of the outer one.
        """
        with self._locked_connection():
            yield

    @contextmanager
    def _locked_connection(self) -> Iterator[Connection]:
        if self._thread.connection is not None:
            yield self._thread.connection
            return
        backend = self._backend
        if not self._write_lock.acquire(timeout=backend.lock_timeout):
            raise DatabaseUnavailable
        try:
            with backend.translate_errors(), backend.engine.connect() as connection:
                backend.execute_first(connection, backend.begin_statement)
                self._thread.connection = connection
                yield connection
                connection.commit()
        finally:
            self._thread.connection = None
            self._write_lock.release()

    def write(self, statement: Executable) -> int:
        """Run a statement, and return the number of rows that it changed."""
        with self._locked_connection() as connection:
            return connection.execute(statement).rowcount

    def rows(self, query: Executable) -> Sequence[Any]:
        """Return all of a query's rows."""
        if self._thread.connection is not None:
            return self._thread.connection.execute(query).all()
        backend = self._backend
        with backend.translate_errors(), backend.engine.connect() as connection:
            return backend.execute_first(connection, query).all()

    def value(self, query: Executable) -> Any:
        """Return the first column of a query's first row, or None if it has no rows."""
        rows = self.rows(query)
        return rows[0][0] if rows else None

    def checkpoint(self) -> None:
        """Move a file's write-ahead log into the main file, and empty it."""
        self._backend.checkpoint()


def checkpoint_all() -> None:
    """Checkpoint every open database, so that a backup of the main files holds everything."""
    for database in list(_open_databases):
        try:
            database.checkpoint()
        except CirplantError as error:
            log.warning("%s", error)
