"""What the page's tests do on every screen. SPECIMEN_SCREENSHOTS names a folder for pictures of them."""

import os
from functools import cache
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe

PHONE, DESKTOP = 390, 1360
_CLIPPED = """() => [...document.querySelectorAll("a, button, select, input")]
    .filter((one) => one.checkVisibility() && one.getBoundingClientRect().right > innerWidth + 1)
    .map((one) => one.outerHTML)"""


@cache
def _axe():
    return Axe().axe_script


def violations(page):
    """Of axe's findings, the serious and the critical. A report's frame runs no script, so it is left out."""
    if not page.evaluate("Boolean(window.axe)"):
        page.evaluate(_axe())
    found = page.evaluate(
        "axe.run({resultTypes: ['violations'], iframes: false}).then((all) => all.violations)"
    )
    return [(one["id"], one["nodes"][0]["html"]) for one in found if one["impact"] in ("serious", "critical")]


def is_sound(page, name):
    """It fits a phone and a desktop, and axe finds nothing serious."""
    for width in (PHONE, DESKTOP):
        page.set_viewport_size({"width": width, "height": 900})
        if folder := os.environ.get("SPECIMEN_SCREENSHOTS"):
            whole = not page.locator("dialog").count()
            page.screenshot(path=Path(folder, f"{name}-{width}.png"), full_page=whole)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert not page.evaluate(_CLIPPED)
    assert not (found := violations(page)), found


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def tab_to(page, target):
    """With the Tab key alone."""
    element = target.element_handle()
    for _ in range(80):
        if element.evaluate("(one) => one === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"the keyboard does not reach {target}")


def press(page, name, role="button"):
    tab_to(page, page.get_by_role(role, name=name, exact=True).first)
    page.keyboard.press("Enter")


def fault_of(page, label):
    return (
        page.locator(".field, fieldset").filter(has=page.get_by_text(label, exact=True)).locator("> .fault")
    )


def in_memory(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}
