"""How our files are read and written safely."""

import hashlib
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from ..errors import CirplantError, StorageFailure
from .home import cache as cache
from .home import home as home
from .home import keep_home_private, make_home

T = TypeVar("T")


def database_url() -> str | None:
    """PostgreSQL's address, or None for SQLite files in the home. It may hold a password."""
    return os.environ.get("CIRPLANT_DATABASE_URL", "").strip() or None


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def cannot_write(path: Path, error: OSError) -> StorageFailure:
    elsewhere = "choose a place that you can write to"
    if path.absolute().is_relative_to(home()):
        elsewhere = "set CIRPLANT_HOME to a folder that you can write to"
    return StorageFailure(
        f"Cannot write {path}: {error.strerror or error}. Check its permissions and the disk's "
        f"free space, or {elsewhere}."
    )


def make_folder(folder: Path) -> Path:
    is_at_home = folder.absolute().is_relative_to(home())
    try:
        if is_at_home:
            make_home()
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise cannot_write(folder, error) from error
    if is_at_home:
        keep_home_private()
    return folder


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a path to write to, which then takes the place of `path` whole or not at all."""
    draft = make_folder(path.parent) / f".{secrets.token_hex(6)}{path.suffix}"
    try:
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        draft.replace(path)
        if path.parent == home():
            keep_home_private()
    except OSError as error:
        raise cannot_write(path, error) from error
    finally:
        with suppress(OSError):  # A read-only disk refuses even to delete what is not there.
            draft.unlink()


@contextmanager
def locked(path: Path, *, timeout: float = -1) -> Iterator[None]:
    """Hold a lock among processes. Raises filelock's Timeout after `timeout` seconds."""
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(make_folder(path.parent) / path.name, timeout=timeout))
        except Timeout:  # Timeout is an OSError, and must not be reported as a file error below.
            raise
        except OSError as error:
            raise cannot_write(path, error) from error
        yield


def write_json(path: Path, value: object, *, indent: int | None = None) -> None:
    separators = None if indent else (",", ":")
    with replacing(path) as draft:
        draft.write_text(json.dumps(value, indent=indent, separators=separators), encoding="ascii")


def read_text(path: Path, *, newline: str | None = None) -> str:
    try:
        with path.open(encoding="utf-8-sig", newline=newline) as file:
            return file.read()
    except OSError as error:
        raise CirplantError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise CirplantError(
            f'{path} is not UTF-8 text. Save it as UTF-8 (in a spreadsheet: "CSV UTF-8").'
        ) from error


def read_json(path: Path, shape: Any = Any) -> Any:
    """The file's JSON, checked against the type `shape`."""
    try:
        value = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise CirplantError(
            f"{path} is not valid JSON at line {error.lineno}, column {error.colno}: "
            f"{error.msg}. Correct it or fetch it again."
        ) from error
    return checked(value, shape, str(path))


def checked(value: object, shape: type[T], where: str) -> T:
    try:
        return TypeAdapter(shape).validate_python(value)
    except ValidationError as error:
        problem = error.errors()[0]
        place = [f"entry {part + 1}" if isinstance(part, int) else part for part in problem["loc"]]
        raise CirplantError(
            f"{', '.join([where, *place])}: {problem['msg'].removeprefix('Value error, ')}. "
            "Correct it and try again."
        ) from error
