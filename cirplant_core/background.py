"""Background jobs: work on a thread of its own, which can be watched and stopped."""

import atexit
import math
import threading
import time
from collections.abc import Callable

from .errors import CirplantError, first_line, log
from .progress import Progress

_GRACE_SECONDS = 10.0
_POLL_SECONDS = 0.1

Work = Callable[["Job"], object]

_running: dict[threading.Thread, "Job"] = {}
_running_lock = threading.Lock()


class Stopped(Exception):
    """Raised inside a job's work to end it between two steps. It is not a failure."""


class Job:
    """Runs one piece of work at a time, on a named thread.

    The work is a function that is given the job. It calls `report`, `sleep`, `wait_for` or `check`
    between its steps, and they raise `Stopped` once the job has been asked to stop. A job that has
    finished or failed can be started again, but one that was stopped stays stopped.

    Jobs are stopped and waited for when the program ends, because the interpreter aborts if it
    shuts down while a thread is inside a model or a folder watch.

    Attributes:
        progress: The latest report, or None while no work runs.
        failure: Why the latest work failed, as a message for the user, or None.
        stopping: Set once the job has been asked to stop, for libraries that take an event.
    """

    def __init__(self, name: str, *, grace_seconds: float = _GRACE_SECONDS) -> None:
        """`name` names the thread and begins the message of a failure: "Learning stopped: ...".

        `grace_seconds` is how long `stop`, and the end of the program, wait for the work to end.
        """
        self.name = name
        self.grace_seconds = grace_seconds
        self.progress: Progress | None = None
        self.failure: str | None = None
        self.stopping = threading.Event()
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._queued: Work | None = None
        self._idle = threading.Event()
        self._idle.set()

    # For the job's owner.

    @property
    def is_running(self) -> bool:
        return not self._idle.is_set()

    def start(self, work: Work, *, queue: bool = False) -> None:
        """Run `work(job)` in the background.

        If the job is already running, nothing happens. With `queue`, the work instead runs once
        more after the current run, however often it was asked for meanwhile.
        """
        with self._lock:
            if self.is_running:
                if queue:
                    self._queued = work
                return
            self.progress = Progress("Getting ready", 0, 0)
            self.failure = None
            self._idle.clear()

        if is_exiting():
            # Nobody would wait for a new thread, so the work gets to clean up on this one.
            self.stopping.set()
            self._run(work)
        else:
            self._start_thread(work)

    def wait(self, seconds: float | None = None) -> bool:
        """Wait for the work to end. Returns False if it still runs after `seconds`."""
        if self._thread is threading.current_thread():
            return False
        return self._idle.wait(seconds)

    def stop(self, *, patiently: bool = False) -> bool:
        """Ask the work to stop, and wait for it. Returns False if it outlasted the grace time.

        With `patiently` it waits for as long as the work takes to end.
        """
        self.stopping.set()
        return self.wait(None if patiently else self.grace_seconds)

    # For the work. Each raises `Stopped` once the job has been asked to stop.

    def check(self) -> None:
        if self.stopping.is_set():
            raise Stopped

    def report(self, progress: Progress) -> None:
        """Publish progress. Pass this wherever an `OnProgress` is taken."""
        self.check()
        self.progress = progress

    def sleep(self, seconds: float) -> None:
        self.stopping.wait(seconds)
        self.check()

    def wait_for(self, event: threading.Event, seconds: float = math.inf) -> bool:
        """Wait until `event` is set. Returns False if `seconds` pass first."""
        deadline = time.monotonic() + seconds
        while True:
            self.check()
            seconds_left = deadline - time.monotonic()
            if event.wait(min(seconds_left, _POLL_SECONDS)):
                return True
            if seconds_left <= _POLL_SECONDS:
                return False

    # The thread.

    def _start_thread(self, work: Work) -> None:
        # A daemon, or Python would wait for it to end before `atexit` could ask it to.
        thread = threading.Thread(
            target=self._run_thread, args=[work], name=f"cirplant: {self.name}", daemon=True
        )
        with _running_lock:
            self._thread = thread
            thread.start()
            _running[thread] = self
            # The last handler to be registered runs first. Ours must run before those of the
            # libraries that the work may be using.
            atexit.unregister(stop_all_jobs)
            atexit.register(stop_all_jobs)

    def _run_thread(self, work: Work) -> None:
        try:
            self._run(work)
        finally:
            with _running_lock:
                del _running[threading.current_thread()]

    def _run(self, work: Work) -> None:
        next_work: Work | None = work
        while next_work:
            try:
                next_work(self)
            except Stopped:
                pass
            except BaseException as error:  # Nobody else can catch it on this thread.
                self._record_failure(error)
            next_work = self._take_queued_or_finish()

    def _take_queued_or_finish(self) -> Work | None:
        with self._lock:
            work = self._queued
            self._queued = None
            if work is None:
                self.progress = None
                self._idle.set()
            return work

    def _record_failure(self, error: BaseException) -> None:
        is_expected = isinstance(error, CirplantError)
        self.failure = str(error) if is_expected else f"{self.name} stopped: {first_line(error)}"
        # Python shuts thread pools down at exit, which the user need not hear of.
        if not is_exiting():
            log.error("%s", self.failure, exc_info=not is_expected)


def is_exiting() -> bool:
    """Whether the main thread has ended, so that Python is shutting down."""
    return not threading.main_thread().is_alive()


def check_current_job() -> None:
    """Raise `Stopped` if this thread belongs to a job that has been asked to stop.

    It is for long loops that any caller may reach, and does nothing outside a job.
    """
    with _running_lock:
        job = _running.get(threading.current_thread())
    if job:
        job.check()


def stop_all_jobs(seconds: float = math.inf) -> bool:
    """Stop every running job, and wait for them together, each up to its grace time.

    It waits at most `seconds` in all, and returns whether every job has ended. It is also called
    when the program ends.
    """
    began = time.monotonic()
    asked: dict[threading.Thread, Job] = {}
    while True:  # A job may start another as it ends.
        with _running_lock:
            new = {thread: job for thread, job in _running.items() if thread not in asked}
        new.pop(threading.current_thread(), None)
        if not new:
            return not any(thread.is_alive() for thread in asked)
        asked.update(new)
        for job in new.values():
            job.stopping.set()
        for thread, job in new.items():
            deadline = began + min(job.grace_seconds, seconds)
            thread.join(max(0, deadline - time.monotonic()))
