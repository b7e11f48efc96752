"""Headless Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def chromium():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        pytest.skip("needs Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)


@pytest.fixture
def open_page(chromium):
    """Opens a page in a new tab of one profile.

    Fails its test if a tab raises an error, makes a network request, or runs a script in an article.
    """
    context, errors = chromium.new_context(), []
    context.on("weberror", lambda error: errors.append(error.error))
    context.on("console", lambda message: message.type == "error" and errors.append(message.text))
    context.on("request", lambda request: request.url.startswith(("file:", "blob:")) or errors.append(request.url))

    def open_tab(workspace, name, width=1280, height=720):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": height})
        page.goto((workspace.root / "reports" / name).as_uri())
        return page

    yield open_tab
    assert not any(page.evaluate("window.ran") for page in context.pages)
    assert not errors
    context.close()
