"""A database of what cannot be rebuilt, used through SQLAlchemy Core."""

import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import Connection, CursorResult, Executable, QueuePool, create_engine, text

from ...errors import CirplantError, DatabaseUnavailable, log
from .migrations import Migration
from .sqlite import SqliteFile

if TYPE_CHECKING:
    from .postgres import PostgresSchema

_OPEN: "weakref.WeakSet[Database]" = weakref.WeakSet()


class Schema(NamedTuple):
    """Where in PostgreSQL a database's tables are. `name` is ours, and never a user's text."""

    url: str
    name: str

    def __repr__(self) -> str:
        return self.name  # The URL may hold a password.


class _DurableFile:
    begin = text("BEGIN IMMEDIATE")
    patience = -1.0  # Seconds to wait for this process's other writers: a disk does not go away.

    def __init__(self, path: Path, migrations: Sequence[Migration]) -> None:
        file = SqliteFile(path, migrations, durable=True)
        self.explaining_errors = file.explaining_errors
        self.engine = create_engine(
            "sqlite://", creator=file.connect, poolclass=QueuePool, max_overflow=-1
        )
        # Closing the last connection moves the write-ahead log into the main file.
        weakref.finalize(self, self.engine.dispose)

    def first_statement(self, connection: Connection, statement: Executable) -> CursorResult[Any]:
        return connection.execute(statement)

    def checkpoint(self) -> None:
        with self.explaining_errors(), self.engine.begin() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()


def _backend_at(
    place: Path | Schema, migrations: Sequence[Migration]
) -> "_DurableFile | PostgresSchema":
    if not isinstance(place, Schema):
        return _DurableFile(place, migrations)
    from .postgres import PostgresSchema

    return PostgresSchema(place.url, place.name, migrations)


class Database:
    """Statements join their thread's `transaction` if it has one, and otherwise commit alone."""

    def __init__(self, place: Path | Schema, migrations: Sequence[Migration]) -> None:
        self._backend = _backend_at(place, migrations)
        self._thread = threading.local()
        # A waiting writer polls in SQLite, and takes up a connection in PostgreSQL. Our own
        # threads queue here instead.
        self._writing = threading.Lock()
        _OPEN.add(self)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Hold the write lock of every thread, process and server, then commit all or nothing."""
        if getattr(self._thread, "connection", None) is not None:
            yield
            return
        if not self._writing.acquire(timeout=self._backend.patience):
            raise DatabaseUnavailable
        try:
            with self._backend.explaining_errors(), self._backend.engine.connect() as connection:
                self._backend.first_statement(connection, self._backend.begin)
                self._thread.connection = connection
                yield
                connection.commit()
        finally:
            self._thread.connection = None
            self._writing.release()

    def write(self, statement: Executable) -> int:
        """Returns the number of rows that it changed."""
        with self.transaction():
            return self._thread.connection.execute(statement).rowcount

    def rows(self, query: Executable) -> Sequence[Any]:
        if (joined := getattr(self._thread, "connection", None)) is not None:
            return joined.execute(query).all()
        with self._backend.explaining_errors(), self._backend.engine.connect() as connection:
            return self._backend.first_statement(connection, query).all()

    def value(self, query: Executable) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(query)
        return rows[0][0] if rows else None

    def checkpoint(self) -> None:
        """Move a file's write-ahead log into the main file, and empty it."""
        self._backend.checkpoint()


def checkpoint_all() -> None:
    """Before a process ends abruptly, so that a backup of the main files holds everything."""
    for database in list(_OPEN):
        try:
            database.checkpoint()
        except CirplantError as error:
            log.warning("%s", error)
