"""Retakes the pictures in assets/screenshots, on the sample: `python -m tools.screenshots`."""

import io
import shutil
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from benchmarks.common import scratch_home
from benchmarks.served import serving


def save(page: Page, name: str) -> None:
    page.mouse.move(0, 0)
    page.wait_for_timeout(1500)
    Image.open(io.BytesIO(page.screenshot())).save(
        Path(__file__).parents[1] / "assets" / "screenshots" / name, quality=85
    )


def main() -> None:
    with scratch_home(), serving("sample") as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(120_000)
        page.goto(url)
        page.locator(".example").first.click()
        page.wait_for_selector('#results[data-sentence="on grass"]')
        save(page, "search.webp")

        page.get_by_role("button", name="Start over").click()
        page.get_by_role("button", name="Subsets").click()
        page.locator(".subset").nth(1).click()
        page.get_by_role("button", name="Step round the loop").click()
        page.get_by_role("button", name="Reveal the target").click()
        page.select_option("#beside", "text-only")
        save(page, "compare.webp")

        page.set_viewport_size({"width": 1440, "height": 680})
        page.get_by_role("link", name="Judge").click()
        page.get_by_role("button", name="I agree").click()
        page.get_by_role("button", name="Start").click()
        save(page, "judge.webp")


if __name__ == "__main__":
    main()
