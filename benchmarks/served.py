"""The parts of the speed benchmark that need a running server."""

import os
import random
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx

_KEY_MS, _BEFORE_ENTER_MS = 140, 400  # A brisk typist, who glances at the sentence.
_TIME_FROM_ENTER = """(sentence) => {
    const frame = () => new Promise(requestAnimationFrame);
    window.painted = new Promise((resolve) => addEventListener("submit", async () => {
        const start = performance.now();
        while (document.getElementById("results")?.dataset.sentence !== sentence) await frame();
        const pictures = [...document.querySelectorAll("#results img")];
        await Promise.all(pictures.map((picture) => picture.decode()));
        await frame();
        await frame();
        resolve((performance.now() - start) / 1000);
    }, { once: true, capture: true }));
}"""


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(
    arguments: list[str], env: dict[str, str] | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    command, env = [sys.executable, *arguments], os.environ | (env or {})
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=env) as server:
        try:
            yield server
        finally:
            server.terminate()


@contextmanager
def serving(folder: Path | str) -> Iterator[str]:
    """From when all of it has loaded, Gradio too."""
    port = free_port()
    with running(["-m", "demo", "serve", str(folder), "--port", str(port)]) as server:
        assert server.stdout and server.stdout.readline(), "The server did not start."
        httpx.get(f"http://127.0.0.1:{port}/config", timeout=600).raise_for_status()
        yield f"http://127.0.0.1:{port}"


def paint_times(url: str, sentences: Iterator[str], dialogues: int, *, drafts: bool) -> list[float]:
    """From Enter until the thumbnails are painted."""
    from playwright.sync_api import sync_playwright

    times = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        if not drafts:  # Not by routing, which would turn off the browser's cache.
            (devtools := page.context.new_cdp_session(page)).send("Network.enable")
            devtools.send("Network.setBlockedURLs", {"urls": ["*/api/drafts"]})
        for number in range(dialogues):
            page.goto(url)
            for turn in range(3):
                page.locator(".pick").nth(0 if turn else number).click()
                page.wait_for_selector("#frame[aria-busy=false]")
                page.evaluate(_TIME_FROM_ENTER, sentence := next(sentences))
                page.keyboard.type(sentence, delay=_KEY_MS)
                page.wait_for_timeout(_BEFORE_ENTER_MS - _KEY_MS)
                page.keyboard.press("Enter")
                times.append(page.evaluate("painted"))
    return times[3:]  # The first dialogue waits for the model.


def visit(
    url: str, number: int, sentences: Iterator[str], seconds: float, pause: float
) -> list[float]:
    """One visitor's turn times, thumbnails included. Raises on an error or another's words."""
    rng, times, end = random.Random(number), [], time.monotonic() + seconds
    with httpx.Client(base_url=url, headers={"x-visitor": f"{number:024}"}, timeout=60) as http:
        view = http.post("/api/dialogues", json={}).raise_for_status().json()
        address, said = f"/api/dialogues/{view['id']}", []
        while (wait := rng.expovariate(1 / pause)) < end - time.monotonic():
            time.sleep(wait)
            said.append(next(sentences))
            start = time.perf_counter()
            view = (
                http.post(address, json={"do": "say", "text": said[-1]}).raise_for_status().json()
            )
            for tile in view["results"]:
                http.get(f"/{tile['thumbnail']}").raise_for_status()
            times.append(time.perf_counter() - start)
            assert [turn["sentence"] for turn in view["trail"]] == said, "A dialogue was crossed."
            http.post(
                address, json={"do": "pick", "text": view["results"][0]["id"]}
            ).raise_for_status()
    return times


def crowd(url: str, sentences: Iterator[str], visitors: int, seconds: float) -> list[float]:
    with ThreadPoolExecutor(visitors) as pool:
        each = pool.map(lambda n: visit(url, n + 1, sentences, seconds, 5), range(visitors))
        return [taken for times in each for taken in times]
