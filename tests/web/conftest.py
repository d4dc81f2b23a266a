import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from patchwood.demo.local_server import local_server
from tests.web.browsing import KEY, PREDICT_KEY

# Chromium would otherwise call its maker's hosts.
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="session")
def locked(tmp_path_factory):
    """A client of a server that needs a key."""
    with local_server(tmp_path_factory.mktemp("locked"), api_key=KEY, predict_key=PREDICT_KEY) as server:
        yield server.client


@pytest.fixture(scope="package")
def browser():
    chromium = shutil.which("chromium") or pytest.fail("these tests need `chromium` on the PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=QUIET) as browser:
        yield browser


@pytest.fixture
def page(browser, locked):
    """A new tab. The test fails if a script does, if the policy blocks anything, or if a request leaks."""
    origin, faults = str(locked.base_url), []

    def check_request(request):
        if not request.url.removeprefix("blob:").startswith((origin, "data:")) or KEY in request.url:
            faults.append(request.url)

    def check_message(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    with browser.new_context(base_url=origin) as context:
        page = context.new_page()
        page.on("request", check_request)
        page.on("console", check_message)
        page.on("pageerror", lambda error: faults.append(error.stack))
        yield page
    assert faults == []
