"""How parallel workers share the machine."""

import gc
import os

import pytest

_MOST_WORKERS = 6  # Each may hold a browser, a server and a model.


def _cores():
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


def pytest_xdist_auto_num_workers():
    return min(_cores(), _MOST_WORKERS)


def pytest_configure(config):
    workers = config.getoption("numprocesses")
    if workers:
        # Workers inherit this. With a thread for each core in each, they would spin against
        # one another.
        os.environ.setdefault("OMP_NUM_THREADS", str(max(1, _cores() // workers)))


@pytest.hookimpl(tryfirst=True)  # xdist reads the groups in this same hook.
def pytest_collection_modifyitems(items):
    """One worker loads the real models, and the longest tests start first."""
    for test in items:
        if test.get_closest_marker("model") and not test.get_closest_marker("install"):
            test.add_marker(pytest.mark.xdist_group("models"))
    items.sort(key=lambda test: not test.get_closest_marker("install"))


def pytest_collection_finish():
    gc.freeze()  # Or each full collection would walk all the imported libraries again.
