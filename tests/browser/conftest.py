from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from chat_app.settings import is_loopback
from tests.support.chromium import find_chromium
from tests.support.gateway import Gateway
from tests.support.servers import Threadfold

TIMEOUT_MS = 15_000


@pytest.fixture(scope="session")
def browser():
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        # No other name resolves, so a stray request is seen by `new_page` but goes nowhere.
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=find_chromium(), args=[only_loopback, "--disable-gpu"])


@pytest.fixture
def page_problems():
    """Uncaught errors and requests that left loopback. A test that expects one takes it out."""
    problems = []
    yield problems
    assert not problems


@pytest.fixture
def new_page(browser, page_problems):
    """Opens a page in a fresh profile. Takes the options of Playwright's `new_context`."""
    contexts = []

    def check_address(request):
        url = urlsplit(request.url)
        if url.scheme in ("http", "https", "ws", "wss") and not is_loopback(url.hostname):
            page_problems.append(f"Request to {request.url}")

    def open_page(**options):
        context = browser.new_context(**{"viewport": {"width": 1280, "height": 800}} | options)
        contexts.append(context)
        context.set_default_timeout(TIMEOUT_MS)
        context.on("weberror", lambda error: page_problems.append(f"Uncaught {error.error.stack or error.error}"))
        context.on("request", check_address)
        context.on("page", lambda page: page.on("websocket", check_address))
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture(scope="session")
def _served():
    with Gateway() as gateway, Threadfold(gateway.url) as server:
        yield gateway, server


@pytest.fixture
def gateway(_served):
    """The stand-in backend of `server`, empty at the start of each test."""
    yield _served[0]
    _served[0].reset()


@pytest.fixture
def server(_served, gateway):
    """One server for all tests that need no settings of their own. A test fails if it logs a traceback."""
    server = _served[1]
    before = len(server.log)
    yield server
    assert "Traceback" not in server.log[before:]
