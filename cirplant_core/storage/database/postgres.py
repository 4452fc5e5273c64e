"""A PostgreSQL server, and one schema in it, which stands where a SQLite file would.

Nothing is set for longer than a transaction, so a pooler such as PgBouncer may stand between.
The driver is imported only when a connection is made.
"""

import weakref
import zlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, CursorResult, Executable, create_engine, event, exc, text

from ...errors import CirplantError, DatabaseUnavailable, first_line, log
from ..home import DATABASE_URL_VARIABLE
from .address import cause_of_failure, connection_settings
from .migrations import Migration

_MOST_CONNECTIONS = 10  # For each process.
_TIMEOUT_SECONDS = 10  # How long to wait for a free connection, or for the write lock.

# SQLSTATE codes.
_NO_PRIVILEGE = "42501"
_NO_TABLE = "42P01"
_READ_ONLY = "25006"


def _lock_key(name: str) -> int:
    """Return a key for an advisory lock, which must fit a signed 32-bit integer."""
    return zlib.crc32(name.encode()) >> 1


def _begin_statement(schema: str) -> Executable:
    """Return the statement that begins a transaction and takes the schema's write lock.

    The server's own defaults may differ. A snapshot must be taken after the lock, a commit must
    reach the disk, and a process that freezes while it holds the lock must lose it. The lock's
    first key sets it apart from another program's.
    """
    return text(f"""
        BEGIN ISOLATION LEVEL READ COMMITTED;
        SET LOCAL lock_timeout = '{_TIMEOUT_SECONDS}s';
        SET LOCAL idle_in_transaction_session_timeout = '{_TIMEOUT_SECONDS}s';
        SELECT set_config('synchronous_commit', 'on', true)
            WHERE current_setting('synchronous_commit') = 'off';
        SELECT pg_advisory_xact_lock({_lock_key("cirplant")}, {_lock_key(schema)})
        """)


def _reconnect_after_failover(context: Any) -> None:
    """After a failover, open connections lead to a read-only server, so drop them."""
    if getattr(context.original_exception, "sqlstate", None) == _READ_ONLY:
        context.is_disconnect = True


class _Server:
    """This process's connections to one server, which all its schemas share."""

    def __init__(self, url: str) -> None:
        self._settings = connection_settings(url)
        self._was_reached = False
        self._is_down = False
        # A weak reference, or the engine would keep this object and its connections alive.
        server = weakref.proxy(self)
        self.engine = create_engine(
            "postgresql+psycopg://",
            creator=lambda: server._connect(),
            pool_size=_MOST_CONNECTIONS,
            max_overflow=0,
            pool_timeout=_TIMEOUT_SECONDS,
            hide_parameters=True,
        )
        event.listen(self.engine, "handle_error", _reconnect_after_failover)
        weakref.finalize(self, self.engine.dispose)

    def _connect(self) -> Any:
        """Return a connection that commits each statement, unless it is told to BEGIN."""
        import psycopg
        from psycopg.types.string import StrDumperUnknown

        class DumperWithoutNul(StrDumperUnknown):
            """PostgreSQL's text cannot hold a NUL, and any visitor can send one."""

            def dump(self, obj: str) -> Any:
                return super().dump(obj.replace("\0", "\N{REPLACEMENT CHARACTER}"))

        try:
            connection = psycopg.connect(autocommit=True, prepare_threshold=None, **self._settings)
        except (psycopg.Error, UnicodeError) as error:
            raise self._unavailable(cause_of_failure(error)) from None
        if connection.info.parameter_status("server_encoding") != "UTF8":
            connection.close()
            raise CirplantError(
                f"The database in {DATABASE_URL_VARIABLE} cannot hold every language's text. Make "
                "one with `createdb --encoding UTF8 --template template0`."
            )
        connection.adapters.register_dumper(str, DumperWithoutNul)
        self._was_reached = True
        return connection

    def _unavailable(self, cause: str) -> DatabaseUnavailable:
        """Return the error to raise, and log the start of an outage.

        The error names the cause only at start-up, when no visitor can read it.
        """
        if not self._was_reached:
            return DatabaseUnavailable(
                f"Cannot connect to the database: {cause}. Check {DATABASE_URL_VARIABLE}, or unset "
                "it to keep the data on this machine."
            )
        if not self._is_down:
            self._is_down = True
            log.warning("The database is not answering: %s.", cause.rstrip("."))
        return DatabaseUnavailable()

    @contextmanager
    def translate_errors(self) -> Iterator[None]:
        """Turn trouble with the server into a CirplantError. A fault in our SQL stays as it is."""
        try:
            yield
        except exc.TimeoutError as error:
            raise self._unavailable("all our connections to it are busy") from error
        except (exc.OperationalError, exc.InterfaceError, exc.InternalError) as error:
            raise self._unavailable(first_line(error.orig or error)) from error
        except exc.ProgrammingError as error:
            code = getattr(error.orig, "sqlstate", None)
            if code == _NO_TABLE:
                raise self._unavailable("its tables have gone; restore it, or restart") from error
            if code == _NO_PRIVILEGE:
                raise CirplantError(
                    f"The user in {DATABASE_URL_VARIABLE} may not make or use cirplant's tables. "
                    "Make that user the database's owner, and use the same one on every server."
                ) from None
            raise
        except exc.StatementError as error:
            # SQLAlchemy wraps what `_connect` raises when a statement is tried a second time.
            if isinstance(error.orig, CirplantError):
                raise error.orig from None
            raise
        if self._is_down:
            self._is_down = False
            log.warning("The database is answering again.")


