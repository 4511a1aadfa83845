"""Chromium, kept from the network."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

_FLAGS = "--disable-gpu --disable-quic --no-first-run --disable-background-networking"
_FLAGS += " --disable-component-update --disable-sync"


def find_chromium():
    """Without it a test is skipped, except in CI, where it fails."""
    found = shutil.which("chromium") or shutil.which("chromium-browser")
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on the PATH")
    return found


@contextmanager
def browsing(address, **options):
    """The open page, the addresses that it requests, and its dialogs and script errors."""
    requested, problems = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=_FLAGS.split())
        page = browser.new_page(viewport={"width": 1400, "height": 900}, **options)
        page.set_default_timeout(120_000)
        page.on("request", lambda request: requested.append(request.url))
        page.on("pageerror", problems.append)
        page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
        page.route(lambda url: not url.startswith(address), lambda route: route.abort())
        page.goto(address)
        yield page, requested, problems
        browser.close()
