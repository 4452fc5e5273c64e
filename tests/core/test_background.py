import subprocess
import sys
import threading

import pytest

from cirplant_core.background import Job, check_current_job
from cirplant_core.errors import CirplantError
from cirplant_core.progress import Progress
from tests.support.servers import ROOT

ONE_JOB_STARTS_ANOTHER = """
from cirplant_core.background import Job

def first(job):
    job.stopping.wait()
    Job("Second").start(lambda second: print("told to stop:", second.stopping.is_set()))

Job("First").start(first)
"""

ALL_JOBS_ARE_STOPPED = """
import threading
from cirplant_core.background import Job, stop_all_jobs

def first(job):
    job.stopping.wait()
    Job("Second").start(lambda second: second.sleep(600))

Job("First").start(first)
print(stop_all_jobs(), threading.active_count())
Job("Deaf", grace_seconds=0).start(lambda job: threading.Event().wait())
print(stop_all_jobs())
"""


def output_of(program):
    command = [sys.executable, "-c", program]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout


def test_a_job_shows_its_progress_while_it_runs_on_a_named_thread():
    reported = threading.Event()

    def work(job):
        job.report(Progress(threading.current_thread().name, 1, 2))
        reported.set()
        job.sleep(600)

    job = Job("Counting")
    job.start(work)
    assert reported.wait(60)
    assert job.is_running
    assert job.progress == Progress("cirplant: Counting", 1, 2)
    assert job.stop()
    assert (job.is_running, job.progress, job.failure) == (False, None, None)


def loop_without_the_job(job):
    while True:
        check_current_job()


@pytest.mark.parametrize(
    "work",
    [lambda job: job.sleep(600), lambda job: job.wait_for(threading.Event()), loop_without_the_job],
)
def test_every_kind_of_wait_can_be_stopped(work):
    job = Job("Waiting")
    job.start(work)
    assert job.stop()
    assert job.failure is None


def test_waiting_for_an_event_tells_whether_it_came():
    event = threading.Event()
    assert not Job("Waiting").wait_for(event, 0.01)
    event.set()
    assert Job("Waiting").wait_for(event, 0)


@pytest.mark.parametrize(
    ("error", "message"),
    [(CirplantError("No room."), "No room."), (ValueError("odd\nmore"), "Learning stopped: odd")],
)
def test_a_failure_is_kept_until_the_next_start(error, message, caplog):
    def fail(job):
        raise error

    job = Job("Learning")
    job.start(fail)
    job.wait()
    assert job.failure == message
    assert message in caplog.text
    job.start(lambda job: None)
    job.wait()
    assert job.failure is None


@pytest.mark.parametrize(("queue", "expected"), [(False, []), (True, ["ran"])])
def test_work_for_a_running_job_is_dropped_or_runs_once_afterwards(queue, expected):
    release = threading.Event()
    runs = []
    job = Job("Reading")
    job.start(lambda job: job.wait_for(release))
    for _ in range(3):
        job.start(lambda job: runs.append("ran"), queue=queue)
    release.set()
    job.wait()
    assert runs == expected


@pytest.mark.slow
def test_all_jobs_can_be_stopped_at_once():
    assert output_of(ALL_JOBS_ARE_STOPPED) == "True 1\nFalse\n"


@pytest.mark.slow
def test_a_job_that_starts_while_the_program_ends_is_told_to_stop():
    assert output_of(ONE_JOB_STARTS_ANOTHER) == "told to stop: True\n"
