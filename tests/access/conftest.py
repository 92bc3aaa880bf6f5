import httpx
import pytest

from tests.support.accounts import GatewayWithAccounts
from tests.support.gateway import Gateway
from tests.support.servers import Threadfold

LOOPBACK_PROXY = {"THREADFOLD_TRUSTED_PROXIES": "127.0.0.1"}


class Site:
    """A server and its backend. With no accounts there, a proxy's header names the user."""

    def __init__(self, gateway, server):
        self.gateway, self.server = gateway, server
        self.has_accounts = isinstance(gateway, GatewayWithAccounts)
        self.client = httpx.Client(base_url=server.url, timeout=30, trust_env=False)

    def request(self, method, path, headers=None, **options):
        self.client.cookies.clear()
        return self.client.request(method, path, headers=headers, **options)

    def submit(self, path, headers=None, **fields):
        return self.request("POST", path, headers, data=fields)

    def headers_of(self, name):
        """Of a new login."""
        if not self.has_accounts:
            return {"X-User": name}
        person = self.gateway.add(name)
        return cookie_from(self.submit("/auth/sign-in", email=person.email, password=person.password))

    def status(self, headers):
        return self.request("POST", "/auth/status", headers).status_code


def cookie_from(response):
    return {"Cookie": f"threadfold_login={response.cookies['threadfold_login']}"}


def _site(gateway, env):
    with gateway, Threadfold(gateway.url, env=LOOPBACK_PROXY | env) as server:
        site = Site(gateway, server)
        with site.client:
            yield site


@pytest.fixture(scope="package")
def _with_accounts():
    yield from _site(GatewayWithAccounts(), {})


@pytest.fixture(scope="package")
def _behind_proxy():
    yield from _site(Gateway(), {"THREADFOLD_USER_HEADER": "X-User"})


@pytest.fixture
def with_accounts(_with_accounts):
    yield _with_accounts
    _with_accounts.gateway.reset()


@pytest.fixture
def behind_proxy(_behind_proxy):
    yield _behind_proxy
    _behind_proxy.gateway.reset()


@pytest.fixture(params=["with_accounts", "behind_proxy"])
def site(request):
    return request.getfixturevalue(request.param)
