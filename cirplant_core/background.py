"""A long job on a thread of its own, whose progress and failure others can read."""

import atexit
import threading
from collections.abc import Callable

from .errors import CirplantError, first_line, log
from .progress import OnProgress, Progress

_STOPPING_SECONDS = 10


class Stopped(Exception):
    """Raised from a job's progress report, to end it between two steps."""


def run_aside(job: Callable[[], object], stopping: threading.Event) -> threading.Thread | None:
    """If the program ends first, `stopping` is set and the job is given a while to heed it."""

    def leave_off() -> None:
        stopping.set()
        thread.join(_STOPPING_SECONDS)

    def run() -> None:
        try:
            job()
        finally:
            atexit.unregister(leave_off)

    if not threading.main_thread().is_alive():  # Too late: nobody would wait for a new thread.
        stopping.set()
        job()
        return None
    thread = threading.Thread(target=run, daemon=True)
    atexit.register(leave_off)  # The interpreter would abort under a running model.
    thread.start()
    return thread


class Background:
    """Runs one job at a time. `progress` is None while there is none."""

    def __init__(self) -> None:
        self.progress: Progress | None = None
        self.failure: str | None = None
        self._lock, self._stopping = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None

    def _report(self, progress: Progress) -> None:
        if self._stopping.is_set():
            raise Stopped
        self.progress = progress

    def start(self, job: Callable[[OnProgress], object]) -> None:
        def run() -> None:
            try:
                job(self._report)
            except Stopped:
                pass
            except Exception as error:  # Nobody can catch it on this thread; the page shows it.
                known = isinstance(error, CirplantError)
                self.failure = str(error) if known else f"Learning stopped: {first_line(error)}"
                log.error("%s", self.failure, exc_info=not known)
            finally:
                self.progress = None

        with self._lock:
            if self.progress is None:
                self.progress, self.failure = Progress("Getting ready", 0, 0), None
                self._thread = run_aside(run, self._stopping)

    def stop(self) -> None:
        self._stopping.set()
        if self._thread:
            self._thread.join(_STOPPING_SECONDS)