@lru_cache(maxsize=4)  # It holds the pool of connections.
def _server_at(url: str) -> _Server:
    return _Server(url)


class PostgresBackend:
    """The schema of this name on the server at `url`, migrated to the newest version."""

    lock_timeout = float(_TIMEOUT_SECONDS)

    def __init__(self, url: str, schema: str, migrations: Sequence[Migration]) -> None:
        self._server = _server_at(url)
        self._schema = schema
        self.engine = self._server.engine.execution_options(schema_translate_map={None: schema})
        self.begin_statement = _begin_statement(schema)
        with self.translate_errors(), self.engine.connect() as connection:
            # Under the write lock, since another server may be starting too.
            self.execute_first(connection, self.begin_statement)
            self._migrate(connection, migrations)
            connection.commit()

    def translate_errors(self) -> AbstractContextManager[None]:
        """Turn trouble with the server into a CirplantError."""
        return self._server.translate_errors()

    def execute_first(self, connection: Connection, statement: Executable) -> CursorResult[Any]:
        """Run a connection's first statement, and retry if it was cut while it lay in the pool."""
        try:
            return connection.execute(statement)
        except exc.DBAPIError as error:
            if not error.connection_invalidated:
                raise
        connection.rollback()
        return connection.execute(statement)

    def checkpoint(self) -> None:
        """Do nothing, since PostgreSQL makes its own checkpoints."""

    def _version(self, connection: Connection) -> int:
        find_table = "SELECT 1 FROM pg_tables WHERE schemaname = %s AND tablename = 'version'"
        if not connection.exec_driver_sql(find_table, (self._schema,)).scalar():
            return 0
        return connection.exec_driver_sql(f"SELECT number FROM {self._schema}.version").scalar_one()

    def _migrate(self, connection: Connection, migrations: Sequence[Migration]) -> None:
        version = self._version(connection)
        if version > len(migrations):
            raise CirplantError("The database was written by a newer cirplant. Upgrade to open it.")
        if version == len(migrations):
            return
        connection.exec_driver_sql(f"SET LOCAL search_path = {self._schema}")
        if version == 0:
            connection.exec_driver_sql(f"CREATE SCHEMA {self._schema}")
            connection.exec_driver_sql("CREATE TABLE version AS SELECT 0 AS number")
        for migration in migrations[version:]:
            migration(connection)
        connection.exec_driver_sql(f"UPDATE version SET number = {len(migrations)}")
