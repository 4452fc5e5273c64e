"""A throw-away PostgreSQL on a free loopback port, and the fixtures that use it."""

import glob
import os
import secrets
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import psycopg
import pytest

from tests.support.servers import free_port

PASSWORD = "hunter2-of-the-tests"
_NEEDED = ("initdb", "postgres")
_USUAL_FOLDERS = (
    "/usr/lib/postgresql/*/bin",
    "/opt/homebrew/opt/postgresql*/bin",
    "/usr/local/opt/postgresql*/bin",
)


def find_programs() -> Path | None:
    """The folder of initdb and postgres. Debian and Homebrew leave it off the PATH."""
    folders = []
    if initdb := shutil.which("initdb"):
        folders.append(str(Path(initdb).resolve().parent))
    if pg_config := shutil.which("pg_config"):
        said = subprocess.run([pg_config, "--bindir"], capture_output=True, text=True)
        folders.append(said.stdout.strip())
    for pattern in _USUAL_FOLDERS:
        folders += sorted(glob.glob(pattern), reverse=True)
    whole = (each for each in folders if all(shutil.which(n, path=each) for n in _NEEDED))
    return next(map(Path, whole), None)


class Postgres:
    """`settings` are the server's own, such as fsync="off"."""

    def __init__(self, **settings: str) -> None:
        if (programs := find_programs()) is None:
            install = "brew" if shutil.which("brew") else "sudo apt-get"
            raise RuntimeError(f"PostgreSQL is not installed. Run: {install} install postgresql")
        self._programs, self._folder = programs, Path(tempfile.mkdtemp(prefix="cirplant-postgres-"))
        self.port = free_port()
        own = {"port": self.port, "listen_addresses": "127.0.0.1", "unix_socket_directories": ""}
        self._flags = [f"--{name}={value}" for name, value in (own | settings).items()]
        self._running: dict[str, Any] = {"cwd": self._folder}
        if os.geteuid() == 0:  # It refuses to run as root.
            self._running["user"] = "nobody"
            shutil.chown(self._folder, "nobody")
        self.process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        (self._folder / "password").write_text(PASSWORD)
        (self._folder / "password").chmod(0o644)
        flags = "-D data -U admin --pwfile password -A scram-sha-256 -E UTF8 --locale C --no-sync"
        command = [str(self._programs / "initdb"), *flags.split()]
        made = subprocess.run(command, capture_output=True, text=True, **self._running)
        assert made.returncode == 0, made.stderr
        self.start()
        self.run(f"CREATE ROLE app LOGIN PASSWORD '{PASSWORD}'")
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()
        shutil.rmtree(self._folder)

    def start(self) -> None:
        if self.process:
            return
        log, command = self._folder / "log", [str(self._programs / "postgres"), "-D", "data"]
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [*command, *self._flags], stdout=output, stderr=output, **self._running
            )
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(psycopg.OperationalError):
                self.run("SELECT 1")
                return
            time.sleep(0.05)
        raise RuntimeError(f"PostgreSQL did not start:\n{log.read_text()}")

    def stop(self) -> None:
        """As in a crash: it writes nothing more, and recovers from its log at the next start."""
        if self.process:
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait()
            self.process = None

    def url(self, database: str, user: str = "app") -> str:
        return f"postgresql://{user}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def run(self, sql: str, database: str = "postgres") -> list[Any]:
        """As the superuser."""
        with psycopg.connect(self.url(database, "admin"), autocommit=True) as connection:
            cursor = connection.execute(sql.encode())
            return cursor.fetchall() if cursor.description else []

    def new_database(self, options: str = "OWNER app") -> str:
        """Returns its name. The user who owns it has no other right."""
        name = f"test_{secrets.token_hex(6)}"
        self.run(f"CREATE DATABASE {name} {options}")
        return name


@pytest.fixture(scope="session")
def postgres_server() -> Iterator[Postgres]:
    # Defaults that some hosts have, and that would break a store which relied on the usual ones.
    unkind = {"synchronous_commit": "off", "default_transaction_isolation": "repeatable read"}
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("PG")]:
            patch.delenv(name)  # PGHOSTADDR, for one, would lead to another server.
        with Postgres(fsync="off", max_connections="300", **unkind) as server:
            yield server


@pytest.fixture
def postgres(postgres_server: Postgres) -> Iterator[Postgres]:
    """The test may stop it."""
    yield postgres_server
    postgres_server.start()


@pytest.fixture
def database(postgres: Postgres, home: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[str]:
    """The name of an empty database, which CIRPLANT_DATABASE_URL now leads to."""
    name = postgres.new_database()
    monkeypatch.setenv("CIRPLANT_DATABASE_URL", postgres.url(name))
    yield name
    postgres.start()
    postgres.run(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def either_database(request: pytest.FixtureRequest) -> None:
    if request.param == "postgres":
        request.getfixturevalue("database")


on_both_databases = pytest.mark.usefixtures("either_database")
