"""What a person does on the pages."""

from playwright.sync_api import expect


def settle(page):
    expect(page.locator("#frame")).to_have_attribute("aria-busy", "false")


def say(page, sentence):
    page.fill("#sentence", sentence)
    page.press("#sentence", "Enter")
    settle(page)
    return shown(page)


def shown(page):
    return page.locator("#content .tile").evaluate_all("tiles => tiles.map(t => t.dataset.id)")


def click(page, name, **options):
    page.get_by_role("button", name=name, **options).first.click()
    settle(page)


def pick(page, place=0):
    page.locator("#content .pick").nth(place).click()
    settle(page)


def consent(page):
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("button", name="Start").click()


def answer(page, number, place=1):
    """Answer the trial of this number by key, obeying it if it is an attention check."""
    expect(page.locator("#count[data-ready]")).to_contain_text(f"{number} of")
    sentence = page.locator(".sentence").inner_text()
    page.keyboard.press(sentence[-2] if "attention check" in sentence else str(place))


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")
