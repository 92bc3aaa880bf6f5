import pytest

from chat_app.storage.database import Database


@pytest.fixture
def database(database_url, tmp_path):
    database = Database(database_url, tmp_path)
    yield database
    database.engine.dispose()
