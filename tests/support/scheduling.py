"""Which tests `--quick` runs, and how parallel workers share the machine."""

import gc
import os
import re

import pytest

_HEAVY = ("slow", "browser", "model", "install")
_HEAVY_MODULE = re.compile(rf"^pytestmark = .*\bmark\.({'|'.join(_HEAVY)})\b", re.MULTILINE)
_MOST_WORKERS = 6  # Each may hold a browser, a server and a model.


def _cores():
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help=f"leave out {', '.join(_HEAVY)} tests")


def pytest_xdist_auto_num_workers():
    return min(_cores(), _MOST_WORKERS)


def pytest_configure(config):
    if config.getoption("quick"):
        config.option.markexpr = f"not ({' or '.join(_HEAVY)})"
    if workers := config.getoption("numprocesses"):
        # Workers inherit this. With a thread for each core in each, they would spin against
        # one another.
        os.environ.setdefault("OMP_NUM_THREADS", str(max(1, _cores() // workers)))


def pytest_ignore_collect(collection_path, config):
    """Merely importing the heavy modules takes each worker several seconds."""
    if config.getoption("quick") and collection_path.match("test_*.py"):
        return bool(_HEAVY_MODULE.search(collection_path.read_text("utf-8"))) or None
    return None


@pytest.hookimpl(tryfirst=True)  # xdist reads the groups in this same hook.
def pytest_collection_modifyitems(items):
    """One worker loads the real models, and the longest tests start first."""
    for test in items:
        if test.get_closest_marker("model") and not test.get_closest_marker("install"):
            test.add_marker(pytest.mark.xdist_group("models"))
    items.sort(key=lambda test: not test.get_closest_marker("install"))


def pytest_collection_finish():
    gc.freeze()  # Or each full collection would walk all the imported libraries again.
