"""How long a search takes: as a whole command, in a very large collection, and in a browser."""

import os
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, median
from typing import Any, NamedTuple

import numpy as np

from cirplant_core import Collection, Dialogue, Searcher
from cirplant_core.encoders import open_text_image_encoder

from ..common import PAGE, serving, wall_seconds
from .figures import Figures, beside_baseline, in_new_process
from .workspace import Workspace

_DIALOGUES = 12
_BROWSER_DIALOGUES = 6
_TURNS = 3  # In each dialogue.
_BASELINE_TURNS = 20
_SENTENCES_FOR_A_RUN = 100
_EXACT_SEARCHES = 20
_EXACT_CHUNK = 10_000
# A brisk typist, who glances at the sentence before pressing Enter.
_KEY_MS = 140
_BEFORE_ENTER_MS = 400

_TRANSFORMERS_SEARCH = """
import faiss, numpy
from benchmarks.speed.transformers_way import TransformersWay
flat = faiss.IndexFlatIP(768)
flat.add(numpy.ones((4080, 768), "float32") / 768**0.5)
print(TransformersWay().turn(flat, 0, "a dog"))
"""
# Sets `painted` to a promise of the seconds from the next Enter until its thumbnails are painted.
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


def whole_command(workspace: Workspace) -> Figures:
    """One `cirplant search` in a new process, imports and all."""
    folder = str(workspace.photos.source)
    query = ["--image", workspace.paths[0].name, "--text", next(workspace.sentences)]
    baselines = {
        "transformers": ["-c", _TRANSFORMERS_SEARCH],
        "rclip's way": ["-m", "benchmarks.speed.rclip_way", str(workspace.rclip_models())],
    }
    ours = wall_seconds(_run_python, ["-m", "demo", "search", folder, *query])
    figures = {"ours, s": ours}
    for name, arguments in baselines.items():
        theirs = wall_seconds(_run_python, arguments)
        figures[f"{name}, s"] = theirs
        figures[f"ours / {name}, ×"] = ours / theirs
    return figures


def _run_python(arguments: list[str]) -> None:
    environment = dict(os.environ)
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed program has its bytecode.
    subprocess.run([sys.executable, *arguments], env=environment, check=True, capture_output=True)


class _LargeRun(NamedTuple):
    first_answer_seconds: float
    full_scan_seconds: float
    turn_seconds: float
    peak_gigabytes: float
    share_of_exact: float


def large_collection(workspace: Workspace, runs: int, *, size: int) -> list[Figures]:
    """Opening a synthetic collection, and turns in it."""
    from .transformers_way import TransformersWay

    folder = workspace.synthetic_collection(size)
    flat = _flat_index(folder)
    baseline = TransformersWay()
    baseline.turn(baseline.index(workspace.paths[:2]), 0, "warming up")

    results = []
    for _ in range(runs):
        sentences = [next(workspace.sentences) for _ in range(_SENTENCES_FOR_A_RUN)]
        baseline_seconds = median(
            wall_seconds(baseline.turn, flat, row, sentences[row]) for row in range(_BASELINE_TURNS)
        )
        ours = in_new_process(_open_and_search, folder, sentences)
        turn = beside_baseline(ours.turn_seconds, "transformers and a flat index", baseline_seconds)
        results.append(
            {
                **turn,
                "peak memory, GB": ours.peak_gigabytes,
                "of the exact top 12, %": 100 * ours.share_of_exact,
                "first answer, s": ours.first_answer_seconds,
                "all files looked at, s": ours.full_scan_seconds,
                "a bare walk, s": wall_seconds(_stat_every_file, folder),
            }
        )
    return results


def _flat_index(folder: Path) -> Any:
    """The collection's vectors in an exact faiss index, for the baseline."""
    import faiss

    index = Collection.open(folder).index
    flat = faiss.IndexFlatIP(index.width)
    for rows in np.array_split(np.arange(len(index)), 100):
        flat.add(index.at(rows))
    return flat


