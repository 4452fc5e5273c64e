"""What the test commands do on a machine that has no browser and no PostgreSQL."""

import io
import os
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support import programs
from tests.support.servers import ROOT, free_port

pytestmark = pytest.mark.slow
TOY_TESTS = """
import pytest

def test_plain():
    print("ran plain")

@pytest.mark.parametrize("engine", ["chromium", "firefox"])
def test_page(launch, engine):
    assert launch(engine).new_page().evaluate("1 + 1") == 2
    print("ran", engine)

def test_database(postgres_server):
    print("ran postgres")

@pytest.mark.thorough
def test_long():
    print("ran thorough")
"""


@pytest.fixture
def run_bare(tmp_path):
    (tmp_path / "bare.py").write_text(
        "from tests.support import programs\nprograms.find = lambda program: None\n"
    )
    (tmp_path / "test_toy.py").write_text(TOY_TESTS)

    def run(*options, downloads=None):
        command = [sys.executable, "-m", "pytest", "-p", "bare", "-p", "tests.conftest", "-s"]
        env = os.environ | {
            "PYTHONPATH": str(tmp_path),
            "PLAYWRIGHT_BROWSERS_PATH": str(tmp_path / "browsers"),
            "PLAYWRIGHT_DOWNLOAD_HOST": downloads or f"http://127.0.0.1:{free_port()}",
        }
        arguments = [*command, "-c", ROOT / "pyproject.toml", *options, tmp_path / "test_toy.py"]
        return subprocess.run(arguments, cwd=ROOT, env=env, capture_output=True, text=True)

    return run


@pytest.fixture
def download_host():
    """A stand-in for Playwright's, whose browser is a script that starts the installed one."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        for path in (
            "chrome-headless-shell-linux64/chrome-headless-shell",
            "chrome-linux/headless_shell",
            "ffmpeg-linux",  # Playwright fetches it with any browser.
        ):
            script = zipfile.ZipInfo(path)
            script.external_attr = 0o100755 << 16
            files.writestr(script, f'#!/bin/sh\nexec "{programs.find("chromium")}" "$@"\n')

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", str(len(archive.getvalue())))
            self.end_headers()
            self.wfile.write(archive.getvalue())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def ran(done):
    return {
        word
        for word in ("plain", "chromium", "firefox", "postgres", "thorough")
        if f"ran {word}" in done.stdout
    }


@pytest.mark.thorough
@pytest.mark.skipif(sys.platform != "linux", reason="The stand-in browser has Linux's layout.")
def test_the_usual_tests_fetch_a_browser(run_bare, download_host):
    done = run_bare("--usual", downloads=download_host)
    assert done.returncode == 0, done.stdout
    assert ran(done) == {"plain", "chromium"}
    assert "`make test-all` runs them" in done.stdout
    assert "browser tests were left out" not in done.stdout


def test_with_no_browser_to_be_had_they_pass_and_say_what_they_left_out(run_bare):
    done = run_bare("--usual")
    assert done.returncode == 0, done.stdout
    assert ran(done) == {"plain"}
    assert "could not download" in done.stdout
    assert programs.command_for(["chromium"]) in done.stdout


@pytest.mark.parametrize("options", [("-n", "0"), ("-n", "2", "--unusual")])
def test_all_the_tests_leave_nothing_out_and_name_one_command(run_bare, options):
    done = run_bare(*options)
    assert done.returncode == pytest.ExitCode.USAGE_ERROR
    missing = (
        ["firefox", "postgresql"]
        if "--unusual" in options
        else ["chromium", "firefox", "postgresql"]
    )
    assert programs.command_for(missing) in done.stderr
