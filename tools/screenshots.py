"""Retakes the manual's pictures in assets/screenshots: `python -m tools.screenshots`.

It stops if the results are not as docs/first-dialogue.md describes them.
"""

import io
import shutil
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, Locator, Page, sync_playwright

from benchmarks.common import scratch_home, serving

from .sample.scenes import Scene, all_scenes

FOLDER = Path(__file__).parents[1] / "assets" / "screenshots"
# Each sentence of the first dialogue, and the picture that the reader is told to pick after it.
FIRST_DIALOGUE = {
    "one red mug on marble": Scene("mug", "red", 1, "marble", "day"),
    "make it blue": Scene("mug", "blue", 1, "marble", "day"),
    "three of them, on grass": Scene("mug", "blue", 3, "grass", "day"),
}
_TILES_IN_SIGHT = 4


def _open(browser: Browser, url: str, width: int, height: int) -> Page:
    page = browser.new_page(viewport={"width": width, "height": height})
    page.set_default_timeout(300_000)  # The first turn may wait for the model to be converted.
    page.goto(url)
    return page


def _save(page: Page, name: str) -> None:
    page.mouse.move(0, 0)  # So that no tile shows its buttons.
    page.wait_for_timeout(1500)
    picture = Image.open(io.BytesIO(page.screenshot()))
    picture.save(FOLDER / name, quality=85)


def _say(page: Page, sentence: str) -> None:
    page.wait_for_selector("#frame[aria-busy=false]")
    page.fill("#sentence", sentence)
    page.press("#sentence", "Enter")
    page.wait_for_selector(f'#results[data-sentence="{sentence}"]')


def _find_tile(page: Page, wanted: Scene) -> Locator:
    scenes = all_scenes()
    tiles = page.locator("#content .tile").all()[:_TILES_IN_SIGHT]
    shown = [scenes[tile.get_attribute("data-id") or ""] for tile in tiles]
    if wanted not in shown:
        raise SystemExit(f"{wanted} is not among the first results, which are {shown}.")
    return tiles[shown.index(wanted)]


def take_first_dialogue(browser: Browser, url: str) -> None:
    page = _open(browser, url, width=1280, height=720)
    page.wait_for_selector(".tile")
    for number, (sentence, wanted) in enumerate(FIRST_DIALOGUE.items(), 1):
        _say(page, sentence)
        tile = _find_tile(page, wanted)
        page.evaluate("scrollTo(0, 0)")
        _save(page, f"first-dialogue-{number}.webp")
        tile.locator(".pick").click()


def take_pages(browser: Browser, url: str) -> None:
    """Search, Compare and Judge."""
    page = _open(browser, url, width=1440, height=900)
    page.locator(".example").first.click()
    page.wait_for_selector('#results[data-sentence="on grass"]')
    _save(page, "search.webp")

    page.get_by_role("button", name="Start over").click()
    page.get_by_role("button", name="Subsets").click()
    page.locator(".subset").nth(1).click()
    page.get_by_role("button", name="Step round the loop").click()
    page.get_by_role("button", name="Reveal the target").click()
    page.select_option("#beside", "cirplant")
    _save(page, "compare.webp")

    page.set_viewport_size({"width": 1440, "height": 680})
    page.get_by_role("link", name="Judge").click()
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("button", name="Start").click()
    _save(page, "judge.webp")


def take_reasons(browser: Browser, url: str) -> None:
    """The marks of a chip, on every result."""
    page = _open(browser, url, width=1280, height=720)
    page.wait_for_selector(".tile")
    _say(page, "a red candle on grass")
    page.get_by_text("a red candle", exact=True).first.hover()
    page.wait_for_timeout(1500)
    Image.open(io.BytesIO(page.screenshot())).save(FOLDER / "marks.webp", quality=85)


def main() -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for take in (take_first_dialogue, take_pages, take_reasons):
            # A new home for each, so that no earlier dialogue is listed on the page.
            with scratch_home(), serving("sample") as url:
                take(browser, url)


if __name__ == "__main__":
    main()
