"""Servers that start in a thread of the test's own process, and so are ready at once."""

from contextlib import ExitStack

import pytest

from cirplant_core.composers import open_composer
from cirplant_core.study import StudyRegistry
from demo.web.app import pages
from demo.web.gate import Gate
from demo.web.studies import Studies
from tests.support.hosts import launched
from tests.support.servers import SECRET, in_a_thread
from tests.support.web import client_for


def assert_no_server_error(caplog):
    assert not [record for record in caplog.get_records("call") if record.name == "uvicorn.error"]


@pytest.fixture(scope="module")
def between_tests(tmp_path_factory):
    """A request that outlasts its test must not reach the developer's own home."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CIRPLANT_HOME", str(tmp_path_factory.mktemp("between-tests")))
        patch.setenv("CIRPLANT_MODEL", "fake")
        patch.setenv("CIRPLANT_LARGE_MODEL", "fake-large")
        yield


@pytest.fixture(scope="module")
def shared_server(shared_photos, between_tests):
    with in_a_thread(client_for(shared_photos).app) as address:
        yield address


@pytest.fixture
def url(shared_server, caplog):
    """The address of a server of `shared_photos`. Dialogues and stars go in the test's own home."""
    yield shared_server
    assert_no_server_error(caplog)


@pytest.fixture
def launch_gradio(tmp_path, monkeypatch):
    """Returns a function that launches a Blocks and returns its address."""
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path / "gradio"))
    monkeypatch.setenv("GRADIO_ANALYTICS_ENABLED", "False")
    with ExitStack() as running:
        yield lambda blocks, **options: running.enter_context(launched(blocks, **options))


@pytest.fixture
def serve_study(caplog):
    """Returns a function that serves the studies, with the named one in front, and its address."""

    def start(name):
        studies = Studies(StudyRegistry(), default=name, secret=SECRET)
        studies.composers = lambda: [open_composer("relative"), open_composer("blend")]
        gate = Gate(pages(None, studies), None, 0, None, local_only=True)
        return running.enter_context(in_a_thread(gate))

    with ExitStack() as running:
        yield start
    assert_no_server_error(caplog)
