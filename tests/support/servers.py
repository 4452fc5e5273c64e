"""Runs the app as a user does, in a process of its own on a free loopback port."""

import itertools
import os
import random
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import uvicorn

ROOT = Path(__file__).parents[2]
FAKE_CLI = [sys.executable, "-m", "tests.support.fake_cli"]
VISITOR = {"x-visitor": "a" * 24}
SECRET = "let me in ü"


def _own_ports():
    """A server takes seconds to bind its port. So that nobody takes it meanwhile, each worker has
    ports of its own, below those that the system hands out."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    ports = range(12_000 + worker, 32_000, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1)))
    return itertools.cycle(random.SystemRandom().sample(ports, len(ports)))


_PORTS = _own_ports()


def free_port():
    while True:
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", next(_PORTS)))
            return probe.getsockname()[1]


class Server:
    def __init__(self, command, log, *, cwd=ROOT, env=None):
        self.command = [str(part) for part in command]
        self.log = log
        self.cwd = cwd
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = os.environ | {"GRADIO_SERVER_PORT": str(self.port), "CIRPLANT_SECRET": SECRET}
        self.env |= env or {}
        self.http = httpx.Client(base_url=self.url, headers=VISITOR, timeout=120)

    def start(self):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.cwd, env=self.env, stdout=log, stderr=subprocess.STDOUT
            )
        until(lambda: "Researcher:" in self.log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()
        return self

    def indexed(self):
        until(lambda: self.http.get("/api/collection").json()["progress"] is None)
        return self

    def stop(self):
        self.process.terminate()
        self.process.wait(60)

    def kill(self):
        self.process.kill()
        self.process.wait()


@contextmanager
def in_a_thread(app):
    port = free_port()
    options = {"lifespan": "off", "log_config": None, "log_level": "error"}
    server = uvicorn.Server(uvicorn.Config(app, port=port, timeout_graceful_shutdown=5, **options))
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    until(lambda: server.started, 30)
    try:
        yield f"http://127.0.0.1:{port}"
    finally:
        server.should_exit = True
        thread.join()


def until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "Gave up waiting."
        time.sleep(0.05)
    return result
