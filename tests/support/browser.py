"""Debian's Chromium, driven by Playwright."""

import os
from contextlib import contextmanager
from unittest import mock

from playwright.sync_api import sync_playwright


@contextmanager
def chromium_page(chromium):
    with mock.patch.dict(os.environ, LD_PRELOAD=""):  # Chromium does not run under ASan
        playwright = sync_playwright().start()
    try:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser.new_page(viewport={"width": 1280, "height": 1000})
    finally:
        playwright.stop()
