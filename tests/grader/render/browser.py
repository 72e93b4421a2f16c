import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright


@contextmanager
def chromium_page():
    """A page that fails the test if a script on it fails or it asks for anything from outside."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 1200, "height": 800})
        faults = []
        page.on("pageerror", lambda error: faults.append(error))
        page.route("http*://**", lambda route: (faults.append(route.request.url), route.abort()))
        yield page
        assert not faults
