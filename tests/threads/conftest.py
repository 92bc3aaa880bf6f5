import pytest

from chat_app.backends.connection import Connection
from chat_app.backends.http.client import new_client
from chat_app.backends.users import ANYONE
from chat_app.redaction import Redactor
from tests.support.gateway import Gateway


@pytest.fixture(scope="package")
def _gateway():
    with Gateway() as gateway:
        yield gateway


@pytest.fixture
def gateway(_gateway):
    yield _gateway
    _gateway.reset()


@pytest.fixture
async def connection(gateway):
    async with new_client(gateway.url) as client:
        yield Connection(client, Redactor([]))


@pytest.fixture
async def backend(connection):
    return await connection.backend(ANYONE)
