"""A server whose model is still on its way, a model that is here already, and how it ends."""

import os
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.hub import Handler, Repository
from tests.support.pages import say
from tests.support.servers import ROOT, Server, until
from tests.support.web import begin

pytestmark = pytest.mark.slow
# The command line, with a stand-in model that takes as long to come as the test likes.
SLOW_MODEL = """
import os, pathlib, sys, time
from cirplant_core import CirplantError, encoders
from cirplant_core.progress import Progress, preparing
from demo.cli import main
from tests.support.fakes import FakeEncoder

signals = pathlib.Path(sys.argv.pop(1))

def wait_for(name):
    while not (signals / name).exists():
        time.sleep(0.05)
    return (signals / name).read_text()

class Slow(FakeEncoder):
    def __init__(self, name):
        with preparing("Downloading it") as report:
            report(Progress("Downloading it", 500, 1500))
            if failure := wait_for("downloaded"):
                raise CirplantError(failure)
        super().__init__(name)

    def encode_images(self, images):
        with preparing("Converting it"):
            wait_for("converted")
        return super().encode_images(images)

encoders.ENCODERS.clear()
encoders.ENCODERS[""] = Slow
main()
"""
# Its indexing is slow enough to be caught in the middle of a batch.
SLOW_INDEXING = """
import atexit, time
from tests.support.fakes import FakeEncoder

def slowly(self, images, quickly=FakeEncoder.encode_images):
    time.sleep(1.5)
    return quickly(self, images)

FakeEncoder.encode_images = slowly
atexit.register(print, "Python's exit handlers ran.")
import tests.support.fake_cli
"""
# Like the Hub's client, its closer look waits on a pool of threads that nothing can stop.
ENDLESS_DOWNLOAD = """
import time
from concurrent.futures import ThreadPoolExecutor
from cirplant_core.progress import preparing
from demo.web import composer_registry

def download(*arguments):
    with preparing("Downloading it"), ThreadPoolExecutor() as pool:
        pool.submit(time.sleep, 600)

composer_registry.learn = download
import tests.support.fake_cli
"""


@pytest.fixture
def starting(tmp_path, folder):
    started = []

    def start(*flags):
        command = [sys.executable, "-c", SLOW_MODEL, tmp_path, "serve", folder, *flags]
        server = Server(command, tmp_path / "log")
        started.append(server)
        with server.log.open("w") as log:
            options = {"cwd": ROOT, "env": server.env, "stdout": log, "stderr": log}
            server.process = subprocess.Popen(server.command, **options)
        until(lambda: f"Follow it at {server.url}" in server.log.read_text(), 60)
        return server

    yield start
    for server in started:
        server.kill()
        assert "Traceback" not in server.log.read_text()


@pytest.mark.browser
def test_the_page_shows_the_download_then_the_conversion_and_goes_on(starting, new_page, tmp_path):
    server = starting()
    page = new_page()
    page.goto(server.url)
    expect(page.get_by_role("status")).to_have_text("Downloading it: 500 of 1,500\u00a0MB.")
    expect(page.locator("progress")).to_have_attribute("value", "500")
    (tmp_path / "downloaded").touch()
    expect(page.locator("#status")).to_contain_text("Converting it…")
    (tmp_path / "converted").touch()
    expect(page.locator("#collection")).to_contain_text("36 pictures")
    expect(page.locator("#status")).not_to_contain_text("Converting")
    assert say(page, "yellow")[0].startswith("yellow/")


@pytest.mark.browser
def test_a_failed_download_is_one_message_and_the_page_says_so(starting, new_page, tmp_path):
    server = starting()
    page = new_page()
    page.goto(f"{server.url}/judge")
    (tmp_path / "failure").write_text("The Hub is away.")
    (tmp_path / "failure").rename(tmp_path / "downloaded")
    expect(page.get_by_role("status")).to_contain_text("cirplant has stopped")
    assert server.process.wait(60) == 1
    assert server.log.read_text().splitlines()[-1] == "Error: The Hub is away."


