"""Results go to standard output; progress and warnings to standard error."""

import io
import logging
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import rich.progress
from rich.console import Console

from cirplant_core.progress import OnProgress, Progress
from cirplant_core.storage import atomic_write

# File names and sentences are printed as they are: no markup, emoji codes or wrapping.
console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
_SECONDS_BETWEEN_LOG_LINES = 10


class ConsoleHandler(logging.Handler):
    """Prints the core's warnings through the console, so that they do not break a progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        console.print(self.format(record))


def escape_unencodable_output() -> None:
    """A pipe on Windows is often cp1252, which has no code for most of the world's file names."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def printable(text: str) -> str:
    """Escape control characters, which must not reach the terminal as commands."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def say(line: str) -> None:
    """Print a result."""
    print(line, flush=True)


def warn(*warnings: str) -> None:
    for warning in warnings:
        console.print(f"WARNING: {warning}")


def write_file(path: Path, content: bytes) -> None:
    """Write a file whole or not at all, and say so."""
    with atomic_write(path) as draft:
        draft.write_bytes(content)
    console.print(f"Wrote {path}")


def table(rows: Sequence[Sequence[str]]) -> str:
    """Rows as lines of text, with the first column aligned left and the others right."""
    escaped = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*escaped, strict=True)]
    lines = []
    for row in escaped:
        cells = [cell.rjust(width) for cell, width in zip(row, widths, strict=True)]
        cells[0] = row[0].ljust(widths[0])
        lines.append("  ".join(cells))
    return "\n".join(lines)


def log_progress() -> OnProgress:
    """A progress callback that prints a line now and then, and at the end of each stage."""
    next_line_at = 0.0

    def report(progress: Progress) -> None:
        nonlocal next_line_at
        if time.monotonic() >= next_line_at or progress.done == progress.total:
            console.print(f"{progress.stage}: {_count_in_words(progress)}")
            next_line_at = time.monotonic() + _SECONDS_BETWEEN_LOG_LINES

    return report


@contextmanager
def show_progress() -> Iterator[OnProgress]:
    """Yields a progress callback that draws a bar in a terminal, and prints lines in a log."""
    if not console.is_terminal:
        yield log_progress()
        return
    bar = rich.progress.Progress(
        rich.progress.TextColumn("{task.description}"),
        rich.progress.BarColumn(),
        rich.progress.TextColumn("{task.fields[count]}"),
        console=console,
        transient=True,
        redirect_stdout=False,
    )
    task = bar.add_task("Starting", total=None, count="")

    def report(progress: Progress) -> None:
        bar.update(
            task,
            description=progress.stage,
            completed=progress.done,
            total=progress.total,
            count=_count_in_words(progress),
        )

    with bar:
        yield report


def _count_in_words(progress: Progress) -> str:
    count = f"{progress.done:,} of {progress.total:,}"
    if progress.seconds_left:
        count += f", {timedelta(seconds=round(progress.seconds_left))} left"
    return count
