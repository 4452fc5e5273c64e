import os
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache

import pytest
from hypothesis import HealthCheck, settings

from cirplant_core import Collection, encoders
from demo.cli import main
from tests.support import fakes
from tests.support.hub import Hub
from tests.support.library import make_library
from tests.support.servers import FAKE_CLI, ROOT, Server, in_a_thread
from tests.support.web import client_for

pytest_plugins = ["tests.support.postgres", "tests.support.scheduling", "tests.support.suites"]
# Headless, Firefox says that nothing can hover, and so gets the layout of a touch screen.
WITH_A_MOUSE = {"ui.primaryPointerCapabilities": 6, "ui.allPointerCapabilities": 6}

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
        monkeypatch.setenv("CIRPLANT_LARGE_MODEL", "fake-large")
        encoders.open_encoder.cache_clear()
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def shared_graphs(home, tmp_path_factory, request):
    """Converting a real model takes longer than most of its tests, so they share the result."""
    marked = request.node.get_closest_marker
    if marked("model") and not marked("install") and sys.platform != "win32":
        (graphs := tmp_path_factory.getbasetemp() / "graphs").mkdir(exist_ok=True)
        (home / "cache").mkdir(parents=True)
        (home / "cache/graphs").symlink_to(graphs)


@pytest.fixture
def folder(tmp_path):
    return fakes.make_photos(tmp_path / "photos")


@pytest.fixture(scope="session")
def shared_photos(open_shared):
    """The pictures of `photos`, indexed once. A test must not change them."""
    with open_shared(fakes.make_photos) as collection:
        yield collection


@pytest.fixture
def share_photos():
    """In a module that uses this, only a test that asks for `folder` has `photos` of its own."""


@pytest.fixture
def photos(request):
    if "share_photos" in request.fixturenames and "folder" not in request.fixturenames:
        return request.getfixturevalue("shared_photos")
    return Collection.open(request.getfixturevalue("folder"))


@pytest.fixture
def library(tmp_path):
    with Collection.open(make_library(tmp_path / "library")) as opened:
        yield opened


@pytest.fixture(scope="session")
def open_shared(tmp_path_factory):
    """For a module's fixture: indexes the folder that `make` fills, for tests that only read it."""

    def opened(make, model="fake"):
        folder = tmp_path_factory.mktemp("shared")
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("CIRPLANT_HOME", str(folder / "home"))
            return Collection.open(make(folder / "photos"), model=model)

    return opened


@pytest.fixture
def cirr(tmp_path):
    return fakes.make_cirr(tmp_path / "cirr")


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    return fakes.make_bert(tmp_path_factory.mktemp("models") / "tiny-bert")


@pytest.fixture
def short_course(bert, monkeypatch):
    """CIRPLANT is taught on a few subsets, with a tiny BERT."""
    from cirplant_core.training import Course

    course = Course(bert=str(bert), epochs=2, batch=16, most_subsets=4)
    monkeypatch.setattr(Course, "default", course)
    return course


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
        assert "Traceback" not in server.log.read_text()


@pytest.fixture(scope="session")
def empty_hub():
    stand_in = Hub()
    yield stand_in
    stand_in.shutdown()


@pytest.fixture(autouse=True)
def no_real_hub(empty_hub, monkeypatch, request):
    """Only a test of a real model may reach the real Hub, or see the developer's token."""
    if not request.node.get_closest_marker("model"):
        empty_hub.take_requests(monkeypatch)


@pytest.fixture
def hub(no_real_hub, monkeypatch):
    stand_in = Hub()
    stand_in.take_requests(monkeypatch)
    yield stand_in
    stand_in.shutdown()


@pytest.fixture
def cli_on_hub(hub):
    """In a new process, with no terminal."""

    def run(*arguments, code=0, env=None):
        command, env = [*FAKE_CLI, *map(str, arguments)], os.environ | hub.env | (env or {})
        done = subprocess.run(
            command, cwd=ROOT, env=env, capture_output=True, text=True, stdin=subprocess.DEVNULL
        )
        assert done.returncode == code, done.stderr
        return Ran(code, done.stdout, done.stderr)

    return run


@pytest.fixture
def serve_here(caplog):
    """The pages from a thread of this process, which starts at once. It gives their address."""
    with ExitStack() as running:
        yield lambda collection, **options: running.enter_context(
            in_a_thread(client_for(collection, **options).app)
        )
    assert not [each for each in caplog.get_records("call") if each.name == "uvicorn.error"]


@pytest.fixture(scope="session")
def launch():
    from playwright.sync_api import expect, sync_playwright

    from tests.support.programs import find

    @cache
    def launched(engine):
        path = find(engine)  # Without one, Playwright takes its own Chromium.
        if engine == "firefox":  # This channel drives an ordinary Firefox, over WebDriver BiDi.
            return playwright.firefox.launch(
                executable_path=path, channel="moz-firefox", firefox_user_prefs=WITH_A_MOUSE
            )
        return playwright.chromium.launch(executable_path=path, args=["--disable-quic"])

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield launched


@pytest.fixture
def engine():
    """A test that is marked `in_both_browsers` gets Firefox as well."""
    return "chromium"


@pytest.fixture
def browser(launch, engine):
    return launch(engine)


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
