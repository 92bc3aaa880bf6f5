import json
from pathlib import Path

import pytest

from chat_app.launch.paths import ROOT
from chat_app.settings import Settings, SettingsError


@pytest.mark.parametrize(
    "typed",
    [
        "http://localhost:8001",
        "http://localhost:8001/",
        "http://localhost:8001/api",
        "http://localhost:8001/api/langgraph/",
        "localhost:8001",
        ' "HTTP://LocalHost:8001/api/" \r',
    ],
)
def test_a_backend_address_is_reduced_to_its_base(configure, typed):
    assert configure(backend=typed).backend == "http://localhost:8001"


def test_a_backend_keeps_its_own_sub_path_and_a_host_named_api(configure):
    assert configure(backend="https://api/deer/api").backend == "https://api/deer"
    assert configure(backend="https://api").backend == "https://api"


def test_quotes_and_spaces_around_values_are_ignored(configure):
    settings = configure(port=" '8080' ", tool_details='"false"', data_dir=' "~/my chats"', backend_api_key=" 'k1' ")
    assert (settings.port, settings.tool_details) == (8080, False)
    assert settings.data_dir == Path.home() / "my chats"
    assert settings.backend_api_key.get_secret_value() == "k1"


def test_an_empty_value_means_the_default(configure):
    settings = configure(backend="", port=" ", retention_days='""')
    assert (settings.backend, settings.port, settings.retention_days) == (None, 3000, None)


@pytest.mark.parametrize(
    ("typed", "secrets"),
    [
        ("one, two,", ["one", "two"]),
        ('"one", "two"', ["one", "two"]),
        ('["a,b", "c"]', ["a,b", "c"]),
        ("""'["a,b"]'""", ["a,b"]),
    ],
)
def test_secrets_to_redact_are_a_comma_or_json_list(configure, typed, secrets):
    assert configure(redact=typed).redact == secrets


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("port", "eighty"),
        ("port", "70000"),
        ("database_url", "mysql://me:hunter2@localhost/db"),
        ("database_url", "postgresql://me:hunter2@localhost:port/db"),
        ("oidc_issuer", "https://id.test"),
        ("oidc_client_id", "threadfold"),
        ("user_header", "X-User"),
        ("user_header", "X User"),
        ("trusted_proxies", "10.0.0.1, nginx"),
        ("log_level", "loud"),
        ("backend", "ftp://localhost"),
        ("backend", "http://localhost:port"),
        ("backend", "http://localhost/?key=hunter2"),
        ("backend", "http://me:hunter2@localhost"),
        ("backend_api_key", "hunter2\nsecond line"),
        ("public_url", 'https://chat.test/a"b'),
        ("public_url", "https://chat.test/a/../b"),
        ("redact", '["hunter2"'),
        ("retention_days", "0"),
        ("tool_details", "maybe"),
        ("max_message_bytes", "-1"),
    ],
)
def test_a_wrong_value_names_its_setting_and_shows_no_secret(configure, name, value):
    with pytest.raises(SettingsError, match=f"^THREADFOLD_{name.upper()}: ") as error:
        configure(**{name: value})
    assert "hunter2" not in str(error.value)


def test_the_base_path_comes_from_the_public_address(configure):
    assert configure().base_path == ""
    assert configure(public_url="https://chat.test/").base_path == ""
    assert configure(public_url="https://chat.test/team/agents/").base_path == "/team/agents"


def test_the_longest_message_fits_the_socket_however_it_is_escaped(configure):
    settings = configure(max_message_bytes="2000000")
    assert len(json.dumps({"text": "\x01" * settings.max_message_bytes})) < settings.socket_buffer_bytes


def test_every_setting_is_documented():
    manual = (ROOT / "docs" / "settings.md").read_text(encoding="utf-8")
    assert [name for name in Settings.model_fields if f"`THREADFOLD_{name.upper()}`" not in manual] == []
