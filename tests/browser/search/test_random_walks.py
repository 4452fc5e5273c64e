"""Seeded walks through all that can be done on the Search page.

After each step a reload must show the same. After a logged one, Undo must restore what was there,
and Redo what came of it.
"""

import random
import shutil
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest

from cirplant_core import Collection
from tests.support.fakes import COLOURS, PLACES, scene
from tests.support.library import make_library

pytestmark = pytest.mark.browser
STEPS = 22
SENTENCES = ["red", "green snow", "blue, no sea", "yellow instead", "night in 2019", "in Paris"]
SENTENCES += ["no, green", "like 2 but at night", "not 1"]
IDLE = "() => document.getElementById('frame') && !document.querySelector('[aria-busy=true]')"
# Controls by the start of their keys, each with how often it is tried.
LOGGED = {
    "pick ": 3, "suggestion ": 4, "decline": 3, "chip ": 4, "close ": 2, "plus ": 1, "step ": 2,
    "six ": 1, "Unpin": 3, "Pin-these": 3, "point clear": 1, "loop": 3,
    "offer ": 1, "subset ": 3,
}  # fmt: skip
UNLOGGED = {
    "more": 1, "earlier": 2, "star ": 1, "pin ": 1, "stack ": 2, "enlarge ": 1, "folder ": 2,
    "tab ": 1, "research": 0.3, "history ": 1, "Start-over": 0.3, "Back-to-the-last": 2,
    "Reveal": 2, "Write-a-pair": 0.5, "Done": 2, "Show-more": 1, "viewer-next": 1, "Close": 1,
}  # fmt: skip


class Walk:
    def __init__(self, page, seed, upload):
        self.page = page
        self.random = random.Random(seed)
        self.upload = upload
        self.done = []

    def seen(self):
        self.page.wait_for_function(IDLE, polling=10)
        return self.page.evaluate("walk.seen()") | {"address": urlsplit(self.page.url).query}

    def press(self, key):
        self.page.evaluate("walk.press", key)

    def say(self):
        self.page.fill("#sentence", self.random.choice(SENTENCES))
        self.page.press("#sentence", "Enter")

    def type(self):
        self.page.fill("#sentence", "half a thou")

    def send_picture(self):
        self.page.set_input_files("#upload", self.upload)

    def point(self):
        self.press("point open")
        for key in ("ArrowUp", "ArrowUp", "Enter"):
            self.page.keyboard.press(key)

    def switch_memory(self):
        self.page.evaluate("document.getElementById('memory').click()")

    def back(self):
        self.page.evaluate(
            "new Promise((done) => (addEventListener('popstate', done), history.back()))"
        )

    def choices(self, can_go_back):
        """Each as its name, how often it is tried, whether it is logged, and the deed."""
        keys = self.page.evaluate("walk.keysOnOffer()")
        for start, weight in (LOGGED | UNLOGGED).items():
            if matching := [key for key in keys if key.startswith(start)]:
                key = self.random.choice(matching)
                yield key, weight, start in LOGGED, lambda key=key: self.press(key)
        if can_go_back:
            yield "back", 1.5, False, self.back
        if "Close" not in keys:
            yield from [("say", 4, True, self.say), ("type", 1, False, self.type)]
            yield "upload", 0.5, True, self.send_picture
        if "point open" in keys:
            yield "point", 1.5, True, self.point
        if "Start-over" in keys:
            yield "memory", 0.7, True, self.switch_memory

    def step(self, before):
        choices = list(self.choices(self.page.evaluate("navigation.canGoBack")))
        ((name, _, is_logged, deed),) = self.random.choices(choices, [c[1] for c in choices])
        self.done.append(name)
        deed()
        after = self.seen()
        if (
            is_logged
            and before["logged"]
            and after["logged"]
            and _version(after) > _version(before)
        ):
            after = self.undo_and_redo(before, after)
        self.page.reload()
        assert self.seen() == after, self.done
        return after

    def undo_and_redo(self, before, after):
        for move, expected in (("undo", before), ("redo", after)):
            self.press(f"history {move}")
            now = self.seen()
            # Compare and Search show one dialogue in different ways.
            same_page = _page_of(now) == _page_of(expected)
            for part in expected["logged"] if same_page else ("reference", "trail", "settings"):
                assert now["logged"][part] == expected["logged"][part], (move, part, self.done)
            if after["box"] == "half a thou":
                assert now["box"] == after["box"], self.done
        return now


def _parts(seen):
    return dict(parse_qsl(seen["address"]))


def _version(seen):
    return int(_parts(seen).get("v", 0))


def _page_of(seen):
    return [_parts(seen).get(name) for name in ("tab", "writing", "earlier")]


@pytest.mark.parametrize(("kind", "seed"), [("library", 1), ("dataset", 2)])
def test_a_reload_shows_the_same_and_undo_restores(
    new_page, serve_here, request, tmp_path, kind, seed
):
    folder = request.getfixturevalue("cirr" if kind == "dataset" else "folder")
    if kind == "library":
        make_library(folder)
        for original in list(folder.glob("*/sea-0.png")):
            shutil.copy(original, original.with_name("copy.png"))
    upload = tmp_path / "mine.png"
    scene(COLOURS["yellow"], PLACES["sea"]).save(upload)
    page = new_page()
    page.add_init_script(path=Path(__file__).with_name("walk.js"))
    page.goto(serve_here(Collection.open(folder)))
    walk = Walk(page, seed, upload)
    seen = walk.seen()
    for _ in range(STEPS):
        seen = walk.step(seen)
    print(walk.done)
