import subprocess
import sys

import pytest

from tests.support.servers import ROOT

ONE_JOB_STARTS_ANOTHER = """
import threading
from cirplant_core.background import run_aside

first, second = threading.Event(), threading.Event()

def job():
    first.wait()
    run_aside(lambda: print("told to stop:", second.is_set()), second)

run_aside(job, first)
"""


@pytest.mark.slow
def test_a_job_that_starts_while_the_program_ends_is_told_to_stop():
    command = [sys.executable, "-c", ONE_JOB_STARTS_ANOTHER]
    ended = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert (ended.returncode, ended.stdout) == (0, "told to stop: True\n")
