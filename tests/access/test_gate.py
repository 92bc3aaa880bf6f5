"""The request rate, addresses and outages, in process."""

import asyncio
import json
import time
from types import SimpleNamespace

import httpx
import pytest
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse

from chat_app.auth import logins
from chat_app.auth.sign_in import SignIn
from chat_app.backends.accounts import Credentials
from chat_app.backends.connection import Connection
from chat_app.backends.errors import BackendError
from chat_app.backends.http.client import new_client
from chat_app.backends.users import ANYONE
from chat_app.launch.exposure import check_exposure
from chat_app.redaction import Redactor
from chat_app.settings import Settings, SettingsError
from chat_app.storage.database import Database
from chat_app.web import callers, gate
from chat_app.web.guard import Guard
from chat_app.web.limits import MAX_NESTING, nests_too_deep
from tests.support.accounts import GatewayWithAccounts
from tests.support.gateway import Gateway
from tests.support.servers import free_port

OK = PlainTextResponse("ok")


class Backend:
    """A gateway whose every answer but its health has the status `status`."""

    def __init__(self, tmp_path, status, **settings):
        self.status = status
        client = new_client("http://backend.test", transport=httpx.MockTransport(self._answer))
        self.connection = Connection(client, Redactor())
        self.sign_in = SignIn(Settings(**settings), self.connection, Database(None, tmp_path))

    def _answer(self, request):
        if request.url.path == "/health":
            return httpx.Response(200, json={"service": "deer-flow-gateway"})
        return httpx.Response(self.status, json={"id": "first", "email": "first@example.com"})


def client_of(app, address="127.0.0.1", base_url="http://localhost"):
    return httpx.AsyncClient(transport=httpx.ASGITransport(app, client=(address, 1)), base_url=base_url)


async def test_past_the_request_rate_a_client_is_told_the_limit_and_others_are_served(monkeypatch, tmp_path):
    services = SimpleNamespace(sign_in=Backend(tmp_path, 200).sign_in)
    monkeypatch.setattr(gate, "get_services", lambda: services)
    monkeypatch.setattr(gate, "get_settings", lambda: Settings(requests_per_minute=2))
    app = gate.Gate(OK)
    replies = [await client_of(app).get("/files/a") for _ in range(3)]
    assert [each.status_code for each in replies] == [200, 200, 429]
    assert (replies[-1].text, replies[-1].headers["retry-after"]) == (
        "Too many requests. The limit is 2 a minute.",
        "30",
    )
    assert (await client_of(app).get("/healthz")).is_success
    assert (await client_of(app, "192.0.2.9").get("/files/a")).is_success


@pytest.mark.parametrize(
    ("peer", "forwarded", "address"),
    [
        ("192.0.2.9", "198.51.100.1", "192.0.2.9"),
        ("10.0.0.1", "198.51.100.1, 192.0.2.9", "192.0.2.9"),
        ("10.0.0.1", "198.51.100.1, 192.0.2.9, 10.0.0.2", "192.0.2.9"),
        ("10.0.0.1", "not an address", "10.0.0.1"),
    ],
)
def test_a_clients_address_is_the_last_one_that_a_trusted_proxy_saw(monkeypatch, peer, forwarded, address):
    monkeypatch.setattr(callers, "get_settings", lambda: Settings(trusted_proxies="10.0.0.0/24"))
    scope = {"type": "http", "client": (peer, 1), "headers": [(b"x-forwarded-for", forwarded.encode())]}
    assert callers.address_of(HTTPConnection(scope)) == address


async def test_on_a_network_a_bare_address_works_without_a_public_url_and_a_name_does_not():
    app, own = Guard(OK, Settings(host="0.0.0.0")), "http://192.0.2.1:3000"
    assert (await client_of(app, base_url=own).post("/", headers={"origin": own})).is_success
    assert (
        await client_of(app, base_url=own).post("/", headers={"origin": "http://192.0.2.2:3000"})
    ).status_code == 403
    assert (await client_of(app, base_url="http://other.test").get("/")).status_code == 403
    assert (await client_of(app, base_url="http://other.test").get("/readyz")).is_success
    assert (await client_of(Guard(OK, Settings()), base_url=own).get("/")).status_code == 403


def test_brackets_in_text_are_not_nesting():
    deepest = json.loads("[" * MAX_NESTING + json.dumps('\\"[{' * 1000) + "]" * MAX_NESTING)
    assert not nests_too_deep(json.dumps(deepest))
    assert nests_too_deep(json.dumps({"one more": deepest}))


def test_the_command_listens_beyond_loopback_only_with_a_sign_in():
    with Gateway() as plain, GatewayWithAccounts() as with_accounts:
        with pytest.raises(SettingsError, match="THREADFOLD_OIDC_ISSUER"):
            check_exposure(Settings(host="0.0.0.0", backend=plain.url))
        check_exposure(Settings(host="0.0.0.0", backend=with_accounts.url))
        check_exposure(Settings(host="0.0.0.0", backend=plain.url, user_header="X-User", trusted_proxies="10.0.0.1"))
    check_exposure(Settings(host="0.0.0.0", backend=f"http://127.0.0.1:{free_port()}"))


@pytest.mark.parametrize(("status", "host"), [(502, "127.0.0.1"), (403, "127.0.0.1"), (200, "0.0.0.0")])
async def test_nobody_gets_in_by_a_backend_that_fails_or_that_comes_up_without_accounts(tmp_path, status, host):
    sign_in = Backend(tmp_path, status, host=host).sign_in
    with pytest.raises(BackendError):
        await sign_in.login_with("")
    assert sign_in.method is None


async def test_a_gateway_that_turns_auth_on_ends_the_sockets_that_had_no_login(tmp_path):
    backend = Backend(tmp_path, 200)
    anonymous = await backend.sign_in.login_with("")
    backend.status = 401
    with pytest.raises(BackendError):
        await (await backend.connection.backend(ANYONE)).threads.summaries(1)
    checking = asyncio.create_task(backend.sign_in.keep_checking())
    await asyncio.wait_for(anonymous.ended.wait(), 15)
    checking.cancel()
    assert backend.sign_in.method == "accounts"


async def test_in_an_outage_a_login_in_use_lasts_a_while_and_no_other_is_accepted(tmp_path, monkeypatch):
    backend = Backend(tmp_path, 200)
    store = backend.sign_in.logins
    in_use, unused = [await store.begin("first", "First", Credentials("access", "csrf")) for _ in range(2)]
    login = await store.find(in_use, with_account=True)
    login.sockets, backend.status, start = 1, 502, time.time()
    with pytest.raises(BackendError):
        await store.find(unused, with_account=True)

    for seconds, ended in ((logins.GRACE_SECONDS - 60, False), (logins.GRACE_SECONDS + 60, True)):
        monkeypatch.setattr(logins, "time", SimpleNamespace(time=lambda seconds=seconds: start + seconds))
        await store.check_database()
        await store.check_backend()
        store.check_ages()
        assert login.ended.is_set() == ended


async def test_a_login_expires(tmp_path, monkeypatch):
    store = Backend(tmp_path, 200, login_hours=1).sign_in.logins
    cookie, later = await store.begin("first", "First"), time.time() + 3601
    assert await store.find(cookie, with_account=False)
    assert not await store.find(cookie, with_account=True)
    monkeypatch.setattr(logins, "time", SimpleNamespace(time=lambda: later))
    store.check_ages()
    assert not await store.find(cookie, with_account=False)