def _open_and_search(folder: Path, sentences: list[str]) -> _LargeRun:
    # The baseline's model is loaded before its clock starts, so ours is too.
    open_text_image_encoder(None).encode_texts(["warming up"])
    began = time.perf_counter()
    photos = Collection.open(folder, wait=False)
    while not len(photos):
        time.sleep(0.01)
    Dialogue(photos).say(sentences[0])
    first_answer = time.perf_counter() - began
    photos.wait()
    full_scan = time.perf_counter() - began
    turn = _later_turn_seconds(photos, iter(sentences[1:]))
    peak = _peak_gigabytes()  # Before the exact searches, which need more.
    return _LargeRun(first_answer, full_scan, turn, peak, _share_of_exact(photos, sentences))


def _later_turn_seconds(photos: Collection, sentences: Iterator[str]) -> float:
    """The median of second and third turns, which have something to remember."""
    times = []
    for row in random.Random(0).sample(range(len(photos)), _DIALOGUES):
        talk = Dialogue(photos, photos.index.names[row])
        for turn in range(_TURNS):
            sentence = next(sentences)
            began = time.perf_counter()
            hits = talk.say(sentence)
            if turn > 0:
                times.append(time.perf_counter() - began)
            talk.pick(hits[0].id)
    return median(times)


def _share_of_exact(photos: Collection, sentences: list[str]) -> float:
    """How much of an exact search's first page the index finds."""
    names = photos.index.names
    references = names[:: len(names) // _EXACT_SEARCHES]
    searcher = Searcher(photos, "blend")
    shares = []
    for reference, sentence in zip(references, sentences[-len(references) :], strict=True):
        # A search within named pictures scores every one of them.
        exact = []
        for start in range(0, len(names), _EXACT_CHUNK):
            chunk = names[start : start + _EXACT_CHUNK]
            exact += searcher.search(reference, sentence, within=chunk)
        exact.sort(key=lambda hit: -hit.score)
        best = {hit.id for hit in exact[:PAGE]}
        found = {hit.id for hit in searcher.search(reference, sentence)}
        shares.append(len(best & found) / PAGE)
    return fmean(shares)


def _peak_gigabytes() -> float:
    status = Path("/proc/self/status").read_text()  # ru_maxrss would include the parent's.
    kibibytes = int(status.partition("VmHWM:")[2].split()[0])
    return kibibytes * 1024 / 1e9


def _stat_every_file(folder: Path) -> None:
    for parent, _, names in os.walk(folder):
        for name in names:
            os.stat(os.path.join(parent, name))


def enter_to_paint(workspace: Workspace) -> Figures:
    """From Enter until the thumbnails are painted, with drafts and with them blocked."""
    with serving(workspace.photos.source) as url:
        with_drafts = _paint_seconds(url, workspace.sentences, drafts=True)
        without = _paint_seconds(url, workspace.sentences, drafts=False)
    return beside_baseline(with_drafts, "no drafts", without)


def _paint_seconds(url: str, sentences: Iterator[str], *, drafts: bool) -> float:
    from playwright.sync_api import sync_playwright

    times: list[float] = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        if not drafts:
            # Playwright's routing would block them too, but it turns off the browser's cache.
            devtools = page.context.new_cdp_session(page)
            devtools.send("Network.enable")
            devtools.send("Network.setBlockedURLs", {"urls": ["*/api/drafts"]})
        for dialogue in range(_BROWSER_DIALOGUES):
            page.goto(url)
            for turn in range(_TURNS):
                # Each dialogue starts from another picture, and goes on from its best result.
                page.locator(".pick").nth(dialogue if turn == 0 else 0).click()
                page.wait_for_selector("#frame[aria-busy=false]")
                sentence = next(sentences)
                page.evaluate(_TIME_FROM_ENTER, sentence)
                page.keyboard.type(sentence, delay=_KEY_MS)
                page.wait_for_timeout(_BEFORE_ENTER_MS - _KEY_MS)
                page.keyboard.press("Enter")
                times.append(page.evaluate("painted"))
    return median(times[_TURNS:])  # The first dialogue waits for the model.
