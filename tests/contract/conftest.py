"""The backends that the contract is checked on. docs/architecture.md says how to add a real DeerFlow gateway."""

import asyncio
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import httpx
import pytest
import uvicorn

from chat_app.backends.connection import Connection
from chat_app.backends.http.client import new_client
from chat_app.backends.users import User
from chat_app.redaction import Redactor
from tests.contract.chat import Chat
from tests.contract.script import openai_model, play
from tests.support.gateway import Gateway
from tests.support.preferences import Preferences
from tests.support.servers import command_environment, free_port, wait_until
from tests.support.stack import Stack
from tests.support.uploads import serve_uploads

KEY = "a-key-for-tests"
REAL_GATEWAY, REAL_ACCOUNT = os.environ.get("CONTRACT_GATEWAY"), os.environ.get("CONTRACT_ACCOUNT")
MODEL_PORT_OF_REAL_GATEWAY = 8099


@contextmanager
def model_on(port):
    config = uvicorn.Config(openai_model, port=port, log_level="critical", timeout_graceful_shutdown=0.1)
    server = uvicorn.Server(config)
    worker = threading.Thread(target=server.run, daemon=True)
    worker.start()
    wait_until(lambda: server.started, "the model")
    yield f"http://127.0.0.1:{port}/v1"
    server.should_exit = True
    worker.join(5)


def is_up(url):
    try:
        return httpx.get(f"{url}/health", headers={"X-Api-Key": KEY}, trust_env=False).is_success
    except httpx.TransportError:
        return False


@pytest.fixture(scope="package")
def stand_in():
    with Gateway() as gateway:
        gateway.on_run = play
        serve_uploads(gateway)
        Preferences(gateway)
        served = {"threadfold": {"supports": ["uploads", "skills", "tools", "memory"]}}
        gateway.on("GET", "/api/features$", lambda _: asyncio.sleep(0, served))
        yield gateway


@pytest.fixture(scope="package")
def built_in(tmp_path_factory):
    port, folder = free_port(), tmp_path_factory.mktemp("built-in")
    command = [sys.executable, "-m", "chat_app.local", "--model", "openai:scripted", "--port", str(port)]
    with model_on(free_port()) as model:
        env = command_environment({"THREADFOLD_BACKEND_API_KEY": KEY, "OPENAI_BASE_URL": model, "OPENAI_API_KEY": "x"})
        with subprocess.Popen([*command, "--data-dir", folder], env=env) as process:
            try:
                process.url = f"http://127.0.0.1:{port}"
                wait_until(lambda: is_up(process.url), "the built-in backend")
                yield process
            finally:
                process.kill()


@pytest.fixture(scope="package")
def real_gateway():
    with model_on(MODEL_PORT_OF_REAL_GATEWAY):
        yield SimpleNamespace(url=REAL_GATEWAY)


@pytest.fixture(params=["real_gateway"] if REAL_GATEWAY else ["stand_in", "built_in", "langgraph"])
def backend_url(request):
    return request.getfixturevalue(request.param).url


@pytest.fixture
async def chat(backend_url):
    async with new_client(backend_url, KEY) as client, Stack(None) as stack:
        stack.connection = Connection(client, Redactor())
        if REAL_GATEWAY and REAL_ACCOUNT:
            accounts = stack.connection.accounts
            credentials = await accounts.sign_in(*REAL_ACCOUNT.split(":", 1), "127.0.0.1")
            stack.user = User((await accounts.account(credentials)).id, accounts.headers(credentials))
        yield Chat(stack)
