"""The programs that some tests drive: where they are, and how to get those that are missing."""

import platform
import shutil
import subprocess
import sys

from tests.support.postgres import find_programs

_FETCH_SECONDS = 600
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


def needed_by(test):
    chosen = test.callspec.params if hasattr(test, "callspec") else {}
    needed = set()
    if "launch" in test.fixturenames:
        needed.add(chosen.get("engine", "chromium"))
    if "postgres_server" in test.fixturenames or chosen.get("either_database") == "postgres":
        needed.add("postgresql")
    return needed


def fetch_chromium():
    """Get Playwright's own Chromium, unless it has it. Returns why that failed, or None."""
    from playwright.sync_api import Error, sync_playwright

    command = [sys.executable, "-m", "playwright", "install", "--only-shell", "chromium"]
    try:
        subprocess.run(command, capture_output=True, check=True, timeout=_FETCH_SECONDS)
    except subprocess.SubprocessError:
        return "Playwright could not download its own"
    try:
        with sync_playwright() as playwright:
            playwright.chromium.launch().close()
    except Error:
        return "Playwright's own does not start on this system"
    return None
