"""A real Chromium in which any error or request fails the test."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

DESKTOP, PHONE = 1280, 360
expect.set_options(timeout=30_000)


@contextmanager
def chromium():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def opened(browser, path, width=DESKTOP, fragment=""):
    faults = []
    with browser.new_context(viewport={"width": width, "height": 800}, offline=True) as context:
        page = context.new_page()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda r: r.url.startswith((path.as_uri(), "data:")) or faults.append(r.url))
        page.goto(path.as_uri() + fragment)
        yield page
    assert faults == []


def overflows(page):
    """Whether the page, or the open dialog, would scroll sideways."""
    return page.evaluate(
        "[...document.querySelectorAll('html, dialog')].some(e => e.scrollWidth > e.clientWidth)"
    )
