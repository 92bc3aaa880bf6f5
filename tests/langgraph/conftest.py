import pytest

from chat_app.backends.connection import Connection
from chat_app.backends.http.client import new_client
from chat_app.redaction import Redactor
from tests.support.stack import Stack


@pytest.fixture
async def stack(langgraph):
    async with new_client(langgraph.url) as client, Stack(None) as stack:
        stack.connection = Connection(client, Redactor())
        langgraph.deployed()
        yield stack
