"""Safe reading and writing of files, with errors that name the cause and the remedy."""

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
from .home import home_folder, keep_home_private, make_home

T = TypeVar("T")


def content_hash(data: bytes) -> str:
    """Return the hash by which we identify content: the first 32 hex digits of its SHA-256."""
    return hashlib.sha256(data).hexdigest()[:32]


def _is_in_home(path: Path) -> bool:
    return path.absolute().is_relative_to(home_folder())


def _write_failure(path: Path, error: OSError) -> StorageFailure:
    if _is_in_home(path):
        remedy = "set CIRPLANT_HOME to a folder that you can write to"
    else:
        remedy = "choose a place that you can write to"
    return StorageFailure(
        f"Cannot write {path}: {error.strerror or error}. Check its permissions and the disk's "
        f"free space, or {remedy}."
    )


def make_folder(folder: Path) -> Path:
    """Make a folder and its parents, and return it. One in the home is closed to other accounts."""
    is_in_home = _is_in_home(folder)
    try:
        if is_in_home:
            make_home()
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _write_failure(folder, error) from error
    if is_in_home:
        keep_home_private()
    return folder


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a draft's path to write to. The draft then replaces `path`, whole or not at all."""
    make_folder(path.parent)
    draft = path.parent / f".{secrets.token_hex(6)}{path.suffix}"
    try:
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        draft.replace(path)
        if path.parent == home_folder():
            keep_home_private()
    except OSError as error:
        raise _write_failure(path, error) from error
    finally:
        with suppress(OSError):  # A read-only disk refuses even to delete what is not there.
            draft.unlink()


@contextmanager
def locked(path: Path, *, timeout: float = -1) -> Iterator[None]:
    """Hold a lock among processes. Raises filelock's Timeout after `timeout` seconds."""
    make_folder(path.parent)
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(path, timeout=timeout))
        except Timeout:  # Timeout is an OSError, and must not be reported as a file error below.
            raise
        except OSError as error:
            raise _write_failure(path, error) from error
        yield


def write_json(path: Path, value: object, *, indent: int | None = None) -> None:
    """Write a value as JSON, whole or not at all. Without `indent` it has no spaces."""
    separators = None if indent else (",", ":")
    with atomic_write(path) as draft:
        text = json.dumps(value, indent=indent, separators=separators)
        draft.write_text(text, encoding="ascii")


def read_text(path: Path, *, newline: str | None = None) -> str:
    """Return a UTF-8 file's text, without any byte order mark. `newline` is as for `open`."""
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
    """Return the file's JSON as a value of the type `shape`."""
    try:
        value = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise CirplantError(
            f"{path} is not valid JSON at line {error.lineno}, column {error.colno}: "
            f"{error.msg}. Correct it or fetch it again."
        ) from error
    return validate(value, shape, str(path))


def validate(value: object, shape: type[T], where: str) -> T:
    """Return plain data as a value of the type `shape`. An error's message begins with `where`."""
    try:
        return TypeAdapter(shape).validate_python(value)
    except ValidationError as error:
        problem = error.errors()[0]
        steps = [f"entry {step + 1}" if isinstance(step, int) else step for step in problem["loc"]]
        place = ", ".join([where, *steps])
        reason = problem["msg"].removeprefix("Value error, ")
        raise CirplantError(f"{place}: {reason}. Correct it and try again.") from error
