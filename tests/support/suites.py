"""Which tests `make quick`, `make test` and `make test-all` run."""

import os
import re

import pytest

from tests.support import programs

_HEAVY = ("slow", "browser", "model", "install", "thorough")
_HEAVY_MODULE = re.compile(rf"^pytestmark = .*\bmark\.({'|'.join(_HEAVY)})\b", re.MULTILINE)
# Parallel workers learn from this variable how fetching went: it is empty, or says what failed.
_FETCH_FAILURE = "TESTS_CHROMIUM_FETCH_FAILURE"


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help=f"leave out {', '.join(_HEAVY)} tests")
    parser.addoption("--usual", action="store_true", help="leave out what needs set-up or is long")
    parser.addoption("--unusual", action="store_true", help="run only what --usual leaves out")


def pytest_configure(config):
    if config.getoption("quick"):
        config.option.markexpr = f"not ({' or '.join(_HEAVY)})"
    is_worker = hasattr(config, "workerinput")
    if config.getoption("usual") and not is_worker and not programs.find("chromium"):
        print("No Chromium is installed, so Playwright is fetching its own.", flush=True)
        os.environ[_FETCH_FAILURE] = programs.fetch_chromium() or ""


def pytest_ignore_collect(collection_path, config):
    """Merely importing the heavy modules takes each worker several seconds."""
    if config.getoption("quick") and collection_path.match("test_*.py"):
        return bool(_HEAVY_MODULE.search(collection_path.read_text("utf-8"))) or None
    return None


def _is_usual(test):
    if test.get_closest_marker("thorough") or test.get_closest_marker("install"):
        return False
    at_hand = set() if os.environ.get(_FETCH_FAILURE) else {"chromium"}
    return programs.needed_by(test) <= at_hand


def pytest_collection_modifyitems(config, items):
    usual = [test for test in items if _is_usual(test)]
    unusual = [test for test in items if not _is_usual(test)]
    if config.getoption("usual"):
        config.hook.pytest_deselected(items=unusual)
        items[:] = usual
    elif config.getoption("unusual"):
        config.hook.pytest_deselected(items=usual)
        items[:] = unusual


@pytest.hookimpl(tryfirst=True)  # Before a parallel worker asks for its share.
def pytest_collection_finish(session):
    """A run that is meant to leave nothing out stops if it would have to."""
    if session.config.getoption("usual"):
        return
    needed = {program for test in session.items for program in programs.needed_by(test)}
    missing = sorted(program for program in needed if not programs.find(program))
    if missing:
        raise pytest.UsageError(
            f"These tests need {', '.join(missing)}. `make test` does not. To go on, run:\n"
            f"  {programs.command_for(missing)}"
        )


def pytest_terminal_summary(terminalreporter, config):
    if not config.getoption("usual"):
        return
    terminalreporter.section("left out")
    terminalreporter.line(
        "The tests of Firefox, PostgreSQL, real training, the large model and fresh installs were "
        "left out. `make test-all` runs them."
    )
    failure = os.environ.get(_FETCH_FAILURE)
    if failure:
        terminalreporter.line(
            f"All the browser tests were left out too, as no Chromium is installed and {failure}. "
            f"To include them, run: {programs.command_for(['chromium'])}",
            yellow=True,
        )
