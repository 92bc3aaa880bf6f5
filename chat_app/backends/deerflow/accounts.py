"""The gateway's own accounts."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar
from urllib.parse import parse_qs, quote, urlsplit

import httpx
import msgspec

from chat_app.backends import errors
from chat_app.backends.accounts import Account, Credentials, Provider, Refused, Setup
from chat_app.backends.http import failures

T = TypeVar("T")

AUTH = "/api/v1/auth"


class GatewayAccounts:
    def __init__(self, client: httpx.AsyncClient, is_gateway: Callable[[], Awaitable[bool]]) -> None:
        self._client = client
        self._is_gateway = is_gateway

    def headers(self, credentials: Credentials) -> dict[str, str]:
        cookies = f"access_token={credentials.access}; csrf_token={credentials.csrf}"
        return {"Cookie": cookies, "X-CSRF-Token": credentials.csrf}

    def on_refusal(self, listener: Callable[[str], None]) -> None:
        async def notice(response: httpx.Response) -> None:
            if response.status_code == 401 and AUTH not in response.url.path:
                listener(response.request.headers.get("cookie", ""))

        self._client.event_hooks["response"].append(notice)

    async def exist(self) -> bool:
        """With auth off the gateway still says that it needs setting up, so only `me` can tell."""
        if not await self._is_gateway():
            return False
        try:
            await self.account(None)
        except errors.SignedOut:
            return True
        except errors.NotFound:
            pass
        return False

    async def account(self, credentials: Credentials | None) -> Account:
        return _read(
            await self._request("GET", "/me", headers=self.headers(credentials) if credentials else {}), Account
        )

    async def setup(self) -> Setup:
        return _read(await self._request("GET", "/setup-status"), Setup)

    async def providers(self) -> list[Provider]:
        return _read(await self._request("GET", "/providers"), dict[str, list[Provider]]).get("providers", [])

    async def sign_in(self, email: str, password: str, address: str) -> Credentials:
        # The gateway locks out by address. It believes the first header from a listed proxy, the second from loopback.
        headers = {"X-Real-IP": address, "X-Forwarded-For": address}
        return await self._submit("/login/local", data={"username": email, "password": password}, headers=headers)

    async def create(self, email: str, password: str, first_admin: bool) -> Credentials:
        path = "/initialize" if first_admin else "/register"
        return await self._submit(path, json={"email": email, "password": password})

    async def change_password(self, credentials: Credentials, current: str, new: str) -> Credentials:
        account = await self.account(credentials)
        # After a reset, the gateway wants the address confirmed too.
        body = {"current_password": current, "new_password": new}
        body |= {"new_email": account.email} if account.needs_setup else {}
        return await self._submit("/change-password", json=body, headers=self.headers(credentials))

    async def begin_sso(self, provider: str, origin: str) -> tuple[str, str]:
        response = await self._request("GET", f"/oauth/{quote(provider, safe='')}", headers=_seen_at(origin))
        if not response.has_redirect_location:
            raise Refused("sso_failed")
        return response.headers["location"], "; ".join(f"{name}={value}" for name, value in response.cookies.items())

    async def finish_sso(self, provider: str, origin: str, query: str, cookies: str) -> Credentials:
        headers = _seen_at(origin) | {"Cookie": cookies}
        response = await self._request("GET", f"/callback/{quote(provider, safe='')}", params=query, headers=headers)
        if "access_token" not in response.cookies:
            reasons = parse_qs(urlsplit(response.headers.get("location", "")).query).get("error", ["sso_failed"])
            raise Refused(reasons[0])
        return _credentials(response)

    async def _submit(self, path: str, **options: Any) -> Credentials:
        response = await self._request("POST", path, **options)
        if response.is_client_error:
            raise Refused(_reason(response))
        return _credentials(_successful(response))

    async def _request(self, method: str, path: str, **options: Any) -> httpx.Response:
        try:
            return await self._client.request(method, AUTH + path, **options)
        except httpx.HTTPError as error:
            raise failures.from_transport(error) from error


def _credentials(response: httpx.Response) -> Credentials:
    try:
        return Credentials(response.cookies["access_token"], response.cookies["csrf_token"])
    except KeyError:
        raise failures.unexpected(response) from None


def _seen_at(origin: str) -> dict[str, str]:
    """Unless it is configured with one, the gateway builds its callback address from these."""
    url = urlsplit(origin)
    return {"X-Forwarded-Proto": url.scheme, "X-Forwarded-Host": url.netloc}


def _successful(response: httpx.Response) -> httpx.Response:
    if not response.is_success:
        raise failures.from_response(response)
    return response


def _read(response: httpx.Response, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(_successful(response).content, type=shape)
    except msgspec.DecodeError:
        raise failures.unexpected(response) from None


def _reason(response: httpx.Response) -> str:
    if response.status_code == 429:
        return "throttled"
    match _read_error(response):
        case {"detail": {"code": str(code)}}:
            return code
        case {"detail": [{"loc": [*_, str(name)]}, *_]}:
            return "bad_email" if "email" in name else "weak_password"
    raise failures.from_response(response)


def _read_error(response: httpx.Response) -> Any:
    try:
        return msgspec.json.decode(response.content)
    except msgspec.DecodeError:
        return None
