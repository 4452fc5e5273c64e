"""How long jobs report on themselves."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple


class Progress(NamedTuple):
    stage: str
    done: int
    total: int
    seconds_left: float | None = None


OnProgress = Callable[[Progress], object]
_preparations: dict[object, Progress] = {}


@contextmanager
def preparing(stage: str) -> Iterator[OnProgress]:
    """For a model's download or conversion, which any job may set off and all of them wait for."""
    key = object()
    _preparations[key] = Progress(stage, 0, 0)
    try:
        yield lambda now: _preparations.update({key: now})
    finally:
        del _preparations[key]


def preparation() -> Progress | None:
    """The oldest that is under way. A download counts megabytes."""
    return next(iter(_preparations.copy().values()), None)


class Meter:
    """Counts the steps of one stage and estimates the time left from their pace."""

    def __init__(self, stage: str, total: int, report: OnProgress | None, done: int = 0) -> None:
        self._report = report or (lambda progress: None)
        self._progress = Progress(stage, done, total)
        # The first step pays for loading a model, so the pace is taken from its end.
        self._origin: tuple[float, int] | None = None
        self._report(self._progress)

    def advance(self, steps: int = 1) -> None:
        done, now, left = self._progress.done + steps, time.monotonic(), None
        if self._origin is None:
            self._origin = (now, done)
        else:
            pace = (now - self._origin[0]) / (done - self._origin[1])
            left = pace * (self._progress.total - done)
        self._progress = self._progress._replace(done=done, seconds_left=left)
        self._report(self._progress)
