"""Results go to standard output; progress and warnings to standard error."""

import io
import logging
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from rich import progress as bars
from rich.console import Console

from cirplant_core.progress import OnProgress, Progress

# File names and sentences are printed as they are: no markup, emoji codes or wrapping.
console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
_LOG_SECONDS = 10


class Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        console.print(self.format(record))


def escape_what_cannot_be_encoded() -> None:
    """A pipe on Windows is often cp1252, which has no code for most of the world's file names."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def printable(text: str) -> str:
    """Control characters in someone's text must not reach the terminal as commands."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def say(line: str) -> None:
    print(line, flush=True)


def table(rows: Sequence[Sequence[str]]) -> str:
    rows = [[printable(cell) for cell in row] for row in rows]
    first, *rest = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, cells, rest)]) for name, *cells in rows
    )


def _count(now: Progress) -> str:
    left = f", {timedelta(seconds=round(now.seconds_left))} left" if now.seconds_left else ""
    return f"{now.done:,} of {now.total:,}{left}"


def log_progress() -> OnProgress:
    """A progress callback that prints a line now and then."""
    due = 0.0

    def report(now: Progress) -> None:
        nonlocal due
        if time.monotonic() >= due or now.done == now.total:
            console.print(f"{now.stage}: {_count(now)}")
            due = time.monotonic() + _LOG_SECONDS

    return report


@contextmanager
def progress_shown() -> Iterator[OnProgress]:
    """A bar in a terminal, and lines in a log."""
    if not console.is_terminal:
        yield log_progress()
        return
    columns = (
        bars.TextColumn("{task.description}"),
        bars.BarColumn(),
        bars.TextColumn("{task.fields[count]}"),
    )
    with bars.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=None, count="")
        yield lambda now: bar.update(
            task, description=now.stage, completed=now.done, total=now.total, count=_count(now)
        )
