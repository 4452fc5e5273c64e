"""The parts of the speed benchmark that time whole commands, imports and all."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import httpx

from . import served
from .common import scratch_home
from .figures import Figures, peak_gigabytes, timed

_PLAIN_SEARCH = """
import faiss, numpy
from benchmarks.baseline import Baseline
flat = faiss.IndexFlatIP(768)
flat.add(numpy.ones((4080, 768), "float32") / 768**0.5)
print(Baseline().turn(flat, 0, "a dog"))
"""
_BARE_GRADIO = """
import sys, gradio
with gradio.Blocks() as empty:
    pass
empty.launch(server_port=int(sys.argv[1]))
"""


def _seconds(*arguments: object) -> float:
    command = [sys.executable, *map(str, arguments)]
    # An installed program has its bytecode.
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    return timed(lambda: subprocess.run(command, env=env, check=True, capture_output=True))[0]


def one_search(folder: Path, sentence: str, rclip: Path) -> Figures:
    reference = min(path.name for path in folder.iterdir())
    ours = _seconds("-m", "demo", "search", folder, "--image", reference, "--text", sentence)
    figures = {"ours, s": ours}
    for name, theirs in {
        "transformers": _seconds("-c", _PLAIN_SEARCH),
        "rclip's way": _seconds("-m", "benchmarks.rclip_way", rclip),
    }.items():
        figures |= {f"{name}, s": theirs, f"ours / {name}, ×": ours / theirs}
    return figures


def _when(began: float, url: str, is_ready: Callable[[httpx.Response], object]) -> float:
    with httpx.Client(timeout=120) as http:
        while time.perf_counter() < began + 120:
            with suppress(httpx.TransportError):
                if is_ready(http.get(url)):
                    return time.perf_counter() - began
            time.sleep(0.05)
    raise TimeoutError(url)


def serve(folder: Path, sentences: Iterator[str]) -> Figures:
    """An indexed folder, with the Hub out of reach, beside an empty Gradio app."""
    port, began = served.free_port(), time.perf_counter()
    offline = {"HF_ENDPOINT": f"http://127.0.0.1:{served.free_port()}"}
    with served.running(["-m", "demo", "serve", str(folder), "--port", str(port)], offline) as app:
        when = partial(_when, began, url := f"http://127.0.0.1:{port}")
        figures = {"a page, s": when(lambda page: page.is_success)}
        figures["the search page, s"] = when(lambda page: 'id="sentence"' in page.text)
        served.visit(url, 0, sentences, 10, 0.5)
        upload = min(folder.iterdir()).read_bytes() + os.urandom(8)  # It loads the image tower.
        with httpx.Client(base_url=url, headers={"x-visitor": "a" * 24}, timeout=60) as http:
            http.post("/api/uploads", content=upload).raise_for_status()
        figures["peak memory, GB"] = peak_gigabytes(app.pid)
    port, began = served.free_port(), time.perf_counter()
    with served.running(["-c", _BARE_GRADIO, str(port)], {"GRADIO_ANALYTICS_ENABLED": "False"}):
        bare = _when(began, f"http://127.0.0.1:{port}", lambda page: page.is_success)
    return figures | {"empty Gradio, s": bare, "ours / that, ×": figures["a page, s"] / bare}


def first_minute(folder: Path) -> Figures:
    """A library that was never indexed, in a new home. The model is downloaded, not converted."""
    port, began = served.free_port(), time.perf_counter()
    with scratch_home(), served.running(["-m", "demo", "serve", str(folder), "--port", str(port)]):
        url = f"http://127.0.0.1:{port}/api/collection"
        first = _when(began, url, lambda state: state.json()["count"])
        time.sleep(max(0, began + 60 - time.perf_counter()))
        return {"first photos, s": first, "after 60 s, photos": httpx.get(url).json()["count"]}
