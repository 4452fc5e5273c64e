import os
import re
import shutil
import subprocess
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from cirplant_core import Collection, encoders
from demo.cli import main

from .support import fakes
from .support.hub import Hub
from .support.servers import FAKE_CLI, ROOT, Server

fakes.register()
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, request):
    for name in [name for name in os.environ if name.startswith("CIRPLANT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("CIRPLANT_HOME", str(tmp_path / "home"))
    if not request.node.get_closest_marker("model"):
        monkeypatch.setenv("CIRPLANT_MODEL", "fake")
        encoders.open_encoder.cache_clear()
    return tmp_path / "home"


@pytest.fixture
def folder(tmp_path):
    return fakes.make_photos(tmp_path / "photos")


@pytest.fixture
def photos(folder):
    return Collection.open(folder)


@pytest.fixture
def cirr(tmp_path):
    return fakes.make_cirr(tmp_path / "cirr")


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    return fakes.make_bert(tmp_path_factory.mktemp("models") / "tiny-bert")


@dataclass
class Ran:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    def run(*arguments, code=0):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(each) for each in arguments])
        ran = Ran(ended.value.code or 0, *capsys.readouterr())
        assert ran.code == code, ran
        return ran

    return run


@pytest.fixture
def serve(tmp_path):
    servers = []

    def start(*arguments, command=FAKE_CLI, **options):
        servers.append(Server([*command, *arguments], tmp_path / f"{len(servers)}.log", **options))
        return servers[-1].start()

    yield start
    for server in servers:
        server.kill()
        # On a Space, Gradio drops event loops unclosed, and Python remarks on it.
        remarks = r"(?s)Exception ignored in: <function BaseEventLoop.*?descriptor: -1\n"
        assert "Traceback" not in re.sub(remarks, "", server.log.read_text())


@pytest.fixture
def hub():
    stand_in = Hub()
    yield stand_in
    stand_in.shutdown()


@pytest.fixture
def cli_on_hub(hub):
    """In a new process, since huggingface_hub reads its address when it is imported."""

    def run(*arguments, code=0, env=None):
        command, env = [*FAKE_CLI, *map(str, arguments)], os.environ | hub.env | (env or {})
        done = subprocess.run(
            command, cwd=ROOT, env=env, capture_output=True, text=True, stdin=subprocess.DEVNULL
        )
        assert done.returncode == code, done.stderr
        return Ran(code, done.stdout, done.stderr)

    return run


@pytest.fixture(scope="session")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        outcome = pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip
        outcome("No Chromium on PATH, so the browser tests did not run.")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture
def new_page(browser):
    """Each page is a new visitor. A script error or a request to another host fails the test."""
    contexts, faults = [], []

    def make(**options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(str(error)))
        local = ("http://127.0.0.1", "blob:", "data:")
        page.on("request", lambda sent: sent.url.startswith(local) or faults.append(sent.url))
        return page

    yield make
    for context in contexts:
        context.close()
    assert not faults
