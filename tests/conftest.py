import contextlib

import pytest

from tests.support.relay import Relay
from tests.support.servers import Threadfold

pytest_plugins = ["tests.support.postgres", "tests.support.langgraph_dev"]


def pytest_collection_modifyitems(items):
    """Browser tests go last: Playwright keeps an event loop running, and async tests could not start theirs."""
    items.sort(key=lambda item: "browser" in item.fixturenames)


@pytest.fixture
def start_threadfold():
    """Starts the command with `Threadfold`'s arguments. It stops with the test, whose failure shows its log."""
    with contextlib.ExitStack() as cleanup:

        def start(*args, **kwargs):
            server = cleanup.enter_context(Threadfold(*args, **kwargs))
            cleanup.callback(lambda: print(server.log))
            return server

        yield start


@pytest.fixture
def start_relay():
    with contextlib.ExitStack() as cleanup:
        yield lambda *args, **kwargs: cleanup.enter_context(Relay(*args, **kwargs))
