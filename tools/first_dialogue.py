"""Retakes the pictures of docs/first-dialogue.md: `python -m tools.first_dialogue`.

It holds that dialogue in a browser, and stops if the results are not as the page describes them.
"""

import shutil

from playwright.sync_api import Locator, Page, sync_playwright

from benchmarks.common import scratch_home
from benchmarks.served import serving

from .sample.scenes import Scene, all_scenes
from .screenshots import save

# Each sentence, and the picture that the reader is told to pick from its results.
TURNS = {
    "one red mug on marble": Scene("mug", "red", 1, "marble", "day"),
    "make it blue": Scene("mug", "blue", 1, "marble", "day"),
    "three of them, on grass": Scene("mug", "blue", 3, "grass", "day"),
}
_IN_SIGHT = 4


def _say(page: Page, sentence: str) -> None:
    page.wait_for_selector("#frame[aria-busy=false]")
    page.fill("#sentence", sentence)
    page.press("#sentence", "Enter")
    page.wait_for_selector(f'#results[data-sentence="{sentence}"]')


def _tile_of(page: Page, wanted: Scene) -> Locator:
    scenes, tiles = all_scenes(), page.locator("#content .tile").all()[:_IN_SIGHT]
    shown = [scenes[tile.get_attribute("data-id") or ""] for tile in tiles]
    if wanted not in shown:
        raise SystemExit(f"{wanted} is not among the first results, which are {shown}.")
    return tiles[shown.index(wanted)]


def main() -> None:
    with scratch_home(), serving("sample") as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.set_default_timeout(300_000)
        page.goto(url)
        page.wait_for_selector(".tile")
        for number, (sentence, wanted) in enumerate(TURNS.items(), 1):
            _say(page, sentence)
            tile = _tile_of(page, wanted)
            page.evaluate("scrollTo(0, 0)")
            save(page, f"first-dialogue-{number}.webp")
            tile.locator(".pick").click()


if __name__ == "__main__":
    main()
