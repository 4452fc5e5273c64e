"""The programs that some tests drive. Without one, the run stops and says how to get it."""

import platform
import shutil
import sys

import pytest

from tests.support.postgres import find_programs

_BROWSERS = {
    "chromium": (
        *("chromium", "chromium-browser", "google-chrome"),
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    ),
    "firefox": ("firefox-esr", "firefox", "/Applications/Firefox.app/Contents/MacOS/firefox"),
}
# By system: the command, and the packages whose names differ from ours.
_INSTALLERS = {
    "debian": ("sudo apt-get install", {"firefox": "firefox-esr"}),
    "ubuntu": ("sudo apt-get install", {"chromium": "chromium-browser"}),
    "fedora": ("sudo dnf install", {"postgresql": "postgresql-server"}),
    "arch": ("sudo pacman -S", {}),
    "darwin": ("brew install", {"chromium": "google-chrome"}),
}


def find(program):
    if program == "postgresql":
        return find_programs()
    return next(filter(None, map(shutil.which, _BROWSERS[program])), None)


def command_for(missing):
    release = platform.freedesktop_os_release() if sys.platform == "linux" else {}
    kinds = [release.get("ID"), *release.get("ID_LIKE", "").split(), sys.platform, "debian"]
    command, packages = next(_INSTALLERS[kind] for kind in kinds if kind in _INSTALLERS)
    return " ".join([command, *(packages.get(name, name) for name in missing)])


def _needs(test):
    chosen = test.callspec.params if hasattr(test, "callspec") else {}
    if "launch" in test.fixturenames:
        yield chosen.get("engine", "chromium")
    if "postgres_server" in test.fixturenames or chosen.get("either_database") == "postgres":
        yield "postgresql"


def pytest_collection_finish(session):
    needed = {program for test in session.items for program in _needs(test)}
    if missing := sorted(program for program in needed if not find(program)):
        pytest.exit(
            f"These tests need {', '.join(missing)}. `make quick` does not. To go on, run:\n"
            f"  {command_for(missing)}",
            returncode=1,
        )
