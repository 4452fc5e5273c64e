"""What a person does on the pages."""

from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import pytest

in_both_browsers = pytest.mark.parametrize("engine", ["chromium", "firefox"])
PHONE = {"viewport": {"width": 375, "height": 720}, "has_touch": True}
NASTY = "<img src=x onerror=throw(1)>\"' &#%"
# Keeps the page's replies from it, until `release` says that it has had time to act on them.
_HOLD = """(part) => {
    const [plain, gate] = [fetch, Promise.withResolvers()];
    window.held = 0;
    window.fetch = async (address, options) => {
        const response = await plain(address, options);
        if (!address.includes(part)) return response;
        const body = await response.json();
        window.held += 1;
        window.fetch = plain;
        await gate.promise;
        return { ok: response.ok, status: response.status, json: async () => body };
    };
    window.release = () => new Promise((done) => gate.resolve(setTimeout(done)));
}"""
_TAKES_AN_ANSWER = """(number) =>
    document.querySelector("#count[data-ready]")?.textContent.startsWith(`${number} of`)"""
_IS_IDLE = "() => document.getElementById('frame')?.getAttribute('aria-busy') === 'false'"


def opened(new_page, url, **options):
    page = new_page(**options)
    page.goto(url)
    settle(page)
    page.wait_for_selector(".tile")
    settle(page)
    return page


@contextmanager
def late_reply(page, part, gesture):
    """The server answers the gesture at once, but the page hears of it only after the block."""
    page.evaluate(_HOLD, part)
    gesture()
    page.wait_for_function("() => window.held > 0")
    yield
    page.evaluate("release()")


def settle(page):
    """Waits until the page is not busy. `expect` would look again only after 100 ms or more."""
    page.wait_for_function(_IS_IDLE, polling=10)


def say(page, sentence):
    page.fill("#sentence", sentence)
    page.press("#sentence", "Enter")
    settle(page)
    return shown(page)


def reword(page, sentence):
    page.press("#sentence", "ArrowUp")
    return say(page, sentence)


def shown(page):
    return page.locator("#content .tile").evaluate_all("tiles => tiles.map(t => t.dataset.id)")


def click(page, name, **options):
    page.get_by_role("button", name=name, **options).first.click()
    settle(page)


def pick(page, place=0):
    page.locator("#content .pick").nth(place).click()
    settle(page)


def reference(page):
    return page.locator("#mini img").get_attribute("alt").removeprefix("Reference: ")


def trail(page):
    return page.locator("#turns .words").all_text_contents()


def chips(page, *kinds):
    """The row above the results, or only its chips of these kinds."""
    selector = ", ".join(f'#goal [data-kind="{kind}"]' for kind in kinds) or "#goal .chip"
    return page.locator(selector).all_text_contents()


def tile(page, name):
    return page.locator(f'.tile[data-id="{name}"]')


def back(page):
    page.go_back()
    settle(page)


def open_settings(page):
    if not page.locator("#composer").is_visible():
        page.get_by_text("Settings", exact=True).click()


def slow_double_click(page, locator, between):
    """As on a quick server, where the first click's reply comes before the second click."""
    locator.hover()
    page.mouse.down()
    page.mouse.up()
    between()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)


def consent(page):
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("button", name="Start").click()


def answer(page, number, place=1):
    """Answer the trial of this number by key, obeying it if it is an attention check."""
    page.wait_for_function(_TAKES_AN_ANSWER, arg=number, polling=10)
    sentence = page.locator(".sentence").inner_text()
    page.keyboard.press(sentence[-2] if "attention check" in sentence else str(place))


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def focused(page):
    """The key of the control that has the focus, or else its id or tag."""
    element = page.evaluate_handle("document.activeElement")
    return element.evaluate("(each) => each.dataset.key || each.id || each.tagName")


def view_of(page):
    """What the server holds of the dialogue that the page shows."""
    (id,) = parse_qs(urlsplit(page.url).query)["d"]
    return page.evaluate("async (id) => (await fetch(`api/dialogues/${id}`)).json()", id)