def test_meanwhile_the_password_holds_and_programs_wait_for_their_answers(starting, tmp_path):
    server = starting("--auth", "ann:secret")
    http = server.http
    for path in ("/", "/api/starting", "/ui/starting/starting.js", "/config"):
        assert http.get(path).status_code == 401
    http.auth = ("ann", "secret")
    with ThreadPoolExecutor(2) as pool:
        early = [pool.submit(http.get, path) for path in ("/api/collection", "/gradio_api/info")]
        assert "Getting ready" in http.get("/").text
        assert not any(each.done() for each in early)
        (tmp_path / "downloaded").touch()
        assert early[0].result().json()["name"] == "photos"
        assert "/search" in early[1].result().json()["named_endpoints"]
    (tmp_path / "converted").touch()
    server.stop()
    assert server.process.returncode == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_in_good_order_while_it_indexes(serve, folder, number):
    for copy in range(300):
        Image.new("RGB", (32, 32), (copy % 256, copy // 256, 0)).save(folder / f"{copy}.png")
    server = serve("serve", folder, command=[sys.executable, "-c", SLOW_INDEXING])
    assert until(lambda: server.http.get("/api/collection").json()["progress"])
    server.process.send_signal(number)
    assert server.process.wait(20) == 0
    assert server.log.read_text().splitlines()[-1] == "Python's exit handlers ran."
    assert "stopped" not in server.log.read_text()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_at_once_during_a_download(serve, folder, home, number):
    server = serve("serve", folder, command=[sys.executable, "-c", ENDLESS_DOWNLOAD]).indexed()
    dialogue = begin(server.http)["id"]
    server.http.post("/api/closer-look").raise_for_status()
    until(lambda: server.http.get("/api/collection").json()["preparing"])
    began = time.monotonic()
    server.process.send_signal(number)
    assert server.process.wait(20) == -number
    assert time.monotonic() - began < 4
    # The database's own file is whole, without its journal.
    assert dialogue.encode() in (home / "dialogues.sqlite").read_bytes()


FETCH = """
from contextlib import contextmanager
from cirplant_core import progress

@contextmanager
def printing(stage):
    yield lambda now: print(now.done, now.total)

progress.preparing = printing
from cirplant_core.storage import model_folder

print(sorted(path.name for path in model_folder("me/model").iterdir()))
"""


class ModelsAsDatasets(Handler):
    """The Hub serves a model's files as it does a dataset's, but for the address."""

    def do_GET(self):
        self.path = re.sub(r"(/models)?/me/", "/datasets/me/", self.path, count=1)
        super().do_GET()

    do_HEAD = do_GET


def test_a_download_is_counted_taken_up_again_and_then_needs_no_network(hub, tmp_path):
    files = {"config.json": b"{}", "tokenizer.json": b"{}", "model.safetensors": bytes(25 * 10**6)}
    hub.repositories["datasets/me/model"] = Repository(private=False, history=[files])
    hub.RequestHandlerClass = ModelsAsDatasets

    def fetch(home):
        """In a new home, which has no receipt for an earlier download."""
        env = os.environ | hub.env | {"HF_HOME": str(tmp_path / "hf"), "CIRPLANT_HOME": home}
        env.pop("HF_HUB_CACHE", None)
        command = [sys.executable, "-c", FETCH]
        *counts, names = subprocess.check_output(command, cwd=ROOT, env=env, text=True).splitlines()
        assert names == str(sorted(files))
        return counts

    assert {"10 25", "25 25"} <= set(fetch(str(tmp_path / "first")))
    next((tmp_path / "hf").rglob("tokenizer.json")).unlink()
    fetch(str(tmp_path / "second"))
    hub.paths.clear()
    assert (fetch(str(tmp_path / "third")), hub.paths) == ([], set())
