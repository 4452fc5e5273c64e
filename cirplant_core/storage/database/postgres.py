"""A PostgreSQL server, and one schema in it, which stands where a SQLite file would.

Nothing is set for longer than a transaction, so a pooler such as PgBouncer may stand between.
"""

import weakref
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, CursorResult, Executable, create_engine, event, exc, text

from ...errors import CirplantError, DatabaseUnavailable, first_line, log
from .address import VARIABLE, cause_of_failure, connection_settings
from .migrations import Migration

_CONNECTIONS = 10  # For each process.
_PATIENCE_SECONDS = 10  # For a free connection, and for the write lock.
_OUR_LOCKS = zlib.crc32(b"cirplant") >> 1  # Sets our advisory locks apart from another program's.
_NO_PRIVILEGE, _NO_TABLE, _READ_ONLY = "42501", "42P01", "25006"
# The server's own defaults may differ. A snapshot must be taken after the lock, a commit must reach
# the disk, and a process that freezes while it holds the lock must lose it.
_BEGIN = f"""
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL lock_timeout = '{_PATIENCE_SECONDS}s';
    SET LOCAL idle_in_transaction_session_timeout = '{_PATIENCE_SECONDS}s';
    SELECT set_config('synchronous_commit', 'on', true)
        WHERE current_setting('synchronous_commit') = 'off';
    SELECT pg_advisory_xact_lock({_OUR_LOCKS}, {{lock}})
    """


def _reconnect_after_failover(context: Any) -> None:
    """The open connections then lead to a server that only reads."""
    if getattr(context.original_exception, "sqlstate", None) == _READ_ONLY:
        context.is_disconnect = True


class _Server:
    """The connections of this process, which all its schemas share."""

    def __init__(self, url: str) -> None:
        self._settings = connection_settings(url)
        server = weakref.proxy(self)  # Else the engine would keep it, and its connections, alive.
        self.engine = create_engine(
            "postgresql+psycopg://",
            creator=lambda: server._connect(),
            pool_size=_CONNECTIONS,
            max_overflow=0,
            pool_timeout=_PATIENCE_SECONDS,
            hide_parameters=True,
        )
        event.listen(self.engine, "handle_error", _reconnect_after_failover)
        weakref.finalize(self, self.engine.dispose)
        self._was_reached = self._is_down = False

    def _connect(self) -> Any:
        """A connection that commits each statement, unless it is told to BEGIN."""
        import psycopg
        from psycopg.types.string import StrDumperUnknown

        class WithoutNul(StrDumperUnknown):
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
                f"The database in {VARIABLE} cannot hold every language's text. Make one with "
                "`createdb --encoding UTF8 --template template0`."
            )
        connection.adapters.register_dumper(str, WithoutNul)
        self._was_reached = True
        return connection

    def _unavailable(self, cause: str) -> DatabaseUnavailable:
        """At the start the owner reads this. Later visitors do, and only the log says why."""
        if not self._was_reached:
            return DatabaseUnavailable(
                f"Cannot connect to the database: {cause}. Check {VARIABLE}, or unset it to keep "
                "the data on this machine."
            )
        if not self._is_down:
            self._is_down = True
            log.warning("The database is not answering: %s.", cause.rstrip("."))
        return DatabaseUnavailable()

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        """Trouble with the server becomes a CirplantError. A fault in our SQL stays as it is."""
        try:
            yield
        except exc.TimeoutError as error:
            raise self._unavailable("all our connections to it are busy") from error
        except (exc.OperationalError, exc.InterfaceError, exc.InternalError) as error:
            raise self._unavailable(first_line(error.orig or error)) from error
        except exc.ProgrammingError as error:
            if (code := getattr(error.orig, "sqlstate", None)) == _NO_TABLE:
                raise self._unavailable("its tables have gone; restore it, or restart") from error
            if code == _NO_PRIVILEGE:
                raise CirplantError(
                    f"The user in {VARIABLE} may not make or use cirplant's tables. Make that "
                    "user the database's owner, and use the same one on every server."
                ) from None
            raise
        except exc.StatementError as error:
            if isinstance(error.orig, CirplantError):  # From `_connect`, on a second try.
                raise error.orig from None
            raise
        if self._is_down:
            self._is_down = False
            log.warning("The database is answering again.")


@lru_cache(maxsize=4)
def _server_at(url: str) -> _Server:
    return _Server(url)


class PostgresSchema:
    patience = float(_PATIENCE_SECONDS)

    def __init__(self, url: str, name: str, migrations: Sequence[Migration]) -> None:
        self._server, self._name = _server_at(url), name
        self.explaining_errors = self._server.explaining_errors
        self.engine = self._server.engine.execution_options(schema_translate_map={None: name})
        self.begin = text(_BEGIN.format(lock=zlib.crc32(name.encode()) >> 1))
        with self.explaining_errors(), self.engine.connect() as connection:
            self.first_statement(connection, self.begin)  # Another server may be starting too.
            self._migrate(connection, migrations)
            connection.commit()

    def first_statement(self, connection: Connection, statement: Executable) -> CursorResult[Any]:
        """An idle connection may have been cut. Trying again spares a ping before each use."""
        try:
            return connection.execute(statement)
        except exc.DBAPIError as error:
            if not error.connection_invalidated:
                raise
        connection.rollback()
        return connection.execute(statement)

    def _version(self, connection: Connection) -> int:
        exists = "SELECT 1 FROM pg_tables WHERE schemaname = %s AND tablename = 'version'"
        if not connection.exec_driver_sql(exists, (self._name,)).scalar():
            return 0
        return connection.exec_driver_sql(f"SELECT number FROM {self._name}.version").scalar_one()

    def _migrate(self, connection: Connection, migrations: Sequence[Migration]) -> None:
        run = connection.exec_driver_sql
        if (version := self._version(connection)) > len(migrations):
            raise CirplantError("The database was written by a newer cirplant. Upgrade to open it.")
        if version == len(migrations):
            return
        run(f"SET LOCAL search_path = {self._name}")
        if not version:
            run(f"CREATE SCHEMA {self._name}")
            run("CREATE TABLE version AS SELECT 0 AS number")
        for migration in migrations[version:]:
            migration(connection)
        run(f"UPDATE version SET number = {len(migrations)}")

    def checkpoint(self) -> None:
        """The server looks after its own files."""
