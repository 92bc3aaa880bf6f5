import os

import pytest

from chat_app.settings import get_settings


@pytest.fixture
def configure(monkeypatch):
    """Sets THREADFOLD_* variables and reads the settings afresh."""
    for name in [name for name in os.environ if name.startswith("THREADFOLD_")]:
        monkeypatch.delenv(name)

    def read(**values):
        for name, value in values.items():
            monkeypatch.setenv(f"THREADFOLD_{name.upper()}", value)
        get_settings.cache_clear()
        return get_settings()

    yield read
    get_settings.cache_clear()
